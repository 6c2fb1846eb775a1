/* The variables of the person's own shell, read once. */
#ifndef AGENT_SPAWN_LOGIN_SHELL_H
#define AGENT_SPAWN_LOGIN_SHELL_H

#include "agent/part.h"

extern const struct agent_part login_shell_part;

#endif
