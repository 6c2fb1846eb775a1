/*
 * What a call's path names. It is resolved once, as the caller would, to descriptors of ours and
 * the place where they really are. The change is judged by that place and made through them.
 */
#ifndef AGENT_CONTAIN_LINUX_WRITES_TARGET_H
#define AGENT_CONTAIN_LINUX_WRITES_TARGET_H

#include <limits.h>
#include <sys/stat.h>

#include "agent/contain/linux/trap/trap.h"

/* A path, and the caller's descriptor at which it starts. */
struct path_argument {
	int base;
	char text[PATH_MAX];
};

enum lookup {
	LOOKUP_ENTRY,     /* the name itself, to make, move or remove it */
	LOOKUP_NOFOLLOW,  /* the file that has the name, even a link */
	LOOKUP_FOLLOW,    /* the file that it leads to */
	LOOKUP_TO_CREATE, /* the same, but a name that a slash follows is as far as it goes */
};

struct target {
	int folder; /* with O_PATH; -1 for "/", ".", ".." and what a descriptor leads to */
	int file;   /* with O_PATH; -1 if it does not exist, and for LOOKUP_ENTRY */
	char *path;
	char name[NAME_MAX + 1];
	bool slash; /* one followed the name */
	bool exists;
	struct stat status;
	bool nameless; /* see locate() */
	bool foreign;  /* it was reached through another process's descriptor */
};

#define TARGET_INIT ((struct target){ .folder = -1, .file = -1 })

/*
 * These return 0 or an errno value. With AT_EMPTY_PATH in `flags`, an empty path stands for the
 * descriptor; without, it is ENOENT.
 */
int path_argument_read(
    const struct trap *trap, struct path_argument *out, int base, uint64_t address, int flags);

/* Only the last name may be missing. Clear `out`, which starts as TARGET_INIT, in any case. */
int target_find(const struct trap *trap, const struct path_argument *path, enum lookup lookup,
    struct target *out);

/* The same for a file that must exist. */
int target_find_existing(const struct trap *trap, const struct path_argument *path,
    enum lookup lookup, struct target *out);

/* Looks at what has the target's name in `folder`, which may be nothing. */
int target_inspect(int folder, struct target *target, enum lookup lookup);

/* Gives a folder to a named file that was reached by its descriptor. */
int target_open_folder(struct target *target);

void target_clear(struct target *target);

/* Whether a setting such as "protected_symlinks" keeps us from another user's file in `folder`. */
bool sticky_folder_protects(int folder, const struct stat *file, const char *setting);

#endif
