/*
 * Looking over what a command has made or filled in place, and so could not be judged when it was
 * opened: a new repository, a .git file, the state of a rebase.
 */
#ifndef AGENT_CONTAIN_GUARDS_AUDIT_H
#define AGENT_CONTAIN_GUARDS_AUDIT_H

#include "agent/contain/reach/reach.h"
#include "agent/sandbox/refusals.h"

/* What of a folder is looked at. */
enum audit_subject {
	AUDIT_REPOSITORY = 1, /* it is a git directory: its settings, hooks and pointers */
	AUDIT_REBASE = 2,     /* it is a git directory: what a rebase there has left to do */
	AUDIT_WAY_BACK = 4,   /* it is a worktree's git directory: its gitdir file */
	AUDIT_DOT_GIT = 8,    /* it is a checkout: its .git file */
};

/*
 * The first entry that git should not obey, were the open folder at `path`, as a static string; or
 * NULL. Nothing is changed.
 */
const char *audit_find(const struct reach *reach, int folder, const char *path, unsigned subjects);

/* Whether there is none in the folder at `path`, which may be gone. */
bool audit_passes(const struct reach *reach, const char *path, unsigned subjects);

/*
 * Renames each such entry to NAME.disarmed, turns a rebase's `exec` lines into comments, and notes
 * that. The files that pass are replaced by copies.
 */
void audit_disarm(
    const struct reach *reach, struct refusals *refusals, const char *path, unsigned subjects);

/* A path as a note shows it, in a new string. */
char *audit_shown_path(const struct reach *reach, const char *path) NEVER_NULL;

#endif
