/* What a terminal needs to know about its shell's process, and each system tells differently. */
#ifndef AGENT_TERMINAL_OSDEP_H
#define AGENT_TERMINAL_OSDEP_H

#include <sys/types.h>

#include "lib/alloc.h"

/* Prepares a Unix socket for osdep_receive(). */
void osdep_track_senders(int socket);

/* As a recv() that does not block, and gives the bytes of one process only: `sender`, or 0. */
ssize_t osdep_receive(int socket, char *bytes, size_t max, pid_t *sender);

/* A process's working directory as a new string, spelt as `reported` if that still leads there. */
char *osdep_cwd(pid_t pid, const char *reported) NEVER_NULL;

#endif
