#include "agent/undo/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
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

#define NEXT_MOMENT "(SELECT coalesce(max(max(began, ended)), 0) + 1 FROM turns)"
#define DROP_UNUSED_SNAPSHOTS                                                \
	"DELETE FROM snapshots WHERE id NOT IN (SELECT snapshot FROM latest" \
	"  UNION SELECT old FROM turns UNION SELECT new FROM turns)"

struct vault {
	char *path;
	sqlite3 *db;
	sqlite3_stmt *statement; /* the last one, which is often wanted again */
	const char *sql;
	bool failed;
	struct error err;
};

void
vault_fail(struct vault *vault, const struct error *err)
{
	if (!vault->failed)
		vault->err = *err;
	vault->failed = true;
}

bool
vault_has_failed(const struct vault *vault)
{
	return vault->failed;
}

static void
fail_because(struct vault *vault, const char *cause)
{
	struct error err;

	error_set(&err, ERR_FAILED, "%s: %s; %s", vault->path, cause,
	    sqlite3_errcode(vault->db) == SQLITE_FULL ? "free some disk space"
						      : "remove that file to start afresh");
	vault_fail(vault, &err);
}

static void
execute(struct vault *vault, const char *script)
{
	sqlite3_reset(vault->statement);
	if (!vault->failed && sqlite3_exec(vault->db, script, NULL, NULL, NULL) != SQLITE_OK)
		fail_because(vault, sqlite3_errmsg(vault->db));
}

static bool
next_row(struct vault *vault)
{
	int code = vault->failed ? SQLITE_DONE : sqlite3_step(vault->statement);

	if (code != SQLITE_ROW && code != SQLITE_DONE)
		fail_because(vault, sqlite3_errmsg(vault->db));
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
run(struct vault *vault, const char *sql, const char *types, ...)
{
	va_list args;

	if (vault->failed)
		return false;
	sqlite3_reset(vault->statement);
	if (vault->sql != sql) {
		sqlite3_finalize(vault->statement);
		vault->sql = sql;
		if (sqlite3_prepare_v2(vault->db, sql, -1, &vault->statement, NULL) != SQLITE_OK) {
			fail_because(vault, sqlite3_errmsg(vault->db));
			return false;
		}
	}
	va_start(args, types);
	for (int i = 0; types[i] != '\0'; i++)
		bind(vault->statement, i + 1, types[i], &args);
	va_end(args);
	return next_row(vault);
}

static int64_t
number(struct vault *vault, const char *sql)
{
	return run(vault, sql, "") ? sqlite3_column_int64(vault->statement, 0) : 0;
}

/* Nothing else would ever remove the copies of a workspace that is gone. */
static void
remove_unused_vaults(const char *folder)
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
vault_path(const char *state_dir, const char *root)
{
	return xasprintf("%s/undo/%.32s.db", state_dir, secret_digest(root).text);
}

struct vault *
vault_open(const char *state_dir, const char *root)
{
	struct vault *vault = xcalloc(1, sizeof(*vault));
	char *folder = xasprintf("%s/undo", state_dir);

	vault->path = vault_path(state_dir, root);
	vault->failed = file_make_folders(folder, 0700, &vault->err) == -1;
	remove_unused_vaults(folder);
	free(folder);
	if (sqlite3_open(vault->path, &vault->db) != SQLITE_OK)
		fail_because(vault, sqlite3_errmsg(vault->db));
	else
		sqlite3_busy_timeout(vault->db, BUSY_TIMEOUT_MS);
	if (number(vault, "PRAGMA page_count") == 0)
		execute(vault, "PRAGMA auto_vacuum = INCREMENTAL");
	execute(vault, settings);

	int64_t version = number(vault, "PRAGMA user_version");
	if (version == 0)
		execute(vault, schema);
	else if (version != FORMAT_VERSION)
		fail_because(vault, "it was written by a newer version");
	return vault;
}

int
vault_close(struct vault *vault, struct error *err)
{
	execute(vault, DROP_UNUSED_SNAPSHOTS "; COMMIT");

	int status = vault->failed ? -1 : 0;
	if (vault->failed)
		*err = vault->err;
	sqlite3_finalize(vault->statement);
	sqlite3_close(vault->db);
	free(vault->path);
	free(vault);
	return status;
}

void
vault_put_contents(struct vault *vault, const uint8_t *hash, const struct buf *contents)
{
	run(vault, "INSERT OR IGNORE INTO contents VALUES (?, ?, ?)", "hib", hash,
	    (int64_t)contents->length, contents);
}

void
vault_get_contents(struct vault *vault, const uint8_t *hash, struct buf *contents)
{
	buf_truncate(contents, 0);
	if (!run(vault, "SELECT bytes FROM contents WHERE hash = ?", "h", hash)) {
		fail_because(vault, "a file's copy is missing");
		return;
	}
	const void *bytes = sqlite3_column_blob(vault->statement, 0);
	if (bytes != NULL)
		buf_append(contents, bytes, (size_t)sqlite3_column_bytes(vault->statement, 0));
}

int64_t
vault_put_snapshot(struct vault *vault, const struct snapshot *snapshot)
{
	struct buf bytes = { 0 };

	if (snapshot->count == 0)
		return 0;
	snapshot_encode(snapshot, &bytes);
	run(vault, "INSERT INTO snapshots (bytes) VALUES (?)", "b", &bytes);
	buf_free(&bytes);
	return vault->failed ? 0 : sqlite3_last_insert_rowid(vault->db);
}

void
vault_get_snapshot(struct vault *vault, int64_t id, struct snapshot *snapshot)
{
	if (id == 0)
		return;
	if (!run(vault, "SELECT bytes FROM snapshots WHERE id = ?", "i", id)) {
		fail_because(vault, "a snapshot is missing");
		return;
	}
	const char *bytes = sqlite3_column_blob(vault->statement, 0);
	if (snapshot_decode(snapshot, bytes, (size_t)sqlite3_column_bytes(vault->statement, 0)) ==
	    -1)
		fail_because(vault, "a snapshot is damaged");
}

int64_t
vault_latest(struct vault *vault)
{
	return number(vault, "SELECT snapshot FROM latest");
}

void
vault_set_latest(struct vault *vault, int64_t id)
{
	run(vault, "UPDATE latest SET snapshot = ?", "i", id);
}

json_t *
vault_turns(struct vault *vault)
{
	static const char *const keys[] = { "id", "chat", "began", "ended", "before", "after",
		"notes" };
	json_t *turns = json_array();

	for (bool more = run(vault, "SELECT * FROM turns ORDER BY began", ""); more;
	     more = next_row(vault)) {
		json_t *turn = json_object();

		for (int i = 0; i < (int)COUNT_OF(keys); i++)
			json_object_set_new(turn, keys[i],
			    sqlite3_column_type(vault->statement, i) == SQLITE_INTEGER
				? json_integer(sqlite3_column_int64(vault->statement, i))
				: json_text(
				      (const char *)sqlite3_column_text(vault->statement, i)));
		json_array_append_new(turns, turn);
	}
	return turns;
}

void
vault_begin_turn(struct vault *vault, const char *chat, int64_t before)
{
	run(vault, "INSERT INTO turns VALUES (NULL, ?, " NEXT_MOMENT ", 0, ?, 0, '')", "si", chat,
	    before);
}

void
vault_end_turn(struct vault *vault, int64_t id, int64_t before, int64_t after, const json_t *notes)
{
	char *text = json_format(notes);

	run(vault,
	    "UPDATE turns SET ended = " NEXT_MOMENT ", old = ?, new = ?, notes = ? WHERE id = ?",
	    "iisi", before, after, text, id);
	free(text);
}

void
vault_drop_turn(struct vault *vault, int64_t id)
{
	run(vault, "DELETE FROM turns WHERE id = ?", "i", id);
}

void
vault_disown_turn(struct vault *vault, int64_t id)
{
	run(vault, "UPDATE turns SET chat = '', old = 0 WHERE id = ?", "i", id);
}

uint64_t
vault_bytes(struct vault *vault)
{
	execute(vault, DROP_UNUSED_SNAPSHOTS);
	return (uint64_t)number(vault,
	    "SELECT (SELECT total(size) FROM contents) + total(length(bytes)) FROM snapshots");
}

void
vault_sweep(struct vault *vault)
{
	json_t *ids = json_array();

	execute(vault,
	    DROP_UNUSED_SNAPSHOTS
	    "; CREATE TEMP TABLE needed (hash BLOB PRIMARY KEY) WITHOUT ROWID");
	for (bool more = run(vault, "SELECT snapshot FROM latest UNION SELECT old FROM turns", "");
	     more; more = next_row(vault))
		json_array_append_new(ids, json_integer(sqlite3_column_int64(vault->statement, 0)));
	for (size_t i = 0; i < json_array_size(ids); i++) {
		struct snapshot snapshot = { 0 };

		vault_get_snapshot(vault, json_integer_value(json_array_get(ids, i)), &snapshot);
		for (size_t j = 0; j < snapshot.count; j++)
			run(vault, "INSERT OR IGNORE INTO needed VALUES (?)", "h",
			    snapshot.items[j].state.hash);
		snapshot_clear(&snapshot);
	}
	execute(vault,
	    "DELETE FROM contents WHERE hash NOT IN needed; DROP TABLE needed; PRAGMA incremental_vacuum");
	json_decref(ids);
}
