/* A call as the audit log keeps it. */
#ifndef HUB_GATE_RECORD_H
#define HUB_GATE_RECORD_H

#include "hub/core/reply.h"
#include "hub/gate/decision.h"

/* A new audit entry (hub/audit/log.h) that says who asked for what. */
json_t *record_open(struct hub *hub, const struct call_input *input);

/* Call it before each commit. It adds to the judgement the facts that the masking relies on. */
void record_decision(json_t *entry, const struct call_input *input, struct decision *decision);

/* The error of a reply that has one. */
void record_error(json_t *entry, const struct call_input *input, const struct judgement *judgement,
    const struct call_reply *reply);

/* The exit code in the result of a call that ran a command to its end. */
void record_result(json_t *entry, const struct call_input *input, const json_t *result);

/* `text` may be NULL. Secrets in it are masked. */
void record_text(json_t *entry, const char *column, const char *text);

#endif
