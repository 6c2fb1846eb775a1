#include "agent/chat/models/models.h"

#include <string.h>

#include "agent/chat/failure.h"
#include "lib/text.h"

#define DEFAULT_URL "http://127.0.0.1:1234/v1"
#define LIST_TIMEOUT_S 30
#define EVERY_EFFORT (~0U)

struct models {
	char *base_url;
	const char *preferred; /* or NULL */
};

struct models_query {
	struct models *models;
	struct http_fetch *fetch;
	char *wanted;
	void (*prepared)(const struct model *model, const struct error *err, void *arg);
	void (*listed)(const json_t *list, const struct error *err, void *arg);
	void *arg;
};

void
models_cancel(struct models_query *query)
{
	if (query == NULL)
		return;
	http_fetch_cancel(query->fetch);
	free(query->wanted);
	free(query);
}

/* The chat models in a reply of /v1/models. */
static json_t *
read_models(const struct http_response *response)
{
	json_t *body = http_response_json(response), *models = json_array(), *entry;
	size_t i;

	json_array_foreach(json_object_get(body, "data"), i, entry) {
		const char *id = json_get_text(entry, "id");
		json_int_t context = json_get_integer(json_object_get(entry, "meta"), "n_ctx",
		    json_get_integer(entry, "max_model_len", 0));

		if (id != NULL && strcasestr(id, "embed") == NULL)
			json_array_append_new(models,
			    json_build("{s:s, s:o}", "id", id, "context_length",
				context > 0 ? json_integer(context) : json_null()));
	}
	json_decref(body);
	return models;
}

static void
choose(const struct models_query *query, const json_t *models)
{
	const char *id = query->wanted;
	struct model model = { .base_url = query->models->base_url, .efforts = EVERY_EFFORT };
	struct error err;
	json_t *entry;
	size_t i;

	if (id == NULL && (id = json_get_text(json_array_get(models, 0), "id")) == NULL) {
		error_set(&err, ERR_MODEL_FAILED,
		    "the model server at %s has no chat model; load one there", model.base_url);
		query->prepared(NULL, &err, query->arg);
		return;
	}
	json_array_foreach(models, i, entry)
		if (text_equal(json_get_text(entry, "id"), id))
			model.context_length = (size_t)json_get_integer(entry, "context_length", 0);
	model.id = xstrdup(id);
	query->prepared(&model, NULL, query->arg);
	free(model.id);
}

static void
on_models(struct http_response *response, void *arg)
{
	struct models_query *query = arg;
	json_t *list = json_build("{s:b, s:o, s:o}", "online", true, "default",
	    json_text(query->models->preferred), "models", read_models(response));
	struct error err;

	query->fetch = NULL;
	if (response->ending != HTTP_COMPLETE || response->status != 200) {
		failure_explain(response, query->models->base_url, &err);
		if (query->listed != NULL)
			query->listed(NULL, &err, query->arg);
		else
			query->prepared(NULL, &err, query->arg);
	} else if (query->listed != NULL) {
		query->listed(list, NULL, query->arg);
	} else {
		choose(query, json_object_get(list, "models"));
	}
	json_decref(list);
	models_cancel(query);
}

static struct models_query *
query_start(struct agent *agent, void *arg)
{
	struct models_query *query = xcalloc(1, sizeof(*query));
	char *url = xasprintf("%s/models", agent->models->base_url);
	struct http_options options = {
		.url = url, .timeout_s = LIST_TIMEOUT_S, .max_bytes = MIB(4)
	};

	query->models = agent->models;
	query->arg = arg;
	query->fetch = http_fetch_start(agent->http, &options, on_models, query);
	free(url);
	return query;
}

struct models_query *
models_prepare(struct agent *agent, const char *wanted,
    void (*done)(const struct model *model, const struct error *err, void *arg), void *arg)
{
	struct models_query *query = query_start(agent, arg);

	query->wanted = xstrdup_or_null(wanted != NULL ? wanted : agent->models->preferred);
	query->prepared = done;
	return query;
}

struct models_query *
models_list(struct agent *agent,
    void (*done)(const json_t *list, const struct error *err, void *arg), void *arg)
{
	struct models_query *query = query_start(agent, arg);

	query->listed = done;
	return query;
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	const char *url = json_get_text(agent->options->settings, "model_url");
	size_t length;

	if (url == NULL)
		url = DEFAULT_URL;
	for (length = strlen(url); length > 0 && url[length - 1] == '/';)
		length--;
	agent->models = xmalloc(sizeof(*agent->models));
	agent->models->base_url = xstrndup(url, length);
	agent->models->preferred = json_get_text(agent->options->settings, "model");
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->models != NULL)
		free(agent->models->base_url);
	free(agent->models);
}

const struct agent_part models_part = { .start = start, .stop = stop };
