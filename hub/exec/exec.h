/*
 * An executor takes a judged call to where it runs. The gate is given one for each call, once, and
 * treats them all alike.
 */
#ifndef HUB_EXEC_EXEC_H
#define HUB_EXEC_EXEC_H

#include "hub/core/reply.h"
#include "hub/exec/call_input.h"
#include "policy/judge.h"

/* What the gate has decided besides the verdict: see protocol/link.h. */
struct call_terms {
	bool mask, unasked;
};

/* Part of a call, for as long as that lasts. */
struct execution {
	/* Set by the gate. */
	struct hub *hub;
	const struct call_input *input;
	const struct judgement *judgement; /* the latest */
	const enum verdict *by_policy;     /* its verdict before grants and mode */
	const struct call_listener
	    *listener; /* `done`, `held`, `progress`; `arg` is the execution */
	struct call *call;
	long long id; /* of its audit entry */
	struct call_terms terms;
	void *context; /* from the edge, if that brought the executor */

	/* The executor's own. It frees both before `done`, which sets them to NULL. */
	struct agent_request *request;
	void *state;
	char
	    version[FILE_VERSION_MAX_BYTES + 1]; /* of the file whose preview was shown, or empty */
};

/* After a start that returns 0, the listener hears how it ended. After -1, nothing was sent. */
struct executor {
	/* Runs nothing: has the facts checked, and gives a preview. NULL if it relies on none. */
	int (*inspect)(struct execution *execution, struct error *err);
	int (*run)(struct execution *execution, struct error *err);
	/*
	 * Needed with `state`, which it frees. With `keep_asking`, the approvals that it waits for
	 * stay pending. Returns whether the call may have run.
	 */
	bool (*cancel)(void *state, bool keep_asking);
	/* Optional: an approval that it waits for, or NULL. */
	const json_t *(*approval)(const void *state);
	/* In place of `run` while the call awaits its client: fails for all that a run would. */
	int (*check)(struct execution *execution, struct error *err);
};

/* What a client's hook adds to a call: see protocol/hooks.h. */
struct client_terms {
	enum call_runner runner;
	bool reads_ignored, names_only;
	json_t *preview; /* a string, or NULL */
};

/* A call as it comes to the gate. Borrowed until call_start() returns. */
struct call_request {
	const struct caller *who;
	const char *tool;
	const char *workspace;   /* that of the route or endpoint; NULL: the arguments name it */
	const json_t *arguments; /* may be NULL */
	bool by_hub; /* the hub makes it in the caller's name, so the tool may be internal */
	const json_t *connecting; /* see struct call_input; a string */
	/* For a call to the backend `who->via`: what sends it, and that executor's `context`. */
	const struct executor *backend_executor;
	void *context; /* borrowed until the call ends or is parked */
	struct client_terms client;
};

/* What executors need of the gate, which lies above them: see its call.h and policy_set.h. */
struct gate_callbacks {
	void (*judge)(const struct hub *hub, const struct call_input *input, struct judgement *out);
	bool (*may_admit)(
	    const struct hub *hub, const struct caller *who, bool proxied, const char *tool);
	struct call *(*start)(struct hub *hub, const struct call_request *request,
	    const struct call_listener *listener, void *arg, struct error *err);
	const json_t *(*approval)(const struct call *call);
	void (*park)(struct call *call);
	void (*cancel)(struct call *call);
	bool (*grants_cover_reading)(
	    struct hub *hub, const struct call_input *input, const struct judgement *judgement);
};

#endif
