/*
 * SQLite in WAL mode, with migrations.
 *
 * `sql` must be a string constant: statements are prepared once and found again by its address.
 * `types` has a letter for each parameter: s (const char *, or NULL), i (int64_t), d (double).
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

/* For a database that is written all the time: see lib/db/checkpoint.h. */
void db_checkpoint_on_thread(struct db *db);

/* Returns the number of rows changed, or -1. */
int db_run(struct db *db, struct error *err, const char *sql, const char *types, ...);

/* Returns an array with an object for each row, keyed by column name, or NULL. */
json_t *db_query(struct db *db, struct error *err, const char *sql, const char *types, ...);

/* db_end() commits if `status` is not -1, and otherwise, or if that fails, rolls back. */
int db_begin(struct db *db, struct error *err);
int db_end(struct db *db, int status, struct error *err);

#endif
