/* Querying and configuring a PTY, given its master. */
#ifndef AGENT_TERMINAL_PTY_H
#define AGENT_TERMINAL_PTY_H

#include <stdbool.h>
#include <sys/types.h>

#define PTY_TERM "xterm-256color"

/* In line mode, the kernel silently drops the rest of a longer line. */
#define PTY_LINE_MAX_BYTES 4095

/* UTF-8 on; flow control off, so that a stray Ctrl-S cannot freeze it. */
void pty_configure(int master);
void pty_resize(int master, int columns, int rows);

bool pty_is_line_mode(int master);

/* Line mode without echo, as for a password. Outside line mode a program does its own echoing. */
bool pty_hides_lines(int master);

/* Input that no program has read. In line mode, an unfinished line does not count. */
bool pty_has_input(int master);

/* Returns false if it could not. */
bool pty_discard_input(int master);

/* Whether a foreground program, which descends from `ancestor`, is asleep until there is input. */
bool pty_is_awaited(int master, pid_t ancestor);

#endif
