#include "agent/undo/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <time.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/secret.h"

#define FORMAT_VERSION 1
#define BUSY_TIMEOUT_MS 60000
#define UNUSED_KEEP_S (30 * 86400)

/* lib/db/db.h has no blobs, and its write-ahead log would write every file twice. */
static const char settings[] = "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = NORMAL;"
			       "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY;"
			       "BEGIN IMMEDIATE";
static const char schema[] =
    "CREATE TABLE contents (hash BLOB NOT NULL, size INTEGER NOT NULL, bytes BLOB NOT NULL);"
    "CREATE UNIQUE INDEX contents_by_hash ON contents (hash, size);"
    "CREATE TABLE snapshots (id INTEGER PRIMARY KEY AUTOINCREMENT, bytes BLOB NOT NULL);"
    "CREATE TABLE latest (snapshot INTEGER NOT NULL); INSERT INTO latest VALUES (0);"
    "CREATE TABLE turns (id INTEGER PRIMARY KEY, chat TEXT NOT NULL, began INTEGER NOT NULL,"
    "  ended INTEGER NOT NULL, old INTEGER NOT NULL, new INTEGER NOT NULL, notes TEXT NOT NULL);"
    "PRAGMA user_version = 1";

#define NEXT_SEQUENCE "(SELECT coalesce(max(max(began, ended)), 0) + 1 FROM turns)"
#define DROP_UNUSED_SNAPSHOTS                                                \
	"DELETE FROM snapshots WHERE id NOT IN (SELECT snapshot FROM latest" \
	"  UNION SELECT old FROM turns UNION SELECT new FROM turns)"

struct undo_store {
	char *path;
	sqlite3 *db;
	sqlite3_stmt *statement; /* the last one, which is often wanted again */
	const char *sql;
	bool failed;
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
	struct error err;

	error_set(&err, ERR_FAILED, "%s: %s; %s", store->path, cause,
	    sqlite3_errcode(store->db) == SQLITE_FULL ? "free some disk space"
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
remove_unused_stores(const char *folder)
{
	DIR *listing = opendir(folder);
	struct stat status;

	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
		if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
		    status.st_mtime < time(NULL) - UNUSED_KEEP_S)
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
	remove_unused_stores(folder);
	free(folder);
	if (sqlite3_open(store->path, &store->db) != SQLITE_OK)
		fail_because(store, sqlite3_errmsg(store->db));
	else
		sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
	if (number(store, "PRAGMA page_count") == 0)
		execute(store, "PRAGMA auto_vacuum = INCREMENTAL");
	execute(store, settings);

	int64_t version = number(store, "PRAGMA user_version");
	if (version == 0)
		execute(store, schema);
	else if (version != FORMAT_VERSION)
		fail_because(store, "it was written by a newer version");
	return store;
}

int
undo_store_close(struct undo_store *store, struct error *err)
{
	execute(store, DROP_UNUSED_SNAPSHOTS "; COMMIT");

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

json_t *
undo_store_turns(struct undo_store *store)
{
	static const char *const keys[] = { "id", "chat", "began", "ended", "before", "after",
		"notes" };
	json_t *turns = json_array();

	for (bool more = run(store, "SELECT * FROM turns ORDER BY began", ""); more;
	     more = next_row(store)) {
		json_t *turn = json_object();

		for (int i = 0; i < (int)COUNT_OF(keys); i++)
			json_object_set_new(turn, keys[i],
			    sqlite3_column_type(store->statement, i) == SQLITE_INTEGER
				? json_integer(sqlite3_column_int64(store->statement, i))
				: json_text(
				      (const char *)sqlite3_column_text(store->statement, i)));
		json_array_append_new(turns, turn);
	}
	return turns;
}

void
undo_store_begin_turn(struct undo_store *store, const char *chat, int64_t before)
{
	run(store, "INSERT INTO turns VALUES (NULL, ?, " NEXT_SEQUENCE ", 0, ?, 0, '')", "si", chat,
	    before);
}

void
undo_store_end_turn(
    struct undo_store *store, int64_t id, int64_t before, int64_t after, const json_t *notes)
{
	char *text = json_format(notes);

	run(store,
	    "UPDATE turns SET ended = " NEXT_SEQUENCE ", old = ?, new = ?, notes = ? WHERE id = ?",
	    "iisi", before, after, text, id);
	free(text);
}

void
undo_store_drop_turn(struct undo_store *store, int64_t id)
{
	run(store, "DELETE FROM turns WHERE id = ?", "i", id);
}

void
undo_store_disown_turn(struct undo_store *store, int64_t id)
{
	run(store, "UPDATE turns SET chat = '', old = 0 WHERE id = ?", "i", id);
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
	json_t *ids = json_array();

	execute(store,
	    DROP_UNUSED_SNAPSHOTS
	    "; CREATE TEMP TABLE needed (hash BLOB PRIMARY KEY) WITHOUT ROWID");
	for (bool more = run(store, "SELECT snapshot FROM latest UNION SELECT old FROM turns", "");
	     more; more = next_row(store))
		json_array_append_new(ids, json_integer(sqlite3_column_int64(store->statement, 0)));
	for (size_t i = 0; i < json_array_size(ids); i++) {
		struct snapshot snapshot = { 0 };

		undo_store_get_snapshot(
		    store, json_integer_value(json_array_get(ids, i)), &snapshot);
		for (size_t j = 0; j < snapshot.count; j++)
			run(store, "INSERT OR IGNORE INTO needed VALUES (?)", "h",
			    snapshot.items[j].state.hash);
		snapshot_clear(&snapshot);
	}
	execute(store,
	    "DELETE FROM contents WHERE hash NOT IN needed; DROP TABLE needed; PRAGMA incremental_vacuum");
	json_decref(ids);
}
