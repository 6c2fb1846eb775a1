/* The variables of the person's own shell, read once, in the background, as the agent starts. */
#ifndef AGENT_SPAWN_LOGIN_SHELL_H
#define AGENT_SPAWN_LOGIN_SHELL_H

#include "agent/part.h"

extern const struct agent_part login_shell_part;

/* Something that waits for variables. It has left its list by the time that `ready` runs. */
struct environment_waiter {
	LIST_ENTRY(environment_waiter) link;
	void (*ready)(void *arg);
	void *arg;
};
LIST_HEAD(environment_waiters, environment_waiter);

void environment_waiters_wake(struct environment_waiters *waiters);

/* If it is not, `waiter` is told when it is, within 8 s. LIST_REMOVE() takes that back. */
bool login_shell_is_read(const struct agent *agent);
void login_shell_await(struct agent *agent, struct environment_waiter *waiter);

/* These are borrowed. Until the shell is read, and if it cannot be, they are the agent's own. */

/* The agent's PATH, joined with the shell's. */
const char *login_shell_path(const struct agent *agent) NEVER_NULL;

/* All of the variables, with that PATH; and those for contained commands (variables_harmless()). */
const json_t *login_shell_variables(const struct agent *agent);
const json_t *login_shell_harmless_variables(struct agent *agent);

/* The .envrc files that were met. */
struct envrcs *login_shell_envrcs(const struct agent *agent);

#endif
