/*
 * The small files in STATE/hooks, by which one run of a hook tells another. They are written on
 * every call, so nothing here waits for the disk.
 */
#ifndef CLI_HOOK_NOTES_H
#define CLI_HOOK_NOTES_H

#include "lib/alloc.h"

char *notes_path(const char *state_dir, const char *name, ...) PRINTF_LIKE(2, 3) NEVER_NULL;

/* For reading and writing. It is made if need be, with its folders. -1 if that fails. */
int notes_open(const char *path);

/* Makes these its contents, and now its time. */
int notes_write(int fd, const char *bytes, size_t length);

/* Removes the notes in that folder of STATE/hooks that were written longer ago. */
void notes_prune(const char *state_dir, const char *folder, double age_s);

#endif
