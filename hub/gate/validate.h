/* The gate's first two steps: may the caller see the workspace, and is the call valid? */
#ifndef HUB_GATE_VALIDATE_H
#define HUB_GATE_VALIDATE_H

#include "hub/exec/exec.h"

/* A call as an edge brings it. Borrowed until call_start() returns. */
struct call_request {
	const struct caller *who;
	const char *tool;
	const char *workspace;   /* that of the route or endpoint; NULL: the arguments name it */
	const json_t *arguments; /* may be NULL */
	bool by_hub; /* the hub makes it in the caller's name, so the tool may be internal */
	/* For a call to the backend `who->via`: what sends it, and that executor's `context`. */
	const struct executor *backend_executor;
	void *context; /* borrowed until the call ends or is parked */
};

/* On success the caller clears `out`. */
int call_validate(
    struct hub *hub, const struct call_request *request, struct call_input *out, struct error *err);

#endif
