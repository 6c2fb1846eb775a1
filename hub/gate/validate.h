/* The gate's first two steps: may the caller see the workspace, and is the call valid? */
#ifndef HUB_GATE_VALIDATE_H
#define HUB_GATE_VALIDATE_H

#include "hub/gate/call.h"
#include "hub/gate/decision.h"

/* On success the caller clears `out`. */
int request_read(
    struct hub *hub, const struct call_request *request, struct gate_case *out, struct error *err);

/* The result of workspace_list, the one tool that the hub answers by itself. */
json_t *request_list_workspaces(struct hub *hub, const struct identity *who);

#endif
