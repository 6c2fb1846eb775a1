/*
 * The diff that a person sees of agent_write_file, whose own result has none.
 *
 * A policy may let a caller write a file and not read it. So the old lines are shown only in the
 * operator's own chat, or if the turn has read that file through the gate or written all of it.
 */
#ifndef AGENT_CHAT_CALLS_WRITE_DIFF_H
#define AGENT_CHAT_CALLS_WRITE_DIFF_H

#include "agent/chat/prompt/conversation.h"
#include "protocol/tools/tool.h"

/* Before a call. NULL for any other tool, and where no diff can be made; the caller frees it. */
char *write_diff_make(
    const struct conversation *conv, const struct tool *tool, const json_t *arguments);

/* After a call that has succeeded, and whose result has a `path`. */
void write_diff_note(struct turn_state *turn, const struct tool *tool, const json_t *result);

#endif
