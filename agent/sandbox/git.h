/* Finds the git directory of a checkout, without running git or trusting what a command wrote. */
#ifndef AGENT_SANDBOX_GIT_H
#define AGENT_SANDBOX_GIT_H

#include <stdbool.h>

/*
 * The folder that git writes for the checkout that holds `root`, as a new string, or NULL.
 * A `.git` file counts only if the directory that it names points back at the checkout.
 */
char *git_directory(const char *root);

/* Unchecked, as new strings or NULL: what a `.git` file names; what a worktree's directory does. */
char *git_named_directory(const char *checkout);
char *git_worktree_checkout(const char *directory);

/* Whether the folder has a `.git` that is more than an empty folder. */
bool git_has_dot_git(const char *folder);

#endif
