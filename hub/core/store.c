#include "hub/core/store.h"

#include <unistd.h>

#include "lib/clock.h"
#include "protocol/state_dir.h"

#define STORE_FILE "hub.db"

/* A released step never changes: add another. Times are milliseconds since 1970. */
static const char *const migrations[] = {
	("CREATE TABLE workspaces ("
	 "  name TEXT PRIMARY KEY, url TEXT NOT NULL, secret TEXT, root TEXT, home TEXT,"
	 "  owner TEXT NOT NULL, is_local INTEGER NOT NULL, checks_facts INTEGER NOT NULL,"
	 "  registered_at INTEGER NOT NULL, stale_since INTEGER, status TEXT);"
	 "CREATE TABLE tokens ("
	 "  name TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, workspace TEXT, backend TEXT,"
	 "  agent INTEGER NOT NULL, created_at INTEGER NOT NULL);"
	 "CREATE TABLE console_keys ("
	 "  digest TEXT PRIMARY KEY, kind TEXT NOT NULL, expires_at INTEGER NOT NULL);"
	 "CREATE TABLE grants ("
	 "  id INTEGER PRIMARY KEY AUTOINCREMENT, caller TEXT NOT NULL, root TEXT NOT NULL,"
	 "  kind TEXT NOT NULL, covers TEXT NOT NULL, command TEXT NOT NULL,"
	 "  created_at INTEGER NOT NULL, UNIQUE (caller, root, kind, covers));"
	 "CREATE TABLE audit ("
	 "  id INTEGER PRIMARY KEY, time INTEGER NOT NULL, caller TEXT NOT NULL, workspace TEXT,"
	 "  tool TEXT NOT NULL, command TEXT, arguments TEXT NOT NULL, context TEXT NOT NULL,"
	 "  verdict TEXT NOT NULL, rule INTEGER, reason TEXT NOT NULL, answer TEXT, answered_by TEXT,"
	 "  outcome TEXT NOT NULL, error TEXT, duration_ms INTEGER);"
	 "CREATE INDEX audit_by_workspace ON audit (workspace);"
	 "CREATE INDEX audit_stopped ON audit (verdict) WHERE verdict != 'allow';"
	 "CREATE INDEX audit_open ON audit (id) WHERE outcome IN ('pending', 'running')"),
	("CREATE TABLE names ("
	 "  name TEXT PRIMARY KEY, root TEXT NOT NULL, machine TEXT NOT NULL, derived INTEGER NOT NULL);"
	 "CREATE INDEX names_by_root ON names (root);"
	 "INSERT INTO names SELECT name, root, iif(is_local, '', owner), 0 FROM workspaces WHERE root IS NOT NULL;"
	 "CREATE TABLE backend_sessions ("
	 "  digest TEXT PRIMARY KEY, caller TEXT NOT NULL, serial TEXT NOT NULL);"
	 "UPDATE audit SET outcome = 'not_sent', error = 'the hub ended during the call'"
	 "  WHERE outcome IN ('pending', 'running') AND outcome = 'pending';"
	 "ALTER TABLE tokens ADD COLUMN serial TEXT;"
	 "ALTER TABLE grants ADD COLUMN description TEXT;"),
	("ALTER TABLE audit ADD COLUMN contained INTEGER NOT NULL DEFAULT 0;"
	 "ALTER TABLE grants ADD COLUMN contained INTEGER NOT NULL DEFAULT 0;"),
	/* The table is made anew, since a timed grant may stand beside one that has no end. */
	("CREATE TABLE new_grants ("
	 "  id INTEGER PRIMARY KEY AUTOINCREMENT, caller TEXT NOT NULL, root TEXT NOT NULL,"
	 "  kind TEXT NOT NULL, covers TEXT NOT NULL, command TEXT NOT NULL,"
	 "  created_at INTEGER NOT NULL, description TEXT, contained INTEGER NOT NULL DEFAULT 0,"
	 "  shared INTEGER NOT NULL DEFAULT 0, repository TEXT, expires_at INTEGER,"
	 "  steady_expires_at INTEGER);"
	 "INSERT INTO sqlite_sequence SELECT 'new_grants', seq FROM sqlite_sequence WHERE name = 'grants';"
	 "INSERT INTO new_grants SELECT *, kind = 'secrets' AND caller = 'local', NULL, NULL, NULL FROM grants;"
	 "DROP TABLE grants;"
	 "ALTER TABLE new_grants RENAME TO grants;"
	 "CREATE INDEX grants_by_root ON grants (root, kind, covers);"
	 "CREATE INDEX grants_by_repository ON grants (repository, kind, covers);"
	 "ALTER TABLE workspaces ADD COLUMN repository TEXT;"
	 "CREATE TABLE subfolders (root TEXT PRIMARY KEY, git_directory TEXT NOT NULL);"
	 "ALTER TABLE audit ADD COLUMN answer_reason TEXT;"),
	("ALTER TABLE audit ADD COLUMN client TEXT;"
	 "ALTER TABLE audit ADD COLUMN session TEXT;"
	 "ALTER TABLE audit ADD COLUMN exit_code INTEGER;"),
	NULL,
};

struct db *
store_open(const char *state_dir, struct error *err)
{
	char *path = xasprintf("%s/" STORE_FILE, state_dir);
	struct db *db = db_open(path, migrations, err);

	free(path);
	if (db == NULL)
		return NULL;
	db_checkpoint_on_thread(db);
	db_refuse_when_locked(db);
	return db;
}

bool
store_exists(const char *state_dir)
{
	char *path = xasprintf("%s/" STORE_FILE, state_dir);
	bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

int
store_check(struct db *db, const char *state_dir, struct error *err)
{
	return state_check_room(state_dir, err) == -1 ? -1 : db_try_write(db, err);
}

void
store_decode_time(json_t *rows, const char *column)
{
	size_t index;
	json_t *row;

	json_array_foreach(rows, index, row)
		if (!json_is_null(json_object_get(row, column)))
			json_object_set_new(row, column,
			    json_string(clock_format(json_get_integer(row, column, 0)).text));
}

void
store_decode_bool(json_t *rows, const char *column)
{
	size_t index;
	json_t *row;

	json_array_foreach(rows, index, row)
		json_object_set_new(row, column, json_boolean(json_get_integer(row, column, 0)));
}

void
store_decode_json(json_t *rows, const char *column)
{
	struct error ignored;
	size_t index;
	json_t *row;

	json_array_foreach(rows, index, row) {
		const json_t *text = json_object_get(row, column);
		json_t *value =
		    json_parse(json_string_value(text), json_string_length(text), &ignored);
		json_object_set_new(row, column, value != NULL ? value : json_null());
	}
}
