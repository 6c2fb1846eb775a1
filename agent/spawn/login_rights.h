/*
 * What the person's start-up files may do as the agent reads them. Nobody has agreed to what they
 * run, so they are sandboxed, and can neither read nor run what any command can write.
 */
#ifndef AGENT_SPAWN_LOGIN_RIGHTS_H
#define AGENT_SPAWN_LOGIN_RIGHTS_H

#include "agent/agent.h"

/* A `before_exec` whose argument is the agent. It does nothing with the sandbox off. */
int login_rights_enter(void *arg, struct error *err);

/* Once the shell has ended, removes what was made for it and not used. */
void login_rights_tidy(const struct agent *agent);

#endif
