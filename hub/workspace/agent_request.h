/*
 * One request to a workspace's agent (protocol/link.h) or other program, sent at most once. Only
 * this file knows that it travels over HTTP.
 */
#ifndef HUB_WORKSPACE_AGENT_REQUEST_H
#define HUB_WORKSPACE_AGENT_REQUEST_H

#include "hub/core/reply.h"
#include "hub/workspace/registry.h"

/*
 * `route` is one of protocol/link.h, and a `timeout_s` of 0 is none. With a listener for
 * `progress`, each report starts the timeout anew; so does each large reply of that agent, behind
 * which this one may wait (lib/budget.h). A timeout also ends when our agent goes stale. The result
 * of an inspection is its preview, or NULL.
 */
struct agent_request *agent_request_start(struct hub *hub, const struct workspace *workspace,
    const char *route, json_t *message_take, double timeout_s, const struct call_listener *listener,
    void *arg);

/* Asks whether whoever registered the workspace is there: if not, it ends as OUTCOME_NOT_SENT. */
struct agent_request *agent_request_probe(struct hub *hub, const struct workspace *workspace,
    const struct call_listener *listener, void *arg);

/* While it is paused, its timeout does not run; then that starts anew. Harmless on NULL. */
void agent_request_pause(struct agent_request *request, bool is_paused);

/* Tells our agent to abandon it. Returns whether it may have been sent. Harmless on NULL. */
bool agent_request_cancel(struct agent_request *request);

/* The same, but what our agent has begun goes on. */
bool agent_request_leave(struct agent_request *request);

/* What LINK_EXECUTE takes. `facts` may be NULL, and reaches only our agent. */
json_t *agent_call_message(const struct workspace *workspace, const char *caller, const char *tool,
    json_t *arguments, json_t *facts);

/* Adds what our agent is told with every request and reply: the version, and the guards. */
void agent_add_link_fields(
    const struct hub *hub, const struct workspace *workspace, json_t *message);

#endif
