/*
 * Finding skills, which runs nothing. They are in the user's skills folder and then in the
 * workspace's; the first of a name counts. `folder`, a real path, replaces all of those.
 */
#ifndef AGENT_TOOLS_SKILLS_INDEX_H
#define AGENT_TOOLS_SKILLS_INDEX_H

#include "agent/agent.h"

/* A new array of {name, type, path, description}. `folder` and `pattern`, a glob, may be NULL. */
json_t *skill_index_list(const struct agent *agent, const char *folder, const char *pattern);

/* One of those without its description, or NULL. `type` is python, shell or markdown. */
json_t *skill_index_find(
    const struct agent *agent, const char *folder, const char *name, struct error *err);

/* The user's skills folder, which the caller frees. */
char *skill_index_user_folder(const struct agent *agent);

#endif
