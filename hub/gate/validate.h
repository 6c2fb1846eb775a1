/* The gate's first two steps: may the caller see the workspace, and is the call valid? */
#ifndef HUB_GATE_VALIDATE_H
#define HUB_GATE_VALIDATE_H

#include "hub/exec/exec.h"

/* On success the caller clears `out`. */
int call_validate(
    struct hub *hub, const struct call_request *request, struct call_input *out, struct error *err);

#endif
