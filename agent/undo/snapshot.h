/* What a workspace held at one time: a list of paths, each folder just before what is in it. */
#ifndef AGENT_UNDO_SNAPSHOT_H
#define AGENT_UNDO_SNAPSHOT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "lib/buf.h"

#define SNAPSHOT_HASH_BYTES 32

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

/* Stored as it is, so it has no padding. */
struct item_state {
	uint64_t inode, size;
	int64_t modified_ns, changed_ns;
	uint32_t mode, owner, group;
	uint16_t kind;
	uint8_t is_recent;                 /* it could change again and keep its times */
	uint8_t is_written;                /* in a turn's changes: one of its file tools wrote it */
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
void snapshot_clear(struct snapshot *snapshot);

/* Both give NULL if there is none. The second looks at the path and at the folders above it. */
const struct item *snapshot_find(const struct snapshot *snapshot, const char *path);
const struct item *snapshot_find_uncovered(const struct snapshot *snapshot, const char *path);

/* The same as snapshot_find(), faster for paths that come in order. `*cursor` starts at 0. */
const struct item *snapshot_seek(const struct snapshot *snapshot, size_t *cursor, const char *path);

int snapshot_compare_paths(const char *a, const char *b);

/* The size of all covered contents. */
uint64_t snapshot_bytes(const struct snapshot *snapshot);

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
