/* Reaching a workspace's files by their relative paths. No link is ever followed. */
#ifndef AGENT_UNDO_TREE_H
#define AGENT_UNDO_TREE_H

#include "agent/agent.h"
#include "agent/undo/snapshot.h"

#define SITE_FILE_MAX_BYTES MIB(10)

struct site {
	const struct agent *agent;
	int root;
	int folder; /* the last that was opened, or -1 */
	struct buf folder_path, scratch;
};

/* Close it even if this fails. */
int site_open(struct site *site, const struct agent *agent, struct error *err);
void site_close(struct site *site);

/* Whether it is one of signalbox's own files. */
bool site_guards(struct site *site, const char *path);

/* The folder that holds `path`, borrowed until the next call, or -1 with errno set. */
int site_parent(struct site *site, const char *path, const char **name);

/* Opens a folder in a folder. */
int site_descend(int folder, const char *name);

/* What a name in a folder is now, with its hash. `contents` is replaced by what was hashed. */
struct item_state site_read(int folder, const char *name, struct buf *contents);

void site_hash(const struct buf *contents, uint8_t hash[SNAPSHOT_HASH_BYTES]);

#endif
