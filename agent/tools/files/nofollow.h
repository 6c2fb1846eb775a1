/*
 * Files by their real path, which is absolute, tidy and free of links. No link is followed here,
 * so one that is swapped in after the path was judged is an error, not a way out.
 */
#ifndef AGENT_TOOLS_FILES_NOFOLLOW_H
#define AGENT_TOOLS_FILES_NOFOLLOW_H

#include <stdbool.h>
#include <sys/stat.h>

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

/*
 * Keeps other agents from changing the file until `*lock` is closed, unless that is -1: where no
 * lock can be had, there is none. It never waits: one that is taken is ERR_BUSY.
 */
int nofollow_lock(const char *path, int *lock, struct error *err);

/* Changes nothing, but fails where the next two are bound to. A new file gets an st_mode of 0. */
int nofollow_check_writable(
    const char *path, bool create_folders, struct stat *info, struct error *err);

/* As file_update() and file_append(). */
int nofollow_update(const char *path, const struct buf *contents, const struct stat *expected,
    bool create_folders, struct error *err);
int nofollow_append(
    const char *path, const char *bytes, size_t length, bool create_folders, struct error *err);

#endif
