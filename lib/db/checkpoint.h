/*
 * Folds a database's write-ahead log into it on a thread, so that a busy writer does not wait for
 * the disk. A thread exists only while there is such work.
 */
#ifndef LIB_DB_CHECKPOINT_H
#define LIB_DB_CHECKPOINT_H

struct checkpointer;
struct sqlite3;

/* Takes over the connection's own checkpoints. Free it before closing that; harmless on NULL. */
struct checkpointer *checkpointer_new(struct sqlite3 *writer);
void checkpointer_free(struct checkpointer *checkpointer);

#endif
