/*
 * An executor takes a judged call to where it runs. The gate is given one for each call, once, and
 * treats them all alike.
 */
#ifndef HUB_EXEC_EXEC_H
#define HUB_EXEC_EXEC_H

#include "hub/core/reply.h"
#include "hub/exec/call_input.h"
#include "policy/judge.h"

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
	void *context; /* from the edge, if that brought the executor */

	/* The executor's own. It frees both before `done`, which sets them to NULL. */
	struct agent_request *request;
	void *state;
};

/* After a start that returns 0, the listener hears how it ended. After -1, nothing was sent. */
struct executor {
	/* Runs nothing: has the facts checked, and gives a preview. Needed with `facts_checked`. */
	int (*inspect)(struct execution *execution, struct error *err);
	int (*run)(struct execution *execution, struct error *err);
	/*
	 * Needed with `state`, which it frees. With `keep_asking`, the approvals that it waits for
	 * stay pending. Returns whether the call may have run.
	 */
	bool (*cancel)(void *state, bool keep_asking);
	/* Optional: an approval that it waits for, or NULL. */
	const json_t *(*approval)(const void *state);
};

/* What executors need of the gate, which lies above them. hub/gate/call.h has the contracts. */
struct gate_callbacks {
	/* The policies' verdict alone, and whether they could ever allow the tool. */
	enum verdict (*judge)(const struct hub *hub, const struct call_input *input);
	bool (*may_admit)(
	    const struct hub *hub, const struct caller *who, bool proxied, const char *tool);
	/* A call of an internal tool, which the hub makes in the caller's name. */
	struct call *(*start)(struct hub *hub, const struct caller *who, const char *workspace,
	    const char *tool, const json_t *arguments, const struct call_listener *listener,
	    void *arg, struct error *err);
	const json_t *(*approval)(const struct call *call);
	void (*park)(struct call *call);
	void (*cancel)(struct call *call);
};

/* The workspace that the call was judged for, unless its name now stands for another folder. */
const struct workspace *exec_workspace(const struct execution *execution, struct error *err);

/* Stops what is under way, if anything. Returns whether anything may have been sent. */
bool exec_cancel(const struct executor *executor, struct execution *execution, bool keep_asking);

#endif
