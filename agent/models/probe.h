/*
 * Asking the active server for its models, which is also the health check. Nothing is asked unless
 * someone waits for the answer, and all who wait share one request.
 *
 * `done` never runs inside survey_ask() or after survey_cancel(); the wait dies as it is entered.
 */
#ifndef AGENT_MODELS_PROBE_H
#define AGENT_MODELS_PROBE_H

#include "agent/models/list_formats.h"
#include "agent/models/servers.h"

/* Borrowed for the length of the callback. */
struct finding {
	json_t *server; /* {name, url, key?}; NULL if the roster cannot be read */
	json_t *models; /* NULL: see `err` */
	enum dialect dialect;
	bool busy;        /* it took the request and did not answer in time; `models` are older */
	bool unlisted;    /* it answers, but has no list */
	bool lacks_route; /* and says that there is no such route */
	double next_check_s; /* on the steady clock */
	struct error err;
};

struct survey_wait;

struct survey *survey_new(struct agent *agent, const struct roster *roster);

/* Cancel every wait first. */
void survey_free(struct survey *survey);

/* Unless `fresh`, the last finding serves until its next_check_s. */
struct survey_wait *survey_ask(struct survey *survey, bool fresh,
    void (*done)(const struct finding *finding, void *arg), void *arg);
void survey_cancel(struct survey_wait *wait);

/* Something was loaded or ejected, so what is known or being asked is out of date. */
void survey_outdate(struct survey *survey);

#endif
