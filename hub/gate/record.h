/* A call as the audit log keeps it, and as the operator is shown it. */
#ifndef HUB_GATE_RECORD_H
#define HUB_GATE_RECORD_H

#include "hub/gate/decision.h"

/* A new audit entry (hub/audit/log.h) that says who asked for what. */
json_t *record_open(struct hub *hub, const struct gate_case *gate_case);

void record_ruling(json_t *entry, const struct gate_case *gate_case, const struct ruling *ruling);

/* `text` may be NULL. Secrets in it are masked. */
void record_text(json_t *entry, const char *column, const char *text);

/* What an approval shows: {workspace, root, tool, arguments, command, cwd, sandbox, preview}. */
json_t *record_card(
    const struct gate_case *gate_case, const struct judgement *judgement, const json_t *preview);

#endif
