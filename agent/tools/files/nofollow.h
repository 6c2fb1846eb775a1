/*
 * Files by their real path, which is absolute, tidy and free of links. No link is followed here,
 * so one that is swapped in after the path was judged is an error, not a way out.
 */
#ifndef AGENT_TOOLS_FILES_NOFOLLOW_H
#define AGENT_TOOLS_FILES_NOFOLLOW_H

#include <stdbool.h>

#include "lib/buf.h"
#include "lib/error.h"

/* Something missing is ERR_NOT_FOUND throughout. */

/* Hands over a regular file of at most FILE_MAX_BYTES in pieces; `take` may fail. */
int nofollow_stream(const char *path,
    int (*take)(void *arg, const char *bytes, size_t length, struct error *err), void *arg,
    struct error *err);

/* Appends such a file to `out`, or only its first `max` bytes. */
int nofollow_read(const char *path, struct buf *out, struct error *err);
int nofollow_read_start(const char *path, size_t max, struct buf *out, struct error *err);

/* Changes nothing, but fails where nofollow_replace() is bound to. */
int nofollow_check_writable(const char *path, bool create_folders, struct error *err);

/* Replaces or creates the file in one step. It keeps its mode and, where allowed, its owner. */
int nofollow_replace(
    const char *path, const struct buf *contents, bool create_folders, struct error *err);

#endif
