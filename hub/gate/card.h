/* A call as the operator is shown it. */
#ifndef HUB_GATE_CARD_H
#define HUB_GATE_CARD_H

#include "hub/gate/decision.h"

/* What an approval shows: {workspace, tool, action, arguments, command, preview, …}. */
json_t *card_new(
    const struct call_input *input, const struct decision *decision, const json_t *preview);

#endif
