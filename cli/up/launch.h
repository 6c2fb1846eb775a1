/* Running this program again, as a hub or an agent. */
#ifndef CLI_UP_LAUNCH_H
#define CLI_UP_LAUNCH_H

#include <sys/types.h>

#include "cli/args/command.h"

/*
 * A new JSON array: `command`, then the invocation's flags that it takes too, but for --hub and
 * --port, which mean other things to a hub and to an agent.
 */
json_t *launch_arguments(const struct invocation *invocation, const char *command);

/* The same with those two, for the agent of `root`, or with NULL for the hub. */
json_t *launch_server_arguments(
    const struct invocation *invocation, const char *hub_url, const char *root);

/* After a fork: becomes it, in a session of its own and without input. `token` may be NULL. */
_Noreturn void launch_exec(const json_t *arguments, const char *token);

/* Starts it in a session of its own, with our stderr. It gets SIGTERM if this process dies. */
pid_t launch_child(const struct invocation *invocation, const json_t *arguments, struct error *err);

/* After a fork: asks for SIGTERM when `parent` dies, or exits if it has. In launch_SYSTEM.c. */
void launch_end_with_parent(pid_t parent);

/* One that outlives us, and is no part of our process tree. */
struct daemon {
	pid_t pid;
	pid_t parent; /* lives until it is released or the daemon ends; 0 from then on */
	char *log;
	off_t log_start;
};

/* It runs as launch_exec() says, and its output is appended to `log`. On success, release it. */
int launch_daemon(struct daemon *daemon, const json_t *arguments, const char *token,
    const char *log, struct error *err);

/* If so, `err` holds what it has logged. */
bool launch_daemon_has_ended(struct daemon *daemon, struct error *err);

void launch_daemon_release(struct daemon *daemon);

#endif
