/*
 * One request from the hub. A handler ends it exactly once, at once or later, with job_succeed()
 * or job_fail(). It is freed then, as it is after job_facts_hold() says no or `abandoned` returns.
 */
#ifndef AGENT_JOB_H
#define AGENT_JOB_H

#include "agent/agent.h"
#include "lib/format/json.h"

struct http_request;
struct job;

/* The facts (protocol/facts.h) that depend on the tool. Clear with job_setting_clear(). */
struct job_setting {
	char *cwd;           /* NULL: the workspace's root */
	bool sandbox_lifted; /* the terminal was created with sandbox: false */
	char *command; /* the shell line that the tool will run, if the arguments do not hold it */
	char *file;    /* the file that it will read, likewise */
};

/* Binds a tool of the catalog, or an operator's action, to its code. Tables end with { 0 }. */
struct handler {
	const char *name;
	/* The arguments have passed the catalog's check. */
	void (*run)(struct agent *agent, struct job *job, const json_t *arguments);
	/* Optional. Changes nothing; it also runs before the operator is asked. */
	int (*locate)(struct agent *agent, const json_t *arguments, struct job_setting *out,
	    struct error *err);
	/* Optional. What the operator should see besides the arguments, such as a diff. */
	char *(*preview)(struct agent *agent, const json_t *arguments, struct error *err);
	/* `run` may wait before it acts, so it calls job_facts_hold() itself, just before acting.
	 */
	bool checks_facts_late;
};

/* Takes a request that has come to the agent's port; `agent` is the struct agent. */
void job_accept(struct http_request *request, void *agent);

/* Whether a tool that changes something is still at work for a caller. */
bool jobs_are_changing(void);

/* All that the hub sent, such as "caller" beside "arguments". Borrowed until the job ends. */
const json_t *job_message(const struct job *job);

/* Tells the hub that the job is alive; `report` may be NULL. See protocol/link.h. */
void job_progress(struct job *job, json_t *report);

void job_succeed(struct job *job, json_t *result_take);
void job_fail(struct job *job, const struct error *err);
void job_failf(struct job *job, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);

/* If not, it has answered the hub with the real facts (or `locate`'s error): do nothing more. */
bool job_facts_hold(struct job *job);

/* A handler that answers later must set this. It fires if the hub hangs up, or the agent stops. */
void job_on_abandoned(struct job *job, void (*abandoned)(void *arg), void *arg);

void job_setting_clear(struct job_setting *setting);

#endif
