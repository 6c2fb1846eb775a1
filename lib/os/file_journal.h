/*
 * What a write leaves behind if its process is killed, and how the next one clears that up. While
 * a write is under way, the journal has these entries, each named PREFIX, a random word and:
 *
 *   .temporary    a link to a temporary file, made before that file is
 *   .old, .new    the contents of a file that is being overwritten in place
 *   .file         a link to that file, made once both are whole
 */
#ifndef LIB_OS_FILE_JOURNAL_H
#define LIB_OS_FILE_JOURNAL_H

#include "lib/buf.h"

/*
 * From now on, this process and its workers keep a journal under that absolute prefix. Without one,
 * the copies for a write in place lie beside the file, for the user to find.
 */
void journal_use(const char *prefix);

/* For a process that has ended: deletes its temporary files, and restores half-written files. */
void journal_recover(const char *prefix);

/* An unused name in the same folder as `beside`, and like that relative to `folder`. */
struct temporary {
	int folder;
	char *name, *entry;
};
struct temporary journal_begin_temporary(int folder, const char *beside);

/* Deletes the file, if it is still there. Keeps errno. */
void journal_end_temporary(struct temporary *temporary);

/*
 * Before the file at a real path is overwritten in place. Returns the start of the entries' names,
 * for journal_end_overwrite() to free; or NULL with errno set.
 */
char *journal_begin_overwrite(const char *path, const struct buf *old, const struct buf *new);
void journal_end_overwrite(char *stem_take);

#endif
