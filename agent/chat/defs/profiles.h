/*
 * The agents that a chat can run as, built in or defined. They are called profiles here, since an
 * agent is the program that serves a workspace.
 *
 * A profile is {name, description, mode, source, body?, path?, model?, effort?, temperature?,
 * top_p?, steps?, hidden?, read_only?, rules}.
 */
#ifndef AGENT_CHAT_DEFS_PROFILES_H
#define AGENT_CHAT_DEFS_PROFILES_H

#include "agent/agent.h"
#include "lib/format/json.h"

enum profile_use {
	PROFILE_FOR_CHAT = 1 << 0,
	PROFILE_FOR_TASK = 1 << 1,
	PROFILE_FOR_ANY = PROFILE_FOR_CHAT | PROFILE_FOR_TASK,
};

/* The name of the profile of a chat that has not chosen one. */
const char *profiles_default(const struct agent *agent) NEVER_NULL;

/* A new object of all profiles by name; a broken one has `problem`. */
json_t *profiles_load(struct agent *agent);

/* A new reference to a profile. The error lists those that would do. */
json_t *profiles_find(
    struct agent *agent, const char *name, enum profile_use use, struct error *err);

bool profile_serves(const json_t *profile, enum profile_use use);

/* Whether any profile in the array is read-only. */
bool profiles_are_read_only(const json_t *profiles);

#endif
