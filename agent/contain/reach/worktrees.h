/* The other checkouts of a workspace's repository. */
#ifndef AGENT_CONTAIN_REACH_WORKTREES_H
#define AGENT_CONTAIN_REACH_WORKTREES_H

#include "agent/contain/reach/survey.h"

#define WORKTREES_MAX 64

/*
 * Adds those of the survey's git directory, and the checkout that holds the workspace. Commands can
 * write git's list, so an entry counts only if its checkout points back, and one that is in `known`
 * stays there while that holds.
 */
void worktrees_find(struct survey *survey, struct path_set *known);

/* The folder with a `.git` that is `root` or lies nearest above it, as a new string; or NULL. */
char *worktrees_checkout(const char *root);

#endif
