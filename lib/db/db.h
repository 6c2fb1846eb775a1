/*
 * SQLite in WAL mode, with migrations.
 *
 * `sql` must be a string constant: statements are prepared once and found again by its address.
 * `types` has a letter for each parameter: s (const char *, or NULL), i (int64_t), d (double).
 *
 * A write fails while the file is not where it was opened. A commit survives a crash at once, and a
 * power cut after db_sync().
 */
#ifndef LIB_DB_DB_H
#define LIB_DB_DB_H

#include "lib/format/json.h"

struct db;

/*
 * migrations[n] takes user_version n to n + 1; the list ends with NULL. A file that is damaged or
 * of a later version is refused and left as it is.
 */
struct db *db_open(const char *path, const char *const *migrations, struct error *err);
void db_close(struct db *db);

/* A second connection, which only reads, for use on another thread. Close it first. */
struct db *db_open_reader(const struct db *writer, struct error *err);

/* For a loop that must not wait: another program's lock holds up one write, for a moment. */
void db_refuse_when_locked(struct db *db);

/* Finds out whether it can be written, and changes nothing. */
int db_try_write(struct db *db, struct error *err);

/* Waits until all that was committed before is on the disk. Any thread may call it. */
int db_sync(const struct db *db, struct error *err);

/* For a database that is written all the time: see lib/db/checkpoint.h. */
void db_checkpoint_on_thread(struct db *db);

/* Returns the number of rows changed, or -1. */
int db_run(struct db *db, struct error *err, const char *sql, const char *types, ...);

/* Returns an array with an object for each row, keyed by column name, or NULL. */
json_t *db_query(struct db *db, struct error *err, const char *sql, const char *types, ...);

/* Lends each such object to `visit`, for as long as that returns true. */
typedef bool db_visit(json_t *row, void *arg);
int db_each(struct db *db, struct error *err, db_visit *visit, void *arg, const char *sql,
    const char *types, ...);

/* db_end() commits if `status` is not -1, and otherwise, or if that fails, rolls back. */
int db_begin(struct db *db, struct error *err);
int db_end(struct db *db, int status, struct error *err);

#endif
