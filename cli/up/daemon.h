/* Starting this program again so that it outlives us, and is no part of our process tree. */
#ifndef CLI_UP_DAEMON_H
#define CLI_UP_DAEMON_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/format/json.h"

struct daemon {
	pid_t pid;
	pid_t parent; /* lives until it is released or the daemon ends; 0 from then on */
	char *log;
	off_t log_start;
};

/* It runs as relaunch_exec() says, and its output is appended to `log`. On success, release it. */
int daemon_start(struct daemon *daemon, const json_t *arguments, const char *token, const char *log,
    struct error *err);

/* If so, `err` holds what it has logged. */
bool daemon_has_ended(struct daemon *daemon, struct error *err);

void daemon_release(struct daemon *daemon);

#endif
