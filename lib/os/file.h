/* Whole files and folders. */
#ifndef LIB_OS_FILE_H
#define LIB_OS_FILE_H

#include <sys/stat.h>

#include "lib/buf.h"
#include "lib/error.h"

/* Appends a file to `out`. A missing one is ERR_NOT_FOUND; one over `max` is ERR_TOO_LARGE. */
int file_read(const char *path, size_t max, struct buf *out, struct error *err);

/* The same from a descriptor. Returns -1 with errno set, to EFBIG if it is over `max`. */
int file_read_open(int fd, size_t max, struct buf *out);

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

/*
 * For a file of the user's, at the real `path` in the open `folder`: creates it or gives it new
 * contents, and keeps its hard links, owner, mode, ACL and extended attributes. It is replaced as
 * above where a new file can have all of those and no program is writing to the old one. Otherwise
 * it is overwritten in place, with a copy in the journal (lib/os/file_journal.h).
 *
 * With `expected`, whose st_mode is 0 for no file, one that has changed since is ERR_BUSY.
 */
int file_update(int folder, const char *path, const struct buf *contents,
    const struct stat *expected, struct error *err);
#define FILE_IN_PLACE_MAX_BYTES MIB(128)

/* Likewise adds to its end, wherever that is by then; unless a program would write over that. */
int file_append(int folder, const char *path, const void *bytes, size_t length, struct error *err);

/* Makes an open file hold just these contents, on disk. Returns -1 with errno set. */
int file_overwrite(int fd, const struct buf *contents);

/* Writes all of it to a blocking descriptor, or returns -1 with errno set. */
int file_write_all(int fd, const void *bytes, size_t length);

/* Creates the folder and its missing parents. */
int file_make_folders(const char *path, mode_t mode, struct error *err);

#endif
