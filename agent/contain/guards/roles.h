/* What a path is to the programs that the person runs later, told from its names. */
#ifndef AGENT_CONTAIN_GUARDS_ROLES_H
#define AGENT_CONTAIN_GUARDS_ROLES_H

#include "agent/contain/reach/reach.h"

enum role_kind {
	ROLE_NONE,
	ROLE_TOOL,    /* an editor's, a client's or a shell's */
	ROLE_DOT_GIT, /* the entry itself */

	/* In a git directory. */
	ROLE_DATA,     /* objects, refs, the index: anything but a symbolic link */
	ROLE_WORKTREE, /* worktrees/NAME itself */
	ROLE_INDEX_LOCK,
	ROLE_REBASE, /* the state of a rebase or a cherry-pick */
	ROLE_CONFIG,
	ROLE_CONFIG_LOCK,
	ROLE_POINTER, /* commondir and gitdir */
	ROLE_FIXED,   /* hooks, attributes, alternates */
	ROLE_OURS,    /* what a checkout has removed so far, and copies that are being made */
};

#define ASIDE_NAME "signalbox-aside"

struct role {
	enum role_kind kind;
	size_t git_length; /* of the path of its git directory, from ROLE_DOT_GIT on */
	bool is_own;       /* the workspace's: not a subfolder's, a worktree's or a submodule's */
	bool is_shell;     /* a guarded folder that is harmless while it is empty */
	bool is_head;      /* a HEAD, which would make a bare repository of its folder */
	bool is_bare;      /* its git directory is known by a HEAD alone */
	bool in_package;
};

/*
 * For a resolved path. It is string work, but for a name that git uses outside any .git, such as
 * `hooks`: then it looks for a HEAD beside it.
 */
struct role role_of(const struct reach *reach, const char *path);

/* For an entry of a folder that is taken for a git directory; `path` is relative to that. */
struct role role_in_git_directory(const char *path);

/* Whether it is a folder that installed packages or build output go in. */
bool role_is_package_folder(const char *name);

/* What is guarded in the home folder alone. The list ends with NULL. */
extern const char *const home_names[];

#endif
