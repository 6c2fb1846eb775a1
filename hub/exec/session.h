/* What an agent is told about a session's call, so that it can keep the changes for undo. */
#ifndef HUB_EXEC_SESSION_H
#define HUB_EXEC_SESSION_H

#include "hub/exec/call_input.h"

/* Adds the members of protocol/link.h to a message, if the caller is a chat. */
void session_mark(json_t *message, const struct caller *who);

/* The same, with what the gate knows about the call. */
void session_mark_call(json_t *message, const struct call_input *input);

#endif
