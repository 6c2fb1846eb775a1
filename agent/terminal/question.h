/* Which program, and which of its questions, a caller's input would answer. */
#ifndef AGENT_TERMINAL_QUESTION_H
#define AGENT_TERMINAL_QUESTION_H

#include "agent/terminal/terminal.h"
#include "protocol/facts_observe.h"

/* Sets `program`, `question` and `takes_plain_input`, if they are wanted. */
void question_observe(struct terminal *terminal, struct tool_facts *out);

/* The preview of terminal_input: the running command, and the last lines on its screen. */
char *question_preview(struct agent *agent, const json_t *arguments, struct error *err);

#endif
