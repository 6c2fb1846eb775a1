/* Whole files and folders. */
#ifndef LIB_OS_FILE_H
#define LIB_OS_FILE_H

#include <sys/types.h>

#include "lib/buf.h"
#include "lib/error.h"

/* Appends a file to `out`. A missing one is ERR_NOT_FOUND; one over `max` is ERR_TOO_LARGE. */
int file_read(const char *path, size_t max, struct buf *out, struct error *err);

struct file_attributes {
	mode_t mode; /* with S_IFLNK a link is made, whose target is the bytes, as a string */
	uid_t owner; /* these two are set as far as is allowed; -1 for both leaves them ours */
	gid_t group;
};

/*
 * Replaces or creates `name` in one step, so that a crash leaves the old contents or the new. A new
 * file takes the name, so nothing is written through a link of either kind. Without `wanted`, the
 * umask decides its mode. Returns -1 with errno set, and then nothing has changed.
 */
int file_replace_at(int folder, const char *name, const void *bytes, size_t length,
    const struct file_attributes *wanted);

/* The same by path, for a file of our own. */
int file_replace(
    const char *path, const void *bytes, size_t length, mode_t mode, struct error *err);

/* Writes all of it to a blocking descriptor, or returns -1 with errno set. */
int file_write_all(int fd, const void *bytes, size_t length);

/* Creates the folder and its missing parents. */
int file_make_folders(const char *path, mode_t mode, struct error *err);

#endif
