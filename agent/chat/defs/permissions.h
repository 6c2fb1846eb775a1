/*
 * A profile's `tools` and `permission`, in OpenCode's form. They can only narrow the policy: the
 * hub judges every call that they let through.
 */
#ifndef AGENT_CHAT_DEFS_PERMISSIONS_H
#define AGENT_CHAT_DEFS_PERMISSIONS_H

#include "agent/agent.h"
#include "lib/format/json.h"
#include "lib/format/yaml.h"

/* From loose to strict. */
enum permission {
	PERMISSION_ALLOW,
	PERMISSION_ASK,
	PERMISSION_DENY,
};

/* Sets the profile's `rules` from its front matter. An error reads "LINE: cause". */
int permissions_read(json_t *profile, const struct node *front, struct error *err);

/* Whether rules may name it: one of our tools, or another program's name for a kind of tool. */
bool permissions_name_tool(const char *name);

/* A new profile that only makes every call ask. */
json_t *permissions_ask_always(void) NEVER_NULL;

/*
 * The strictest verdict of a list of profiles on a call. Without `arguments`, PERMISSION_DENY means
 * that no call of the tool can pass.
 */
enum permission permissions_judge(
    struct agent *agent, const json_t *profiles, const char *tool, const json_t *arguments);

#endif
