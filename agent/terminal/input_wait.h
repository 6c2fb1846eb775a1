/* Whether a terminal's program is waiting for input. Each system has its own way to tell. */
#ifndef AGENT_TERMINAL_INPUT_WAIT_H
#define AGENT_TERMINAL_INPUT_WAIT_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether a process of the group `foreground` that descends from `ancestor` is asleep until there
 * is input on the PTY. `slave` is non-blocking.
 */
bool input_is_awaited(int slave, pid_t foreground, bool line_mode, pid_t ancestor);

#endif
