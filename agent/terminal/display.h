/* What is shown in a terminal, by its programs or by the agent. */
#ifndef AGENT_TERMINAL_DISPLAY_H
#define AGENT_TERMINAL_DISPLAY_H

#include "agent/terminal/terminal.h"

/* For people alone: these leave the transcript as it is. */
void display_bytes(struct terminal *terminal, const char *bytes, size_t length);
void display_erase_line(struct terminal *terminal);
void display_prompt(struct terminal *terminal);

/* Clears up after a program, so that the next prompt has a line to itself. */
void display_fresh_line(struct terminal *terminal);

/* These enter the transcript too. A command follows a prompt. */
void display_line(struct terminal *terminal, const char *text);
void display_command(struct terminal *terminal, const char *command);

#endif
