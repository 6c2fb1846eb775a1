/*
 * One request from the hub, however it came. A handler ends it exactly once, at once or later, with
 * job_succeed() or job_fail(). It is freed then, as it is after job_may_act() says no or
 * `abandoned` returns.
 */
#ifndef AGENT_JOB_H
#define AGENT_JOB_H

#include "agent/agent.h"
#include "protocol/facts_observe.h"
#include "protocol/tools/tool.h"

struct job;

/* Binds a tool of the catalog, or an operator's action, to its code. Tables end with { 0 }. */
struct handler {
	const char *name;
	/* A tool's arguments have passed the catalog's check. */
	void (*run)(struct agent *agent, struct job *job, const json_t *arguments);
	/* Optional. Changes nothing; it also runs before the operator is asked. */
	int (*locate)(struct agent *agent, const json_t *arguments, struct tool_facts *out,
	    struct error *err);
	/* Optional. What the operator should see besides the arguments, such as a diff. */
	char *(*preview)(struct agent *agent, const json_t *arguments, struct error *err);
	/* `run` may wait before it acts, so it calls job_may_act() itself. */
	bool checks_late;
	/* Optional. A new string: the version (protocol/link.h) of the file in `preview`. */
	char *(*version)(struct agent *agent, const json_t *arguments);
	/* It only shows or ends what already runs, so it works while the folder is gone. */
	bool needs_no_folder;
	/* Optional. Fails if a client may not run the call itself (`by_client`, protocol/link.h).
	 */
	int (*check_for_client)(
	    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err);
};

/* For handlers. */

/* All that the hub sent, such as "caller" beside "arguments". Borrowed until the job ends. */
const json_t *job_message(const struct job *job);

/* The id of a tool's caller (protocol/caller_id.h). */
const char *job_caller(const struct job *job) NEVER_NULL;

/* Tells the hub that the job is alive; `report` may be NULL. */
void job_progress(struct job *job, json_t *report);

/*
 * For a result whose `output` or `content` starts in the middle of a text: the last bytes before
 * that, which are never shown. A secret that began there can then be masked.
 */
void job_set_preceding(struct job *job, const struct buf *text);
#define JOB_PRECEDING_MAX_BYTES KIB(8)

void job_succeed(struct job *job, json_t *result_take);
void job_fail(struct job *job, const struct error *err);
void job_failf(struct job *job, enum error_code code, const char *format, ...) PRINTF_LIKE(3, 4);

/* Fails a job that did not run, as any failure does that comes before job_may_act() says yes. */
void job_refuse(struct job *job, const struct error *err);

/*
 * Ask just before acting, and so again after any wait: whether the workspace's folder is there, the
 * facts that the hub relied on hold, and its deadline has not passed. If not, the job has been
 * answered: do nothing more.
 */
bool job_may_act(struct job *job);

/*
 * For a tool that has done nothing, as another program is in its way: runs its handler again in a
 * moment, while the agent serves others. After some seconds of that, the job fails with `err`.
 */
void job_retry(struct job *job, const struct error *err);

/*
 * Counts the job, until it ends, among the limited number that may run a program or a search. If
 * there is no room, the job has been failed.
 */
bool job_take_slot(struct job *job);

/* A handler that answers later must set this. It fires if the hub gives up, or the agent stops. */
void job_on_abandoned(struct job *job, void (*abandoned)(void *arg), void *arg);

/* For the part that takes jobs with agent->holds_job(). */

struct job_holder {
	/* Before each try of the handler. If it says no, it has failed the job. */
	bool (*may_run)(void *arg);
	/* Passes the answer on with job_answer(), at once or later. NULL if the job is abandoned.
	 */
	void (*ended)(void *arg, json_t *answer_take);
};

/* Runs the job, if it may still act. `holder` may be NULL. */
void job_resume(struct job *job, const struct job_holder *holder, void *arg);

/* For the part that knows the workspace's secrets. Every call passes it, so no tool can forget. */

struct job_filter {
	/* False while it has yet to learn some. A job that needs them waits for that a while. */
	bool (*catch_up)(struct agent *agent);
	char *(*secret_file)(struct agent *agent); /* FACT_SECRET_FILE: a new string, or NULL */
	int (*check)(const struct tool *tool, const json_t *arguments, struct error *err);
	/* A masked copy of an answer or a report, or NULL if it has no secret. */
	json_t *(*mask)(struct agent *agent, const json_t *reply, const json_t *arguments,
	    const struct buf *preceding);
};

/* For the link. */

/* Where a job's replies go. Both may run before job_execute() and its like return. */
struct job_callbacks {
	void (*progress)(void *arg, const json_t *report);
	/* Once, and last: {result}, {preview}, {facts} or an error (protocol/link.h). */
	void (*answer)(void *arg, json_t *answer_take);
};

struct job *job_new(
    struct agent *agent, json_t *message_take, const struct job_callbacks *callbacks, void *arg);

/* Whether its deadline has not passed. Otherwise the job has been failed. */
bool job_is_in_time(struct job *job);

/* Start a new job with one of these. `handler` is NULL if the agent has none of that name. */
void job_execute(struct job *job, const struct handler *handler);
void job_inspect(struct job *job, const struct handler *handler);
void job_act_for_operator(struct job *job, const struct handler *handler);

/* Or end it at once, with an answer of any shape. */
void job_answer(struct job *job, json_t *answer_take);

/* Stops the handler's work and frees the job. No callback follows. */
void job_abandon(struct job *job);

/* Stops and fails the job, other than `asker`, that has that id. False if there is none. */
bool jobs_cancel(struct agent *agent, const char *id, const struct job *asker);

/* Whether a tool that changes something is still at work for a caller. */
bool jobs_are_changing(const struct agent *agent);

#endif
