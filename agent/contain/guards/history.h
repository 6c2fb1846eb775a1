/*
 * The workspace's repository cannot be removed, since its settings are guarded. So that `rm -r
 * .git` does not empty it before it fails, only git removes what holds its history.
 */
#ifndef AGENT_CONTAIN_GUARDS_HISTORY_H
#define AGENT_CONTAIN_GUARDS_HISTORY_H

#include "agent/contain/guards/guards.h"

/* Whether the change is such a removal from that git directory, by another program. */
bool history_is_at_stake(const char *git_directory, const struct change *change);

#endif
