/* What a workspace held at one time: a list of paths, each folder just before what is in it. */
#ifndef AGENT_UNDO_SNAPSHOT_H
#define AGENT_UNDO_SNAPSHOT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "lib/buf.h"

#define SNAPSHOT_HASH_BYTES 32
#define SNAPSHOT_SMALL_BYTES KIB(4) /* an ignored file up to this size has a hash, but no copy */

enum item_kind {
	ITEM_ABSENT,
	ITEM_FILE,
	ITEM_LINK,
	ITEM_FOLDER,
	/* From here on it is not covered, nor is anything below it. */
	ITEM_IGNORED,
	ITEM_HUGE,
	ITEM_GIT,
	ITEM_GUARDED,
	ITEM_OTHER, /* unreadable, too deep, on another file system, a socket or the like */
};

enum item_mark {
	/* In a record's `after`. */
	MARK_WRITTEN = 1 << 0,   /* only file tools changed it */
	MARK_EDITED = 1 << 1,    /* someone else changed it between two steps */
	MARK_UNCERTAIN = 1 << 2, /* someone else may have made the change */
	MARK_UNDONE = 1 << 3,    /* an undo took it back, and saved these contents for a redo */
	/* In a scan. */
	MARK_PRECIOUS = 1 << 4, /* it is not covered, and may hold what exists nowhere else */
	MARK_FOLLOWED = 1 << 5, /* it is covered only because the record has it */
	MARK_UNLISTED = 1 << 6, /* an ignored folder with too many entries to list */
};

/* Stored as it is, so it has no padding. */
struct item_state {
	uint64_t inode, size;
	int64_t modified_ns, changed_ns;
	uint32_t mode, owner, group;
	uint16_t kind;
	uint8_t is_recent; /* it could change again and keep its times */
	uint8_t marks;
	uint8_t hash[SNAPSHOT_HASH_BYTES]; /* of a file's contents, or a link's target */
};

struct item {
	struct item_state state;
	char *path; /* relative */
};

/* Start from { 0 }. */
struct snapshot {
	struct item *items;
	size_t count, capacity;
};

/* Paths must come in order. The item moves at the next addition. */
struct item *snapshot_add(
    struct snapshot *snapshot, const char *path, const struct item_state *state);
void snapshot_truncate(struct snapshot *snapshot, size_t count);
void snapshot_clear(struct snapshot *snapshot);

/* Both give NULL if there is none. The second gives the outermost folder that is not covered. */
const struct item *snapshot_find(const struct snapshot *snapshot, const char *path);
const struct item *snapshot_find_uncovered(const struct snapshot *snapshot, const char *path);

/* The same as snapshot_find(), faster for paths that come in order. `*cursor` starts at 0. */
const struct item *snapshot_seek(const struct snapshot *snapshot, size_t *cursor, const char *path);

int snapshot_compare_paths(const char *a, const char *b);

/* The size of all covered contents; and about that of the list itself, when stored. */
uint64_t snapshot_bytes(const struct snapshot *snapshot);
uint64_t snapshot_list_bytes(const struct snapshot *snapshot);

/* Calls `visit` with each path of either, in order, and its state in both, which may be absent. */
void snapshot_join(const struct snapshot *a, const struct snapshot *b,
    void (*visit)(
	void *arg, const char *path, const struct item_state *in_a, const struct item_state *in_b),
    void *arg);

/* Decoding fails on bytes that encoding cannot have given, such as a path with "..". */
void snapshot_encode(const struct snapshot *snapshot, struct buf *out);
int snapshot_decode(struct snapshot *snapshot, const char *bytes, size_t length);

/* It has no hash yet. */
struct item_state item_from_stat(const struct stat *status);

bool item_is_covered(const struct item_state *state);
bool item_has_contents(const struct item_state *state);

/* The same kind, mode and contents. */
bool item_is_same(const struct item_state *a, const struct item_state *b);

/* The same inode, size and times. */
bool item_is_untouched(const struct item_state *a, const struct item_state *b);

#endif
