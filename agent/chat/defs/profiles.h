/*
 * The agents that a chat can run as, built in or defined. They are roles here, since an agent is
 * the program that serves a workspace.
 *
 * A role is {name, description, mode, source, body?, path?, model?, effort?, temperature?, top_p?,
 * steps?, hidden?, read_only?, rules}. It can only narrow the policy: the hub judges every call
 * that the rules let through.
 */
#ifndef AGENT_CHAT_DEFS_PROFILES_H
#define AGENT_CHAT_DEFS_PROFILES_H

#include "agent/agent.h"
#include "lib/format/json.h"

enum role_use {
	ROLE_FOR_CHAT = 1 << 0,
	ROLE_FOR_TASK = 1 << 1,
	ROLE_FOR_ANY = ROLE_FOR_CHAT | ROLE_FOR_TASK,
};

/* From loose to strict. */
enum role_verdict {
	ROLE_ALLOWS,
	ROLE_ASKS,
	ROLE_DENIES,
};

/* The name of the role of a chat that has not chosen one. */
const char *roles_default(const struct agent *agent) NEVER_NULL;

/* A new object of all roles by name; a broken one has `problem`. */
json_t *roles_load(struct agent *agent);

/* A new reference to a role. The error lists those that would do. */
json_t *roles_find(struct agent *agent, const char *name, enum role_use use, struct error *err);

/* A new role that only makes every call ask. */
json_t *role_that_asks(void) NEVER_NULL;

bool role_serves(const json_t *role, enum role_use use);

/*
 * The strictest verdict of a list of roles on a call. Without `arguments`, ROLE_DENIES means that
 * no call of the tool can pass.
 */
enum role_verdict roles_judge(
    struct agent *agent, const json_t *roles, const char *tool, const json_t *arguments);
bool roles_are_read_only(const json_t *roles);

#endif
