/*
 * The model servers, and getting a model ready to be asked. No server is contacted until someone
 * asks for a model or for the list.
 *
 * `done` never runs inside the start function or after models_cancel(), and the query dies when it
 * is entered. It gets either a result or an error, both borrowed.
 */
#ifndef AGENT_MODELS_MODELS_H
#define AGENT_MODELS_MODELS_H

#include "agent/parts.h"

enum effort {
	EFFORT_UNSET, /* whatever the model's own setting is */
	EFFORT_AUTO,
	EFFORT_OFF,
	EFFORT_ON,
	EFFORT_LOW,
	EFFORT_MEDIUM,
	EFFORT_HIGH,
};

struct model {
	char *base_url;        /* such as "http://127.0.0.1:1234/v1", with no slash at the end */
	char *key;             /* or NULL */
	char *id;              /* what a request names */
	size_t context_length; /* in tokens, as loaded; 0 if the server does not tell */
	bool lacks_vision;     /* the server says that it takes no images */
	unsigned efforts;      /* 1 << effort for each level that it takes */
	enum effort effort;    /* for a chat that has not chosen one */
};

#define MODELS_MIN_CONTEXT 256
#define MODELS_MAX_CONTEXT 100000000

struct models_query;

/* Sets agent->models. */
extern const struct agent_part models_part;

/* Runs at the start of each turn, and loads the model if need be. `wanted` may be NULL. */
struct models_query *models_prepare(struct agent *agent, const char *wanted,
    void (*done)(const struct model *model, const struct error *err, void *arg), void *arg);

/*
 * Gives the answer of GET /api/workspaces/{name}/models, also for a server that is offline. Unless
 * `fresh`, it may come from the last health check.
 */
struct models_query *models_list(
    struct agent *agent, bool fresh, void (*done)(const json_t *list, void *arg), void *arg);

/*
 * Loads a model (with enough context, if `context_length` is 0), or ejects it. `err` is NULL on
 * success. Once begun, the work goes on even if the query is cancelled.
 */
struct models_query *models_load(struct agent *agent, const char *id, json_int_t context_length,
    void (*done)(const struct error *err, void *arg), void *arg);
struct models_query *models_eject(struct agent *agent, const char *id,
    void (*done)(const struct error *err, void *arg), void *arg);

struct roster *models_roster(const struct agent *agent);

/* The level for a chat that has not chosen one. */
enum effort models_usual_effort(const struct agent *agent, const char *id);

/* Harmless on NULL. */
void models_cancel(struct models_query *query);

struct model *model_copy(const struct model *model) NEVER_NULL;
void model_free(struct model *model);

/* The request's reasoning_effort, or NULL to leave it out. */
const char *model_reasoning_effort(const struct model *model, enum effort effort);

/* "auto", "off" and so on, in any letter case. EFFORT_UNSET for NULL and for anything else. */
enum effort effort_from_name(const char *name);
const char *effort_name(enum effort effort);

#endif
