/* terminal_input: a caller's text or key, for the program that runs in a terminal. */
#ifndef AGENT_TERMINAL_INPUT_H
#define AGENT_TERMINAL_INPUT_H

#include "agent/job.h"
#include "agent/terminal/terminal.h"

/* It checks the facts itself. */
void input_run(struct agent *agent, struct job *job, const json_t *arguments);

/* Whether a shell besides the terminal's own takes its commands from what is typed. */
bool input_reaches_shell(const struct terminal *terminal);

#endif
