/* Entries of folders that commands can write, handled so that no link is followed. */
#ifndef AGENT_CONTAIN_GUARDS_ENTRIES_H
#define AGENT_CONTAIN_GUARDS_ENTRIES_H

#include <dirent.h>
#include <sys/stat.h>

#include "lib/buf.h"

/* S_IFREG and its like, or 0 if there is none. */
mode_t entry_type(int folder, const char *name);

/* Opens the folder of a resolved path, and gives its last name. Returns -1 with errno set. */
int entry_locate(const char *path, const char **name);

/* Appends a regular file of at most `max` bytes. Returns -1 with errno set. */
int entry_read(int folder, const char *name, size_t max, struct buf *out);

/*
 * Puts a new file under the name in one step, so that no descriptor or link that a command has kept
 * leads to it. It has the old one's mode. Like git, it does not wait for the disk.
 */
int entry_replace(int folder, const char *name, const struct buf *contents);
#define ENTRY_COPY_PREFIX ".signalbox-copy-"

/* Opens a subfolder, or ".", for entry_next(). Returns NULL with errno set. */
DIR *entry_list(int folder, const char *name);

/* The next name and its type; NULL at the end. */
const char *entry_next(DIR *listing, mode_t *type);

/* Whether it is a folder that is not empty. */
bool entry_holds_anything(int folder, const char *name);

/* Sets `name` to one that no other call gives. */
#define ENTRY_UNIQUE_BYTES 64
void entry_unique_name(const char *prefix, char name[ENTRY_UNIQUE_BYTES]);

#endif
