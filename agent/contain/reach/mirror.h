/*
 * Brings files from the person's caches into a workspace's own. Commands can change the latter
 * meanwhile, so no link is followed there, and only what they may read is copied. What is there
 * already stays. It may take long.
 */
#ifndef AGENT_CONTAIN_REACH_MIRROR_H
#define AGENT_CONTAIN_REACH_MIRROR_H

#include "agent/contain/reach/reach.h"

#define MIRROR_MAX_FILE_BYTES MIB(1024)
#define MIRROR_MAX_ENTRIES 200000

/* For mirror_tree(), in place of a number of levels. */
#define MIRROR_LINK_LARGE (-1)
#define MIRROR_COPY_ALL (-2)

/* Each makes the folders above `to`. */
void mirror_file(const struct reach *reach, const char *from, const char *to);
void mirror_link(const char *target, const char *to);

/* Makes folders for that many levels, and links the folders below them, and large files. */
void mirror_tree(const struct reach *reach, const char *from, const char *to, int levels);

/* Appends a regular file at a resolved path that commands may read. Returns whether it did. */
bool mirror_read(const struct reach *reach, const char *path, size_t max, struct buf *out);

#endif
