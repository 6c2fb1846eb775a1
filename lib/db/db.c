#include "lib/db/db.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/db/checkpoint.h"

#define BUSY_TIMEOUT_MS 2000
#define BRIEF_WAIT_MS 20
#define CHECK_LOG_EVERY_S 0.01

struct prepared {
	const char *sql;
	sqlite3_stmt *statement;
};

struct db {
	sqlite3 *handle;
	char *path, *log_path;
	struct stat file, log; /* as they were opened; zeros until then */
	double log_checked_s;
	bool is_locked; /* by another program, when a write was last tried */
	struct checkpointer *checkpointer;
	struct prepared *prepared;
	size_t prepared_count;
};

static int
fail(const struct db *db, struct error *err)
{
	int code = sqlite3_errcode(db->handle);
	const char *advice = "";

	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		advice = "; restore it from a backup, or move it away to start afresh";
	else if (code == SQLITE_FULL || code == SQLITE_IOERR)
		advice = "; free some disk space";
	else if (code == SQLITE_BUSY)
		advice = "; end the other program that is writing to it";
	return error_set(err, ERR_BUSY, "%s: %s%s", db->path, sqlite3_errmsg(db->handle), advice);
}

static int
check_in_place(const char *path, const struct stat *opened, struct error *err)
{
	struct stat now;

	if (opened->st_ino == 0 ||
	    (stat(path, &now) == 0 && now.st_ino == opened->st_ino &&
		now.st_dev == opened->st_dev && (now.st_size > 0 || opened->st_size == 0)))
		return 0;
	return error_set(err, ERR_BUSY,
	    "%s was deleted, moved or replaced while in use; put it back, or restart the program that has it open",
	    path);
}

/* SQLite would go on writing to a file that nobody can open. In a burst, a write pays one stat. */
static int
check_files(struct db *db, struct error *err)
{
	double now_s = clock_steady_s();

	if (check_in_place(db->path, &db->file, err) == -1)
		return -1;
	if (now_s >= db->log_checked_s && now_s < db->log_checked_s + CHECK_LOG_EVERY_S)
		return 0;
	if (check_in_place(db->log_path, &db->log, err) == -1)
		return -1;
	db->log_checked_s = now_s;
	return 0;
}

static sqlite3_stmt *
prepare(struct db *db, const char *sql)
{
	sqlite3_stmt *statement;

	for (size_t i = 0; i < db->prepared_count; i++)
		if (db->prepared[i].sql == sql)
			return db->prepared[i].statement;
	if (sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
	    SQLITE_OK)
		return NULL;
	db->prepared = xreallocarray(db->prepared, db->prepared_count + 1, sizeof(*db->prepared));
	db->prepared[db->prepared_count++] = (struct prepared){ sql, statement };
	return statement;
}

static int
bind_parameter(sqlite3_stmt *statement, int position, char type, va_list *args)
{
	if (type == 'i')
		return sqlite3_bind_int64(statement, position, va_arg(*args, int64_t));
	if (type == 'd')
		return sqlite3_bind_double(statement, position, va_arg(*args, double));
	return sqlite3_bind_text(
	    statement, position, va_arg(*args, const char *), -1, SQLITE_STATIC);
}

static json_t *
column_value(sqlite3_stmt *statement, int column)
{
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_NULL:
		return json_null();
	case SQLITE_INTEGER:
		return json_integer(sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		return json_real(sqlite3_column_double(statement, column));
	default: {
		const char *text = (const char *)sqlite3_column_text(statement, column);
		return json_bytes(text, (size_t)sqlite3_column_bytes(statement, column));
	}
	}
}

static bool
visit_row(sqlite3_stmt *statement, db_visit *visit, void *arg)
{
	json_t *row = json_object();

	for (int i = 0; i < sqlite3_column_count(statement); i++)
		json_object_set_new(
		    row, sqlite3_column_name(statement, i), column_value(statement, i));
	bool goes_on = visit(row, arg);

	json_decref(row);
	return goes_on;
}

static int
execute(struct db *db, struct error *err, const char *sql, const char *types, va_list *args,
    db_visit *visit, void *arg)
{
	sqlite3_stmt *statement = prepare(db, sql);
	int code = SQLITE_OK;

	if (statement == NULL)
		return fail(db, err);
	bool begins_write = sqlite3_get_autocommit(db->handle) && !sqlite3_stmt_readonly(statement);

	if (begins_write && check_files(db, err) == -1)
		return -1;
	for (int i = 0; types[i] != '\0' && code == SQLITE_OK; i++)
		code = bind_parameter(statement, i + 1, types[i], args);
	while (code == SQLITE_OK || code == SQLITE_ROW) {
		code = sqlite3_step(statement);
		if (code == SQLITE_ROW && visit != NULL && !visit_row(statement, visit, arg))
			code = SQLITE_DONE;
	}
	if (begins_write)
		db->is_locked = code == SQLITE_BUSY;
	int status = code == SQLITE_DONE ? sqlite3_changes(db->handle) : fail(db, err);
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	return status;
}

int
db_run(struct db *db, struct error *err, const char *sql, const char *types, ...)
{
	va_list args;

	va_start(args, types);
	int status = execute(db, err, sql, types, &args, NULL, NULL);
	va_end(args);
	return status;
}

int
db_each(struct db *db, struct error *err, db_visit *visit, void *arg, const char *sql,
    const char *types, ...)
{
	va_list args;

	va_start(args, types);
	int status = execute(db, err, sql, types, &args, visit, arg);
	va_end(args);
	return status == -1 ? -1 : 0;
}

static bool
append_row(json_t *row, void *rows)
{
	return json_array_append(rows, row) == 0;
}

json_t *
db_query(struct db *db, struct error *err, const char *sql, const char *types, ...)
{
	json_t *rows = json_array();
	va_list args;

	va_start(args, types);
	int status = execute(db, err, sql, types, &args, append_row, rows);
	va_end(args);
	if (status != -1)
		return rows;
	json_decref(rows);
	return NULL;
}

int
db_begin(struct db *db, struct error *err)
{
	return db_run(db, err, "BEGIN IMMEDIATE", "") == -1 ? -1 : 0;
}

int
db_end(struct db *db, int status, struct error *err)
{
	if (status != -1 && db_run(db, err, "COMMIT", "") != -1)
		return 0;
	if (!sqlite3_get_autocommit(db->handle))
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	return -1;
}

static int
run_script(struct db *db, const char *sql, struct error *err)
{
	return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(db, err);
}

static int
read_version(struct db *db, int latest, struct error *err)
{
	json_t *rows = db_query(db, err, "PRAGMA user_version", "");

	if (rows == NULL)
		return -1;
	json_int_t version = json_get_integer(json_array_get(rows, 0), "user_version", 0);
	json_decref(rows);
	if (version < 0 || version > latest)
		return error_set(err, ERR_CONFLICT,
		    "%s was written by a newer version (format %lld; this one reads up to %d); upgrade to open it",
		    db->path, version, latest);
	return (int)version;
}

/* The version is read again under the lock, as another process may have just migrated. */
static int
migrate(struct db *db, const char *const *migrations, int latest, struct error *err)
{
	if (db_begin(db, err) == -1)
		return -1;
	int status = read_version(db, latest, err);
	for (int version = status; status != -1 && version < latest; version++) {
		char *script =
		    xasprintf("%s; PRAGMA user_version = %d", migrations[version], version + 1);
		status = run_script(db, script, err);
		free(script);
	}
	return db_end(db, status, err);
}

/* Switching to WAL does not use the busy timeout, and processes may start together. */
static int
use_wal(struct db *db, struct error *err)
{
	for (int waited_ms = 0; run_script(db, "PRAGMA journal_mode = WAL", err) == -1;) {
		if (sqlite3_errcode(db->handle) != SQLITE_BUSY || waited_ms > BUSY_TIMEOUT_MS)
			return -1;
		waited_ms += sqlite3_sleep(10);
	}
	return run_script(db, "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON", err);
}

static int
set_up(struct db *db, const char *const *migrations, struct error *err)
{
	int latest = 0;

	while (migrations[latest] != NULL)
		latest++;
	/* A connection stays on one thread, so it needs no lock. */
	if (sqlite3_open_v2(db->path, &db->handle,
		SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
		NULL) != SQLITE_OK)
		return fail(db, err);
	sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);

	/* Closing would otherwise fold the log into a file that we may be about to refuse. */
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	int version = read_version(db, latest, err);
	if (version == -1 || use_wal(db, err) == -1)
		return -1;
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
	/* A file that was just switched to WAL gets its log when it is next used. */
	if ((version < latest ? migrate(db, migrations, latest, err)
			      : read_version(db, latest, err)) == -1)
		return -1;
	stat(db->path, &db->file);
	stat(db->log_path, &db->log);
	db->log.st_size = 0; /* it may be emptied */
	return 0;
}

struct db *
db_open(const char *path, const char *const *migrations, struct error *err)
{
	struct db *db = xcalloc(1, sizeof(*db));

	/* Counting memory takes a lock for each allocation. Only the first call counts. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	db->path = xstrdup(path);
	db->log_path = xasprintf("%s-wal", path);
	if (set_up(db, migrations, err) == 0)
		return db;
	db_close(db);
	return NULL;
}

struct db *
db_open_reader(const struct db *writer, struct error *err)
{
	struct db *db = xcalloc(1, sizeof(*db));

	db->path = xstrdup(writer->path);
	if (sqlite3_open_v2(db->path, &db->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
		NULL) != SQLITE_OK) {
		fail(db, err);
	} else {
		sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
		/* This opens the log too, while it is still the writer's. */
		if (run_script(db, "PRAGMA user_version", err) == 0)
			return db;
	}
	db_close(db);
	return NULL;
}

static int
wait_briefly(void *arg, int tries)
{
	const struct db *db = arg;

	if (db->is_locked || tries >= BRIEF_WAIT_MS)
		return 0;
	usleep(1000);
	return 1;
}

void
db_refuse_when_locked(struct db *db)
{
	sqlite3_busy_handler(db->handle, wait_briefly, db);
}

/* Nothing reads this number, and setting it writes a page even if it stays the same. */
int
db_try_write(struct db *db, struct error *err)
{
	return db_end(db,
	    db_begin(db, err) == -1 ? -1 : run_script(db, "PRAGMA application_id = 0", err), err);
}

/* SQLite locks nothing in the log, so closing a second descriptor of it drops no lock. */
int
db_sync(const struct db *db, struct error *err)
{
	int fd = open(db->log_path, O_WRONLY | O_CLOEXEC);
	int status = fd != -1 && fdatasync(fd) == 0
	    ? 0
	    : error_set(err, ERR_BUSY, "%s cannot be synced to the disk: %s", db->log_path,
		  strerror(errno));

	if (fd != -1)
		close(fd);
	return status;
}

void
db_checkpoint_on_thread(struct db *db)
{
	db->checkpointer = checkpointer_new(db->handle);
}

void
db_close(struct db *db)
{
	if (db == NULL)
		return;
	checkpointer_free(db->checkpointer);
	for (size_t i = 0; i < db->prepared_count; i++)
		sqlite3_finalize(db->prepared[i].statement);
	sqlite3_close(db->handle);
	free(db->prepared);
	free(db->path);
	free(db->log_path);
	free(db);
}
