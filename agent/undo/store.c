#include "agent/undo/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/secret.h"
#include "protocol/retention.h"

#define RESERVE_MIN_BYTES KIB(256)
#define RESERVE_MAX_BYTES MIB(1024)
#define BUSY_TIMEOUT_MS 60000
#define UNUSED_KEEP_MS (30 * RETENTION_DAY_MS)

/* lib/db/db.h has no blobs, and its write-ahead log would write every file twice. */
static const char settings[] = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = NORMAL;"
			       "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY;"
			       "BEGIN IMMEDIATE";
static const char *const migrations[] = {
	"CREATE TABLE contents (hash BLOB NOT NULL, size INTEGER NOT NULL, bytes BLOB NOT NULL);"
	"CREATE UNIQUE INDEX contents_by_hash ON contents (hash, size);"
	"CREATE TABLE snapshots (id INTEGER PRIMARY KEY AUTOINCREMENT, bytes BLOB NOT NULL);"
	"CREATE TABLE latest (snapshot INTEGER NOT NULL); INSERT INTO latest VALUES (0);"
	"CREATE TABLE turns (id INTEGER PRIMARY KEY, chat TEXT NOT NULL, began INTEGER NOT NULL,"
	"  ended INTEGER NOT NULL, old INTEGER NOT NULL, new INTEGER NOT NULL, notes TEXT NOT NULL);"
	"PRAGMA user_version = 1",

	/* A turn becomes a record, and one that never ended an open step. */
	"CREATE TABLE records (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL,"
	"  number INTEGER NOT NULL, state INTEGER NOT NULL, used INTEGER NOT NULL,"
	"  old INTEGER NOT NULL, new INTEGER NOT NULL, uncovered TEXT NOT NULL, losses TEXT NOT NULL);"
	"CREATE TABLE steps (id INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL,"
	"  path TEXT, start INTEGER NOT NULL, start_ms INTEGER NOT NULL, others INTEGER NOT NULL);"
	"INSERT INTO records SELECT began, chat, 0,"
	"  CASE WHEN ended = 0 THEN 0 WHEN EXISTS (SELECT 1 FROM turns AS other WHERE other.chat != turns.chat"
	"    AND other.began < turns.ended AND other.ended > turns.began) THEN 1 ELSE 2 END,"
	"  began, old * (ended != 0), new, notes, '' FROM turns WHERE chat != '';"
	"INSERT INTO steps SELECT NULL, began, NULL, old, 0, 0 FROM turns WHERE ended = 0 AND chat != '';"
	"DROP TABLE turns; PRAGMA user_version = 2",
};

#define NEXT_USE "(SELECT coalesce(max(used), 0) + 1 FROM records)"
#define WITH_ALL_CONTENTS \
	"SELECT snapshot FROM latest UNION SELECT old FROM records UNION SELECT start FROM steps"
#define DROP_UNUSED_SNAPSHOTS                                             \
	"DELETE FROM steps WHERE record NOT IN (SELECT id FROM records);" \
	"DELETE FROM snapshots WHERE id NOT IN (" WITH_ALL_CONTENTS       \
	"  UNION SELECT new FROM records UNION SELECT others FROM steps)"

struct undo_store {
	char *path;
	sqlite3 *db;
	sqlite3_stmt *statement; /* the last one, which is often wanted again */
	const char *sql;
	bool failed, is_rewritten;
	struct error err;
};

void
undo_store_fail(struct undo_store *store, const struct error *err)
{
	if (!store->failed)
		store->err = *err;
	store->failed = true;
}

bool
undo_store_has_failed(const struct undo_store *store)
{
	return store->failed;
}

static void
fail_because(struct undo_store *store, const char *cause)
{
	int code = sqlite3_errcode(store->db);
	struct error err;

	error_set(&err, ERR_FAILED, "%s: %s; %s", store->path, cause,
	    code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN
		? "free some disk space"
		: "remove that file to start afresh");
	undo_store_fail(store, &err);
}

static void
execute(struct undo_store *store, const char *script)
{
	sqlite3_reset(store->statement);
	if (!store->failed && sqlite3_exec(store->db, script, NULL, NULL, NULL) != SQLITE_OK)
		fail_because(store, sqlite3_errmsg(store->db));
}

static bool
next_row(struct undo_store *store)
{
	int code = store->failed ? SQLITE_DONE : sqlite3_step(store->statement);

	if (code != SQLITE_ROW && code != SQLITE_DONE)
		fail_because(store, sqlite3_errmsg(store->db));
	return code == SQLITE_ROW;
}

static void
bind(sqlite3_stmt *statement, int position, char type, va_list *args)
{
	if (type == 'i') {
		sqlite3_bind_int64(statement, position, va_arg(*args, int64_t));
	} else if (type == 's') {
		sqlite3_bind_text(
		    statement, position, va_arg(*args, const char *), -1, SQLITE_STATIC);
	} else if (type == 'h') {
		sqlite3_bind_blob(statement, position, va_arg(*args, const uint8_t *),
		    SNAPSHOT_HASH_BYTES, SQLITE_STATIC);
	} else {
		const struct buf *bytes = va_arg(*args, const struct buf *);

		sqlite3_bind_blob64(
		    statement, position, buf_text(bytes), bytes->length, SQLITE_STATIC);
	}
}

/* Says whether there is a row. `types` has i (int64_t), s (text), h (a hash) and b (a buf). */
static bool
run(struct undo_store *store, const char *sql, const char *types, ...)
{
	va_list args;

	if (store->failed)
		return false;
	sqlite3_reset(store->statement);
	if (store->sql != sql) {
		sqlite3_finalize(store->statement);
		store->sql = sql;
		if (sqlite3_prepare_v2(store->db, sql, -1, &store->statement, NULL) != SQLITE_OK) {
			fail_because(store, sqlite3_errmsg(store->db));
			return false;
		}
	}
	va_start(args, types);
	for (int i = 0; types[i] != '\0'; i++)
		bind(store->statement, i + 1, types[i], &args);
	va_end(args);
	return next_row(store);
}

static int64_t
number(struct undo_store *store, const char *sql)
{
	return run(store, sql, "") ? sqlite3_column_int64(store->statement, 0) : 0;
}

/* Nothing else would ever remove the copies of a workspace that is gone. */
static void
remove_unused_stores(const char *folder, int64_t cutoff_ms)
{
	DIR *listing = opendir(folder);
	struct stat status;

	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
		if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_mtime < cutoff_ms / 1000)
			unlinkat(dirfd(listing), entry->d_name, 0);
	closedir(listing);
}

char *
undo_store_path(const char *state_dir, const char *root)
{
	return xasprintf("%s/undo/%.32s.db", state_dir, secret_digest(root).text);
}

struct undo_store *
undo_store_open(const char *state_dir, const char *root)
{
	struct undo_store *store = xcalloc(1, sizeof(*store));
	char *folder = xasprintf("%s/undo", state_dir);

	store->path = undo_store_path(state_dir, root);
	store->failed = file_make_folders(folder, 0700, &store->err) == -1;
	remove_unused_stores(folder, retention_cutoff_ms(state_dir, UNUSED_KEEP_MS));
	free(folder);
	if (sqlite3_open(store->path, &store->db) != SQLITE_OK)
		fail_because(store, sqlite3_errmsg(store->db));
	else
		sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
	if (number(store, "PRAGMA page_count") == 0)
		execute(store, "PRAGMA auto_vacuum = INCREMENTAL");
	execute(store, settings);

	int64_t version = number(store, "PRAGMA user_version");
	if (version < 0 || version > (int64_t)COUNT_OF(migrations))
		fail_because(store, "it was written by a newer version");
	for (; !store->failed && version < (int64_t)COUNT_OF(migrations); version++)
		execute(store, migrations[version]);
	return store;
}

void
undo_store_commit(struct undo_store *store)
{
	execute(store, "COMMIT; BEGIN IMMEDIATE");
}

/* The audit log and the chats share the disk, so at least as much stays free as is taken. */
int
undo_store_check_room(struct undo_store *store, uint64_t bytes, struct error *err)
{
	uint64_t room = UINT64_MAX;
	struct statvfs disk;
	struct rlimit limit;
	struct stat status;

	if (statvfs(store->path, &disk) == 0 && disk.f_blocks > 0)
		room = (uint64_t)disk.f_bavail * disk.f_frsize;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && stat(store->path, &status) == 0)
		room = MIN(room, limit.rlim_cur - MIN(limit.rlim_cur, (rlim_t)status.st_size));

	uint64_t needed = bytes + MAX(RESERVE_MIN_BYTES, MIN(bytes, RESERVE_MAX_BYTES));
	if (needed <= room)
		return 0;
	return error_set(err, ERR_BUSY,
	    "the disk of %s is too full: the copies need %.1f MiB free, and it has %.1f; free some disk space",
	    store->path, (double)needed / MIB(1), (double)room / MIB(1));
}

int
undo_store_close(struct undo_store *store, struct error *err)
{
	execute(store, DROP_UNUSED_SNAPSHOTS "; COMMIT");
	if (store->is_rewritten)
		execute(store, "VACUUM");

	int status = store->failed ? -1 : 0;
	if (store->failed)
		*err = store->err;
	sqlite3_finalize(store->statement);
	sqlite3_close(store->db);
	free(store->path);
	free(store);
	return status;
}

void
undo_store_put_contents(struct undo_store *store, const uint8_t *hash, const struct buf *contents)
{
	run(store, "INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", "hib", hash,
	    (int64_t)contents->length, contents);
}

bool
undo_store_has_contents(struct undo_store *store, const uint8_t *hash)
{
	return run(store, "SELECT 1 FROM contents WHERE hash = ?", "h", hash);
}

void
undo_store_get_contents(struct undo_store *store, const uint8_t *hash, struct buf *contents)
{
	buf_truncate(contents, 0);
	if (!run(store, "SELECT bytes FROM contents WHERE hash = ?", "h", hash)) {
		fail_because(store, "a file's copy is missing");
		return;
	}
	const void *bytes = sqlite3_column_blob(store->statement, 0);
	if (bytes != NULL)
		buf_append(contents, bytes, (size_t)sqlite3_column_bytes(store->statement, 0));
}

int64_t
undo_store_put_snapshot(struct undo_store *store, const struct snapshot *snapshot)
{
	struct buf bytes = { 0 };

	if (snapshot->count == 0)
		return 0;
	snapshot_encode(snapshot, &bytes);
	run(store, "INSERT INTO snapshots (bytes) VALUES (?)", "b", &bytes);
	buf_free(&bytes);
	return store->failed ? 0 : sqlite3_last_insert_rowid(store->db);
}

void
undo_store_get_snapshot(struct undo_store *store, int64_t id, struct snapshot *snapshot)
{
	if (id == 0)
		return;
	if (!run(store, "SELECT bytes FROM snapshots WHERE id = ?", "i", id)) {
		fail_because(store, "a snapshot is missing");
		return;
	}
	const char *bytes = sqlite3_column_blob(store->statement, 0);
	if (snapshot_decode(snapshot, bytes, (size_t)sqlite3_column_bytes(store->statement, 0)) ==
	    -1)
		fail_because(store, "a snapshot is damaged");
}

int64_t
undo_store_latest(struct undo_store *store)
{
	return number(store, "SELECT snapshot FROM latest");
}

void
undo_store_set_latest(struct undo_store *store, int64_t id)
{
	run(store, "UPDATE latest SET snapshot = ?", "i", id);
}

static json_t *
rows(struct undo_store *store, const char *sql)
{
	json_t *list = json_array();

	for (bool more = run(store, sql, ""); more; more = next_row(store)) {
		json_t *row = json_object();

		for (int i = 0; i < sqlite3_column_count(store->statement); i++)
			json_object_set_new(row, sqlite3_column_name(store->statement, i),
			    sqlite3_column_type(store->statement, i) == SQLITE_INTEGER
				? json_integer(sqlite3_column_int64(store->statement, i))
				: json_text(
				      (const char *)sqlite3_column_text(store->statement, i)));
		json_array_append_new(list, row);
	}
	return list;
}

int64_t
undo_row_field(const json_t *row, const char *column)
{
	return json_get_integer(row, column, 0);
}

bool
undo_row_is_undone(const json_t *row)
{
	int64_t state = undo_row_field(row, "state");

	return state == RECORD_UNDONE || state == RECORD_PARTLY_UNDONE;
}

json_t *
undo_store_records(struct undo_store *store)
{
	return rows(store, "SELECT id, owner, number, state FROM records ORDER BY used");
}

static json_t *
object_column(struct undo_store *store, int column)
{
	const char *text = (const char *)sqlite3_column_text(store->statement, column);
	json_t *value = text != NULL ? json_loads(text, 0, NULL) : NULL;

	return value != NULL ? value : json_object();
}

void
undo_store_get_record(struct undo_store *store, int64_t id, struct record *record)
{
	*record = (struct record){ .id = id };
	if (!run(store, "SELECT state, old, new, uncovered, losses FROM records WHERE id = ?", "i",
		id)) {
		changes_init(&record->changes);
		return;
	}
	int64_t before = sqlite3_column_int64(store->statement, 1);
	int64_t after = sqlite3_column_int64(store->statement, 2);

	record->state = (enum record_state)sqlite3_column_int(store->statement, 0);
	record->changes.uncovered = object_column(store, 3);
	record->changes.losses = object_column(store, 4);
	undo_store_get_snapshot(store, before, &record->changes.before);
	undo_store_get_snapshot(store, after, &record->changes.after);
	if (record->changes.before.count != record->changes.after.count) {
		fail_because(store, "a record is damaged");
		snapshot_clear(&record->changes.before);
		snapshot_clear(&record->changes.after);
	}
}

int64_t
undo_store_find_record(struct undo_store *store, const char *owner, int64_t number)
{
	return run(store, "SELECT id FROM records WHERE owner = ? AND number = ?", "si", owner,
		   number)
	    ? sqlite3_column_int64(store->statement, 0)
	    : 0;
}

int64_t
undo_store_add_record(struct undo_store *store, const char *owner, int64_t number)
{
	run(store, "INSERT INTO records VALUES (NULL, ?, ?, 0, " NEXT_USE ", 0, 0, '', '')", "si",
	    owner, number);
	return store->failed ? 0 : sqlite3_last_insert_rowid(store->db);
}

void
undo_store_put_record(struct undo_store *store, const struct record *record)
{
	char *uncovered = json_format(record->changes.uncovered);
	char *losses = json_format(record->changes.losses);
	int64_t before = undo_store_put_snapshot(store, &record->changes.before);
	int64_t after = undo_store_put_snapshot(store, &record->changes.after);

	run(store,
	    "UPDATE records SET state = ?, used = " NEXT_USE
	    ", old = ?, new = ?, uncovered = ?, losses = ? WHERE id = ?",
	    "iiissi", (int64_t)record->state, before, after, uncovered, losses, record->id);
	free(uncovered);
	free(losses);
}

void
undo_store_drop_record(struct undo_store *store, int64_t id)
{
	run(store, "DELETE FROM records WHERE id = ?", "i", id);
}

/* A page that is used again can keep bytes of what it held, so the file is written afresh. */
void
undo_store_erase_owner(struct undo_store *store, const char *owner)
{
	run(store, "DELETE FROM records WHERE owner = ?", "s", owner);
	undo_store_set_latest(store, 0);
	undo_store_sweep(store);
	store->is_rewritten = true;
}

json_t *
undo_store_steps(struct undo_store *store)
{
	return rows(
	    store, "SELECT steps.*, owner, number FROM steps JOIN records ON records.id = record");
}

int64_t
undo_store_add_step(
    struct undo_store *store, int64_t record, const char *path, int64_t start, int64_t start_ms)
{
	run(store, "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, 0)", "isii", record, path, start,
	    start_ms);
	return store->failed ? 0 : sqlite3_last_insert_rowid(store->db);
}

void
undo_store_set_others(struct undo_store *store, int64_t step, int64_t others)
{
	run(store, "UPDATE steps SET others = ? WHERE id = ?", "ii", others, step);
}

void
undo_store_drop_step(struct undo_store *store, int64_t id)
{
	run(store, "DELETE FROM steps WHERE id = ?", "i", id);
}

uint64_t
undo_store_bytes(struct undo_store *store)
{
	execute(store, DROP_UNUSED_SNAPSHOTS);
	return (uint64_t)number(store,
	    "SELECT (SELECT total(size) FROM contents) + total(length(bytes)) FROM snapshots");
}

void
undo_store_sweep(struct undo_store *store)
{
	execute(store,
	    DROP_UNUSED_SNAPSHOTS
	    "; CREATE TEMP TABLE needed (hash BLOB PRIMARY KEY) WITHOUT ROWID");

	json_t *list = rows(store,
	    "SELECT *, 1 AS whole FROM (" WITH_ALL_CONTENTS ") UNION SELECT new, 0 FROM records");
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *row = json_array_get(list, i);
		bool is_whole = undo_row_field(row, "whole") != 0;
		struct snapshot snapshot = { 0 };

		undo_store_get_snapshot(store, undo_row_field(row, "snapshot"), &snapshot);
		for (size_t j = 0; j < snapshot.count; j++) {
			const struct item_state *state = &snapshot.items[j].state;

			if (item_has_contents(state) &&
			    (is_whole || (state->marks & MARK_UNDONE) != 0))
				run(store, "INSERT OR IGNORE INTO needed VALUES (?)", "h",
				    state->hash);
		}
		snapshot_clear(&snapshot);
	}
	execute(store,
	    "DELETE FROM contents WHERE hash NOT IN needed; DROP TABLE needed; PRAGMA incremental_vacuum");
	json_decref(list);
}
