/*
 * The hub's side of a workspace's own MCP servers. A run takes the place of a plain forward: it
 * asks the agent, takes the servers that must start first through the gate, and asks again.
 */
#ifndef HUB_EXEC_SERVER_TOOL_H
#define HUB_EXEC_SERVER_TOOL_H

#include "hub/api/router.h"
#include "hub/workspace/agent_request.h"

enum server_task {
	SERVERS_LIST,         /* waits for the operator only while no server is ready */
	SERVERS_LIST_QUICKLY, /* ends within a few seconds, with what is ready by then */
	SERVERS_PREPARE,      /* does all that a call needs but the call itself */
	SERVERS_CALL,
};

/* Copied. */
struct server_request {
	enum server_task task;
	const struct identity *who;
	const struct workspace *workspace;
	const char *tool; /* "{server}__{tool}" and its own arguments; unused in a listing */
	json_t *arguments;
};

/* The contract is forward_start()'s. `held` and `progress` are optional, and must not end the run.
 */
struct server_listener {
	void (*done)(const struct forward_reply *reply, void *arg);
	void (*held)(const json_t *approval, void *arg);
	void (*progress)(json_t *report, void *arg);
};

struct server_run;

/*
 * The reply's "result" is {tools, servers} for a listing, and the tool's whole result for a call.
 * A call that had to start its server ends in FORWARD_WRONG_FACTS instead: judge it again.
 */
struct server_run *server_run_start(struct hub *hub, const struct server_request *request,
    const struct server_listener *listener, void *arg);

/* With `keep_asking`, approvals stay pending. Returns whether the tool may have been called. */
bool server_run_cancel(struct server_run *run, bool keep_asking);

/* An approval that it waits for, or NULL. Both are harmless on NULL. */
const json_t *server_run_approval(const struct server_run *run);

/* Whether a name has the form "{server}__{tool}". */
bool is_server_tool(const char *name);

extern const struct route server_routes[];

#endif
