/* What a terminal needs to know about its processes, which each system tells differently. */
#ifndef AGENT_TERMINAL_OSDEP_H
#define AGENT_TERMINAL_OSDEP_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/alloc.h"

/* Prepares a Unix socket for osdep_receive(). */
void osdep_track_senders(int socket);

/* As a recv() that does not block, and gives the bytes of one process only: `sender`, or 0. */
ssize_t osdep_receive(int socket, char *bytes, size_t max, pid_t *sender);

/* A process's working directory as a new string, spelt as `reported` if that still leads there. */
char *osdep_cwd(pid_t pid, const char *reported) NEVER_NULL;

/*
 * Whether a process of the group `foreground` that descends from `ancestor` is asleep until there
 * is input on the PTY. `slave` is non-blocking.
 */
bool osdep_awaits_input(int slave, pid_t foreground, bool line_mode, pid_t ancestor);

#endif
