/* The small files that lead git from a checkout to its git directory, and back. */
#ifndef AGENT_CONTAIN_GUARDS_POINTERS_H
#define AGENT_CONTAIN_GUARDS_POINTERS_H

#include "agent/contain/reach/reach.h"
#include "lib/buf.h"

#define POINTER_MAX_BYTES KIB(4)

/*
 * Whether the `.git`, `commondir` or `gitdir` file in `folder` may hold this text: it leads only to
 * settings that are guarded, by a way that no link can be put into.
 */
bool pointer_is_safe(
    const struct reach *reach, const char *folder, const char *name, const struct buf *text);

/* The same for a value of core.worktree. */
bool pointer_to_submodule_is_safe(
    const struct reach *reach, const char *git_directory, const char *value);

/* Where such a file, named `name` in `folder`, leads: a new path, or NULL. */
char *pointer_read(const char *folder, const char *name);

#endif
