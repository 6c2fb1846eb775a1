/*
 * A query probes the server, and ends there unless a model must be loaded or ejected. Only one
 * does that at a time; the others wait, and then probe again, so that nothing is loaded twice.
 */
#include "agent/models/models.h"

#include <math.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "agent/models/loader.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/text.h"

#define EVERY_EFFORT (~0U)

enum purpose {
	FOR_PREPARING,
	FOR_LISTING,
	FOR_LOADING,
	FOR_EJECTING,
};

struct models {
	struct agent *agent;
	const json_t *settings;
	struct model_servers *config;
	struct model_probe *probe;
	struct loader *loader;
	LIST_HEAD(, models_query) queries;
	char *reloading; /* the model that the loader ejects only to load it again */
	/* By server and model, a context that is left alone though it is small: the operator asked
	 * for it, or a larger one could not be had. */
	json_t *accepted_context;
};

struct models_query {
	LIST_ENTRY(models_query) link;
	struct models *models;
	enum purpose purpose;
	char *wanted;
	json_int_t context_length;
	struct model_probe_wait *wait; /* NULL while it waits for the loader */
	bool has_loaded, load_failed;
	struct error load_error;
	void (*prepared)(struct model *model_take, const struct error *err, void *arg);
	void (*listed)(const json_t *list, void *arg);
	void (*changed)(const struct error *err, void *arg);
	void *arg;
};

static void on_probed(const struct probe_result *probed, void *arg);

void
models_cancel(struct models_query *query)
{
	if (query == NULL)
		return;
	LIST_REMOVE(query, link);
	model_probe_cancel(query->wait);
	free(query->wanted);
	free(query);
}

/* For all but a list. */
static void
finish(struct models_query *query, struct model *model_take, const struct error *err)
{
	if (query->purpose == FOR_PREPARING)
		query->prepared(model_take, err, query->arg);
	else
		query->changed(err, query->arg);
	models_cancel(query);
}

static void
on_loaded(const struct error *err, void *arg)
{
	struct models *models = arg;
	struct models_query *query;

	models->loader = NULL;
	model_probe_invalidate(models->probe);
	free(models->reloading);
	models->reloading = NULL;
	if (err != NULL)
		log_line("%s", err->message);
	LIST_FOREACH(query, &models->queries, link) {
		if (query->wait != NULL)
			continue;
		query->load_failed = query->has_loaded && err != NULL;
		if (query->load_failed)
			query->load_error = *err;
		query->wait = model_probe_ask(models->probe, true, on_probed, query);
	}
}

static void
use_loader(struct models_query *query, const struct probe_result *probed, const json_t *entry,
    json_int_t context_length)
{
	struct models *models = query->models;

	if (models->loader != NULL)
		return;
	query->has_loaded = true;
	if (context_length > 0 && json_get_bool(entry, "loaded", false))
		models->reloading = xstrdup(json_get_text(entry, "id"));
	models->loader =
	    loader_start(models->agent, probed, entry, context_length, on_loaded, models);
}

static char *
accepted_key(const struct probe_result *probed, const json_t *entry)
{
	return xasprintf("%s %s", json_get_text(probed->server, "url"), json_get_text(entry, "id"));
}

static void
accept_context(struct models *models, const struct probe_result *probed, const json_t *entry)
{
	char *slot = accepted_key(probed, entry);

	json_object_set(models->accepted_context, slot, json_object_get(entry, "context_length"));
	free(slot);
}

static json_int_t
enough_context(const struct models *models, const json_t *entry)
{
	json_int_t wanted = json_get_integer(models->settings, "min_context", 0);

	return MIN(wanted, json_get_integer(entry, "max_context_length", wanted));
}

static bool
needs_loading(const struct models *models, const struct probe_result *probed, const json_t *entry)
{
	json_int_t loaded = json_get_integer(entry, "context_length", 0);
	char *slot = accepted_key(probed, entry);
	bool is_accepted = loaded == json_get_integer(models->accepted_context, slot, 0);
	struct error ignored;

	free(slot);
	if (probed->busy || text_equal(json_get_text(models->settings, "ensure_context"), "off") ||
	    (json_get_bool(entry, "loaded", false) &&
		(loaded == 0 || is_accepted || loaded >= enough_context(models, entry))))
		return false;
	return loader_check(models->agent, probed, &ignored) == 0;
}

/* The configured one; else one that is loaded already; else the first. */
static const char *
default_id(const struct models *models, const json_t *entries)
{
	json_t *entry;
	size_t i;

	if (json_get_text(models->settings, "model") != NULL)
		return json_get_text(models->settings, "model");
	json_array_foreach(entries, i, entry)
		if (json_get_bool(entry, "loaded", false) ||
		    text_equal(json_get_text(entry, "id"), models->reloading))
			return json_get_text(entry, "id");
	return json_get_text(json_array_get(entries, 0), "id");
}

enum effort
models_default_effort(const struct agent *agent, const char *id)
{
	char *chosen = model_servers_effort(agent->models->config, id);
	enum effort effort = effort_from_name(
	    chosen != NULL ? chosen : json_get_text(agent->models->settings, "default_effort"));

	free(chosen);
	return effort;
}

static unsigned
efforts_of(const json_t *entry)
{
	unsigned efforts = 0;
	json_t *name;
	size_t i;

	if (!json_is_boolean(json_object_get(entry, "reasons")))
		return EVERY_EFFORT;
	json_array_foreach(json_object_get(entry, "efforts"), i, name)
		efforts |= 1U << effort_from_name(json_string_value(name));
	return efforts;
}

/* A model that is not listed, with no `entry`, is left for the server to take or refuse. */
static void
finish_prepared(struct models_query *query, const struct probe_result *probed, const json_t *entry,
    const char *id)
{
	const json_t *instance = json_array_get(json_object_get(entry, "instances"), 0);
	const json_t *sized = entry == NULL && json_array_size(probed->models) == 1
	    ? json_array_get(probed->models, 0)
	    : entry;
	struct model *model = xmalloc(sizeof(*model));

	if (entry != NULL)
		id = json_get_text(entry, "id");
	*model = (struct model){
		.base_url = xstrdup(json_get_text(probed->server, "url")),
		.key = xstrdup_or_null(json_get_text(probed->server, "key")),
		.id = xstrdup(instance != NULL ? json_get_text(instance, "id") : id),
		.context_length = (size_t)json_get_integer(sized, "context_length", 0),
		.lacks_vision = !json_get_bool(entry, "vision", true),
		.efforts = efforts_of(entry),
		.effort = models_default_effort(query->models->agent, id),
	};
	finish(query, model, NULL);
}

static void
prepare(struct models_query *query, const struct probe_result *probed)
{
	struct models *models = query->models;
	struct error err;

	/* Kept, as ejecting it would change which model is the default. */
	if (query->wanted == NULL)
		query->wanted = xstrdup_or_null(default_id(models, probed->models));
	/* A server without a list has one model, and takes any name for it. */
	if (query->wanted == NULL && probed->models == NULL && probed->lacks_route)
		query->wanted = xstrdup("default");

	const json_t *entry = list_format_find(probed->models, query->wanted);
	if (probed->models == NULL && (!probed->unlisted || query->wanted == NULL)) {
		finish(query, NULL, &probed->err);
	} else if (query->wanted == NULL) {
		error_set(&err, ERR_MODEL_FAILED,
		    "the model server at %s has no chat model; load one there",
		    json_get_text(probed->server, "url"));
		finish(query, NULL, &err);
	} else if (entry != NULL && !query->has_loaded && needs_loading(models, probed, entry)) {
		use_loader(query, probed, entry, enough_context(models, entry));
	} else if (query->load_failed && !json_get_bool(entry, "loaded", false)) {
		finish(query, NULL, &query->load_error);
	} else {
		if (entry != NULL && query->has_loaded)
			accept_context(models, probed, entry);
		finish_prepared(query, probed, entry, query->wanted);
	}
}

static int
check_change(const struct models_query *query, const struct probe_result *probed,
    const json_t *entry, struct error *err)
{
	json_int_t most = json_get_integer(entry, "max_context_length", MODELS_MAX_CONTEXT);

	if (probed->models == NULL)
		return error_set(err, probed->err.code, "%s", probed->err.message);
	if (loader_check(query->models->agent, probed, err) == -1)
		return -1;
	if (entry == NULL)
		return error_set(err, ERR_NOT_FOUND,
		    "the server has no model \"%.200s\"; /model lists them", query->wanted);
	if (query->context_length > most)
		return error_set(err, ERR_BAD_REQUEST, "%s takes at most %lld tokens of context",
		    json_get_text(entry, "id"), most);
	return 0;
}

static void
change(struct models_query *query, const struct probe_result *probed)
{
	const json_t *entry = list_format_find(probed->models, query->wanted);
	json_int_t loaded = json_get_integer(entry, "context_length", 0);
	json_int_t wanted = query->context_length > 0
	    ? query->context_length
	    : MAX(loaded, enough_context(query->models, entry));
	struct error err;

	if (query->load_failed) {
		finish(query, NULL, &query->load_error);
	} else if (!query->has_loaded && check_change(query, probed, entry, &err) == -1) {
		finish(query, NULL, &err);
	} else if (!query->has_loaded && query->purpose == FOR_EJECTING) {
		use_loader(query, probed, entry, 0);
	} else if (!query->has_loaded && loaded != wanted) {
		use_loader(query, probed, entry, wanted);
	} else {
		if (entry != NULL)
			accept_context(query->models, probed, entry);
		finish(query, NULL, NULL);
	}
}

static void
list(struct models_query *query, const struct probe_result *probed)
{
	bool online = probed->models != NULL;
	json_t *answer = json_build("{s:s?, s:b, s:b, s:b, s:o*, s:f, s:s?, s:o}", "server",
	    json_get_text(probed->server, "name"), "online", online, "busy", probed->busy,
	    "can_load", online && probed->format != LIST_OPENAI, "error",
	    online ? NULL : json_text(probed->err.message), "next_check_s",
	    fmax(1, ceil(probed->next_check_s - clock_steady_s())), "default",
	    default_id(query->models, probed->models), "models",
	    online ? json_incref(probed->models) : json_array());

	query->listed(answer, query->arg);
	json_decref(answer);
	models_cancel(query);
}

static void
on_probed(const struct probe_result *probed, void *arg)
{
	struct models_query *query = arg;

	query->wait = NULL;
	if (query->purpose == FOR_PREPARING)
		prepare(query, probed);
	else if (query->purpose == FOR_LISTING)
		list(query, probed);
	else
		change(query, probed);
}

static struct models_query *
query_start(struct agent *agent, enum purpose purpose, const char *wanted, bool fresh, void *arg)
{
	struct models_query *query = xcalloc(1, sizeof(*query));

	query->models = agent->models;
	query->purpose = purpose;
	query->wanted = xstrdup_or_null(wanted);
	query->arg = arg;
	query->wait = model_probe_ask(agent->models->probe, fresh, on_probed, query);
	LIST_INSERT_HEAD(&agent->models->queries, query, link);
	return query;
}

struct models_query *
models_prepare(struct agent *agent, const char *wanted,
    void (*done)(struct model *model_take, const struct error *err, void *arg), void *arg)
{
	struct models_query *query = query_start(agent, FOR_PREPARING, wanted, true, arg);

	query->prepared = done;
	return query;
}

struct models_query *
models_list(struct agent *agent, bool fresh, void (*done)(const json_t *list, void *arg), void *arg)
{
	struct models_query *query = query_start(agent, FOR_LISTING, NULL, fresh, arg);

	query->listed = done;
	return query;
}

struct models_query *
models_load(struct agent *agent, const char *id, json_int_t context_length,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	struct models_query *query = query_start(agent, FOR_LOADING, id, true, arg);

	query->context_length = context_length;
	query->changed = done;
	return query;
}

struct models_query *
models_eject(struct agent *agent, const char *id, void (*done)(const struct error *err, void *arg),
    void *arg)
{
	struct models_query *query = query_start(agent, FOR_EJECTING, id, true, arg);

	query->changed = done;
	return query;
}

struct model_servers *
models_servers(const struct agent *agent)
{
	return agent->models->config;
}

int
models_start(struct agent *agent, struct error *err)
{
	const char *gpu = json_get_text(agent->options->settings, "gpu_offload");
	double share;

	if (gpu != NULL && !text_equal(gpu, "max") && !text_equal(gpu, "off") &&
	    (!text_to_number(gpu, &share) || share < 0 || share > 1))
		return error_set(err, ERR_BAD_REQUEST,
		    "gpu_offload must be max, off or a share from 0 to 1, not \"%.100s\"", gpu);

	struct models *models = agent->models = xcalloc(1, sizeof(*models));
	models->agent = agent;
	models->settings = agent->options->settings;
	models->config = model_servers_new(agent);
	models->probe = model_probe_new(agent, models->config);
	models->accepted_context = json_object();
	return 0;
}

void
models_stop(struct agent *agent)
{
	struct models *models = agent->models;

	if (models == NULL)
		return;
	loader_cancel(models->loader);
	free(models->reloading);
	model_probe_free(models->probe);
	model_servers_free(models->config);
	json_decref(models->accepted_context);
	free(models);
}
