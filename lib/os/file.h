/* Whole files and folders. */
#ifndef LIB_OS_FILE_H
#define LIB_OS_FILE_H

#include <sys/types.h>

#include "lib/buf.h"
#include "lib/error.h"

/* Appends a file to `out`. A missing one is ERR_NOT_FOUND; one over `max` is ERR_TOO_LARGE. */
int file_read(const char *path, size_t max, struct buf *out, struct error *err);

/* Replaces `path` in one step, so that a crash leaves the old contents or the new. */
int file_replace(
    const char *path, const void *bytes, size_t length, mode_t mode, struct error *err);

/* Writes all of it to a blocking descriptor, or returns -1 with errno set. */
int file_write_all(int fd, const void *bytes, size_t length);

/* Creates the folder and its missing parents. */
int file_make_folders(const char *path, mode_t mode, struct error *err);

#endif
