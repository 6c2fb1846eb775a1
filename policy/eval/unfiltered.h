/*
 * A search that a client runs itself. Nothing can be masked or dropped from its result, so each
 * file that it would read, and that a read would not get unasked, becomes a part of the call.
 */
#ifndef POLICY_EVAL_UNFILTERED_H
#define POLICY_EVAL_UNFILTERED_H

#include "policy/context/findings.h"

/* Notes what a call of agent_search, or a command such as grep -r, would read. */
void unfiltered_note(struct eval *eval, const struct findings *findings);

/* Once the call's own parts are judged. */
void unfiltered_add_parts(struct eval *eval);

#endif
