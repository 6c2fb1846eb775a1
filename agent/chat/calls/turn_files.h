/* What a turn's calls have done to files: for the diffs that a person is shown. */
#ifndef AGENT_CHAT_CALLS_TURN_FILES_H
#define AGENT_CHAT_CALLS_TURN_FILES_H

#include "agent/chat/prompt/conversation.h"
#include "protocol/tools/tool.h"

/* After each call, with the fields of its `tool_result` event. `result` is the tool's, or NULL. */
void turn_files_note(const struct conversation *conv, const json_t *fields, const json_t *result);

/*
 * Before a call: the diff of agent_write_file, whose own result has none. NULL for any other tool,
 * and where no diff can be made; the caller frees it.
 *
 * A policy may let a caller write a file and not read it. So the old lines are shown only in the
 * operator's own chat, or if the turn has read that file through the gate or written all of it.
 */
char *turn_files_diff(
    const struct conversation *conv, const struct tool *tool, const json_t *arguments);

#endif
