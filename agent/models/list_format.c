#include "agent/models/list_format.h"

#include <string.h>

#include "agent/models/model.h"
#include "lib/text.h"

char *
list_format_url(enum list_format format, const char *base_url)
{
	int length = (int)strlen(base_url) - (text_ends_with(base_url, "/v1") ? 3 : 0);

	if (format == LIST_OPENAI)
		return xasprintf("%s/models", base_url);
	return xasprintf("%.*s/api/v%d/models", length, base_url, format == LIST_LM_STUDIO);
}

static json_t *
tokens_or_null(const json_t *object, const char *key)
{
	json_int_t tokens = json_get_integer(object, key, 0);

	return tokens > 0 && tokens <= MODELS_MAX_CONTEXT ? json_integer(tokens) : json_null();
}

/* NULL without an id. */
static json_t *
model_named(const char *id, json_t *known_take)
{
	json_t *model = NULL;

	if (id != NULL && *id != '\0') {
		model = json_build("{s:s, s:s, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:n, s:[], s:[]}",
		    "id", id, "name", id, "loaded", "context_length", "max_context_length",
		    "publisher", "format", "quantization", "vision", "reasons", "efforts",
		    "instances");
		json_object_update(model, known_take);
	}
	json_decref(known_take);
	return model;
}

/* The one with the most room comes first, and gives the model its context_length. */
static void
add_instance(json_t *model, const char *id, json_t *context_take)
{
	json_t *instances = json_object_get(model, "instances");
	json_t *instance = json_build("{s:s, s:o}", "id",
	    id != NULL ? id : json_get_text(model, "id"), "context_length", context_take);
	bool is_largest =
	    json_integer_value(context_take) > json_get_integer(model, "context_length", 0);

	json_array_insert_new(instances, is_largest ? 0 : json_array_size(instances), instance);
	json_object_set_new(model, "loaded", json_true());
	if (is_largest)
		json_object_set(model, "context_length", context_take);
}

static json_t *
read_efforts(const json_t *allowed)
{
	json_t *efforts = json_array(), *option;
	unsigned found = 0;
	size_t i;

	json_array_foreach(allowed, i, option)
		if (effort_from_name(json_string_value(option)) != EFFORT_UNSET)
			found |=
			    1U << effort_from_name(json_string_value(option)) | 1U << EFFORT_AUTO;
	for (enum effort effort = EFFORT_AUTO; effort <= EFFORT_HIGH; effort++)
		if ((found & 1U << effort) != 0)
			json_array_append_new(efforts, json_string(effort_name(effort)));
	return efforts;
}

static json_t *
read_studio(const json_t *entry)
{
	const json_t *can = json_object_get(entry, "capabilities");
	json_t *efforts =
	    read_efforts(json_object_get(json_object_get(can, "reasoning"), "allowed_options"));
	json_t *vision = json_object_get(can, "vision"), *instance;
	size_t i;

	json_t *model = model_named(json_get_text(entry, "key"),
	    json_build("{s:s*, s:b, s:o, s:s?, s:s?, s:s?, s:O*, s:b, s:o}", "name",
		json_get_text(entry, "display_name"), "loaded", false, "max_context_length",
		tokens_or_null(entry, "max_context_length"), "publisher",
		json_get_text(entry, "publisher"), "format", json_get_text(entry, "format"),
		"quantization", json_get_text(json_object_get(entry, "quantization"), "name"),
		"vision", json_is_boolean(vision) ? vision : NULL, "reasons",
		json_array_size(efforts) > 0, "efforts", efforts));
	if (model == NULL)
		return NULL;
	json_array_foreach(json_object_get(entry, "loaded_instances"), i, instance)
		add_instance(model, json_get_text(instance, "id"),
		    tokens_or_null(json_object_get(instance, "config"), "context_length"));
	return model;
}

static json_t *
read_studio_old(const json_t *entry)
{
	json_t *model = model_named(json_get_text(entry, "id"),
	    json_build("{s:b, s:o, s:s?, s:s?, s:s?, s:b}", "loaded", false, "max_context_length",
		tokens_or_null(entry, "max_context_length"), "publisher",
		json_get_text(entry, "publisher"), "format",
		json_get_text(entry, "compatibility_type"), "quantization",
		json_get_text(entry, "quantization"), "vision",
		text_equal(json_get_text(entry, "type"), "vlm")));

	if (model != NULL && text_equal(json_get_text(entry, "state"), "loaded"))
		add_instance(model, NULL, tokens_or_null(entry, "loaded_context_length"));
	return model;
}

/* llama-server tells the context in "meta", and vLLM as max_model_len. */
static json_t *
read_openai(const json_t *entry)
{
	const json_t *meta = json_object_get(entry, "meta");
	const char *id = json_get_text(entry, "id");

	if (id != NULL && strcasestr(id, "embed") != NULL)
		return NULL;
	return model_named(id,
	    json_build("{s:o, s:o}", "context_length",
		meta != NULL ? tokens_or_null(meta, "n_ctx")
			     : tokens_or_null(entry, "max_model_len"),
		"max_context_length", tokens_or_null(meta, "n_ctx_train")));
}

json_t *
list_format_read(enum list_format format, const json_t *body)
{
	static const struct {
		const char *list, *sign;
		json_t *(*read)(const json_t *entry);
	} shapes[] = {
		[LIST_LM_STUDIO] = { "models", "key", read_studio },
		[LIST_LM_STUDIO_OLD] = { "data", "state", read_studio_old },
		[LIST_OPENAI] = { "data", "id", read_openai },
	};
	const json_t *list = json_object_get(body, shapes[format].list);
	json_t *models, *entry, *model;
	size_t i;

	if (list == NULL ||
	    (json_array_size(list) > 0 &&
		json_object_get(json_array_get(list, 0), shapes[format].sign) == NULL))
		return NULL;
	models = json_array();
	json_array_foreach(list, i, entry)
		if (!text_starts_with(json_get_text(entry, "type"), "embedding") &&
		    (model = shapes[format].read(entry)) != NULL)
			json_array_append_new(models, model);
	return models;
}

static const json_t *
find_exactly(const json_t *models, const char *id)
{
	json_t *model, *instance;
	size_t i, j;

	json_array_foreach(models, i, model) {
		if (text_equal(json_get_text(model, "id"), id))
			return model;
		json_array_foreach(json_object_get(model, "instances"), j, instance)
			if (text_equal(json_get_text(instance, "id"), id))
				return model;
	}
	return NULL;
}

const json_t *
list_format_find(const json_t *models, const char *wanted)
{
	const json_t *model = find_exactly(models, wanted);
	const char *slash = wanted != NULL ? strchr(wanted, '/') : NULL;

	return model == NULL && slash != NULL ? find_exactly(models, slash + 1) : model;
}
