/*
 * Guarded files: those that make something run later, outside containment. The back end shows each
 * change in the workspace here before it makes it, on its own threads.
 */
#ifndef AGENT_CONTAIN_GUARDS_GUARDS_H
#define AGENT_CONTAIN_GUARDS_GUARDS_H

#include <sys/types.h>

#include "agent/contain/reach/reach.h"
#include "agent/sandbox/refusals.h"

enum change_kind {
	CHANGE_OPEN,     /* for writing, perhaps creating or emptying it; also truncate() */
	CHANGE_METADATA, /* its mode, owner, times or attributes */
	CHANGE_MAKE_FOLDER,
	CHANGE_MAKE_NODE, /* by mknod() */
	CHANGE_SYMLINK,
	CHANGE_LINK,
	CHANGE_RENAME,
	CHANGE_REMOVE,
	CHANGE_REMOVE_FOLDER,
};

/* An entry of a folder, which need not exist. No link is left to follow on the way to it. */
struct place {
	int folder; /* open, with O_PATH; -1 for a file that was given by its descriptor */
	const char *name;
	const char *path; /* all of it */
};

struct change {
	enum change_kind kind;
	pid_t thread; /* that asks; a process's first thread has that process's id */
	struct place at;
	struct place from;  /* for a link or a rename; `path` is NULL for a file with no name */
	const char *target; /* of a symbolic link */
	int flags;          /* of open() or renameat2() */
};

enum guard_verdict {
	GUARD_ALLOW, /* make the change */
	GUARD_DONE,  /* a rename or a removal has been made here, in a safe way: report success */
	GUARD_FAIL,  /* report errno. A refusal has been noted */
};

/* One command's. Both arguments are borrowed for good. Called on the loop. */
struct guards *guards_new(const struct reach *reach, struct refusals *refusals);
void guards_free(struct guards *guards);

/*
 * For a change of which `at` or `from` lies in REGION_WORKSPACE, and neither in a closed region.
 * Until the change is made, no other contained command of the workspace renames, links or removes.
 *
 * What exists is opened as it was found before the check, never by its name again. A file with a
 * hard link that no contained command made is copied before it is changed. Whatever is accepted
 * here by its contents is replaced by a copy, which parts it from the other links.
 */
enum guard_verdict guards_check(struct guards *guards, const struct change *change);

/* Whether a file at a resolved path in the workspace is guarded, or its changes are checked. */
bool guards_cover(const struct reach *reach, const char *path);

/* The back end has itself refused a change, and noted that. A checkout must then fail whole. */
void guards_hear_refusal(
    struct guards *guards, const struct change *change, enum refusal_kind kind);

/*
 * On the loop, when a command or a terminal's line begins, and when it has ended. The second
 * disarms what was written in place and would run later. What the command left may still be
 * running.
 */
void guards_begin(struct guards *guards);
void guards_settle(struct guards *guards);

#endif
