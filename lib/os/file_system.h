/* What the writers of files in lib/os need to ask of the system. */
#ifndef LIB_OS_FILE_SYSTEM_H
#define LIB_OS_FILE_SYSTEM_H

#include <stdbool.h>
#include <sys/types.h>

/* The path of an open folder, or of AT_FDCWD, as a new string; NULL if it cannot be told. */
char *file_folder_path(int folder);

/* Gives `to` just the extended attributes of `from`, with its ACL. Returns -1 with errno set. */
int file_copy_extended_attributes(int from, int to);

/* Whether a program has the file open for writing, as far as can be told. `fd` is read-only. */
bool file_has_writer(int fd);

/*
 * A process that has opened the file at a real path as `>` does, so that it writes on from its own
 * offset, or 0. It looks through every process that we may see: ask file_has_writer() first.
 */
pid_t file_find_overwriter(const char *path);

#endif
