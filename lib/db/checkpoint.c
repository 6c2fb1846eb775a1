/*
 * SQLite starts the log afresh only when all of it has been copied, which a thread never achieves
 * beside a steady writer. So the thread copies the bulk, and the writer the last few pages.
 */
#include "lib/db/checkpoint.h"

#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "lib/alloc.h"

#define START_PAGES 4096 /* 16 MiB */
#define MAX_PAGES 16384  /* where the disk cannot keep up, the writer waits */
#define PASSES 3         /* each has only what was written during the one before */

struct checkpointer {
	sqlite3 *writer;
	const char *path;
	pthread_t thread;
	bool started;
	atomic_bool finished;
};

static void *
copy_bulk(void *arg)
{
	struct checkpointer *checkpointer = arg;
	sqlite3 *handle;
	sqlite3_file *file;

	if (sqlite3_open_v2(checkpointer->path, &handle, SQLITE_OPEN_READWRITE, NULL) ==
		SQLITE_OK &&
	    sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file) ==
		SQLITE_OK) {
		for (int pass = 0; pass < PASSES; pass++) {
			sqlite3_exec(handle, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
			/* SQLite would leave this to the checkpoint that reaches the log's end. */
			file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
		}
	}
	sqlite3_close(handle);
	checkpointer->finished = true;
	return NULL;
}

/* Signals stay with the loop's thread. */
static bool
start(struct checkpointer *checkpointer)
{
	sigset_t all, before;

	checkpointer->finished = false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	checkpointer->started =
	    pthread_create(&checkpointer->thread, NULL, copy_bulk, checkpointer) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return checkpointer->started;
}

static void
join(struct checkpointer *checkpointer)
{
	if (checkpointer->started)
		pthread_join(checkpointer->thread, NULL);
	checkpointer->started = false;
}

/* A checkpoint that fails loses nothing, and is tried again after a later commit. */
static int
on_commit(void *arg, sqlite3 *writer, const char *name, int pages)
{
	struct checkpointer *checkpointer = arg;

	if (!checkpointer->started && (pages < START_PAGES || start(checkpointer)))
		return SQLITE_OK;
	if (checkpointer->started && !checkpointer->finished && pages < MAX_PAGES)
		return SQLITE_OK;
	join(checkpointer);
	if (pages >= START_PAGES)
		sqlite3_wal_checkpoint_v2(writer, name, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
	return SQLITE_OK;
}

struct checkpointer *
checkpointer_new(sqlite3 *writer)
{
	struct checkpointer *checkpointer = xcalloc(1, sizeof(*checkpointer));

	checkpointer->writer = writer;
	checkpointer->path = sqlite3_db_filename(writer, "main");
	if (sqlite3_threadsafe())
		sqlite3_wal_hook(writer, on_commit, checkpointer);
	return checkpointer;
}

void
checkpointer_free(struct checkpointer *checkpointer)
{
	if (checkpointer == NULL)
		return;
	sqlite3_wal_hook(checkpointer->writer, NULL, NULL);
	join(checkpointer);
	free(checkpointer);
}
