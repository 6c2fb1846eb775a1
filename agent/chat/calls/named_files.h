/* Which of the workspace's files a shell line names. It is a guess, so no right may rest on it. */
#ifndef AGENT_CHAT_CALLS_NAMED_FILES_H
#define AGENT_CHAT_CALLS_NAMED_FILES_H

#include "agent/agent.h"
#include "lib/format/json.h"

/* Where `name` really leads from `folder`, as a new string; NULL outside the workspace. */
char *named_file_resolve(const struct agent *agent, const char *folder, const char *name);

/* An object whose keys are the real paths. The line starts in `folder`, or if NULL in the root. */
json_t *named_files_find(
    const struct agent *agent, const char *folder, const char *line) NEVER_NULL;

#endif
