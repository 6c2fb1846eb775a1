/*
 * Asking the active server for its models, which is also the health check. Nothing is asked unless
 * someone waits for the answer, and all who wait share one request.
 *
 * `done` never runs inside model_probe_ask() or after model_probe_cancel(); the wait is freed as it
 * is entered.
 */
#ifndef AGENT_MODELS_MODEL_PROBE_H
#define AGENT_MODELS_MODEL_PROBE_H

#include "agent/models/list_format.h"
#include "agent/models/model_servers.h"

/* Borrowed for the length of the callback. */
struct probe_result {
	json_t *server; /* {name, url, key?}; NULL if the list of servers cannot be read */
	json_t *models; /* NULL: see `err` */
	enum list_format format;
	bool busy;        /* it took the request and did not answer in time; `models` are older */
	bool unlisted;    /* it answers, but has no list */
	bool lacks_route; /* and says that there is no such route */
	double next_check_s; /* on the steady clock */
	struct error err;
};

struct model_probe_wait;

struct model_probe *model_probe_new(struct agent *agent, const struct model_servers *config);

/* Cancel every wait first. */
void model_probe_free(struct model_probe *probe);

/* Unless `fresh`, the last result serves until its next_check_s. */
struct model_probe_wait *model_probe_ask(struct model_probe *probe, bool fresh,
    void (*done)(const struct probe_result *probed, void *arg), void *arg);
void model_probe_cancel(struct model_probe_wait *wait);

/* Something was loaded or ejected, so what is known or being asked is out of date. */
void model_probe_invalidate(struct model_probe *probe);

#endif
