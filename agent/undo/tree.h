/* Reaching a workspace's files by their relative paths. No link is ever followed. */
#ifndef AGENT_UNDO_TREE_H
#define AGENT_UNDO_TREE_H

#include "agent/agent.h"
#include "agent/undo/snapshot.h"

#define TREE_FILE_MAX_BYTES MIB(10)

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

/* What a name in a folder is now, with its hash. `contents` is replaced by what was hashed. */
struct item_state tree_read(int folder, const char *name, struct buf *contents);

void tree_hash(const struct buf *contents, uint8_t hash[SNAPSHOT_HASH_BYTES]);

#endif
