/* Reaching a workspace's files by their relative paths. No link is ever followed. */
#ifndef AGENT_UNDO_TREE_H
#define AGENT_UNDO_TREE_H

#include "agent/agent.h"
#include "agent/undo/snapshot.h"

#define TREE_FILE_MAX_BYTES MIB(10)  /* in a snapshot of the whole workspace */
#define TREE_SAVE_MAX_BYTES MIB(100) /* of a file that is saved by its name */

struct tree {
	const struct agent *agent;
	int root;
	int folder; /* the last that was opened, or -1 */
	struct buf folder_path, scratch;
};

/* Close it even if this fails. */
int tree_open(struct tree *tree, const struct agent *agent, struct error *err);
void tree_close(struct tree *tree);

/* Whether it is one of signalbox's own files. */
bool tree_guards(struct tree *tree, const char *path);

/* The folder that holds `path`, borrowed until the next call, or -1 with errno set. */
int tree_parent(struct tree *tree, const char *path, const char **name);

/* Opens a folder in a folder. */
int tree_descend(int folder, const char *name);

/*
 * What a name in a folder is now, with its hash; ITEM_HUGE if it has more than `max` bytes.
 * `contents` is replaced by what was hashed.
 */
struct item_state tree_read(int folder, const char *name, size_t max, struct buf *contents);

/* The same by path, up to TREE_SAVE_MAX_BYTES. Absent if its folder cannot be opened. */
struct item_state tree_read_path(struct tree *tree, const char *path, struct buf *contents);

/* Whether it has no other name and was made before that time. False if that cannot be told. */
bool tree_was_made_before(int folder, const char *name, int64_t time_ms);

void tree_hash(const struct buf *contents, uint8_t hash[SNAPSHOT_HASH_BYTES]);

#endif
