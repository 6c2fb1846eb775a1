#include "agent/tools/memory/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/tools/files/nofollow.h"
#include "lib/db/db.h"
#include "lib/format/encoding.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_MEMORIES 20000
#define MAX_BYTES MIB(16)

#define NOW "strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now')"
#define OTHER_COLUMNS \
	"category, tags, created_at, updated_at, iif(place = '', 'global', 'workspace') AS scope"
#define IS_VISIBLE \
	"(place = ?1 OR (place = ?2 AND key NOT IN (SELECT key FROM memories WHERE place = ?1)))"

/* A save replaces the row, so `id` orders those of one second. `value` is long, so it is last. */
static const char *const migrations[] = {
	"CREATE TABLE memories (id INTEGER PRIMARY KEY, place TEXT NOT NULL, key TEXT NOT NULL,"
	"  category TEXT NOT NULL, tags TEXT NOT NULL, created_at TEXT NOT NULL,"
	"  updated_at TEXT NOT NULL, bytes INTEGER NOT NULL, value TEXT NOT NULL, UNIQUE (place, key));"
	"CREATE INDEX memories_by_size ON memories (place, bytes);"
	"CREATE TABLE imports (path TEXT PRIMARY KEY)",
	NULL,
};

/* db_open() would wait for an agent that is creating the database, so they take turns at it. */
struct db *
memory_store_open(const char *state_dir, struct error *err)
{
	char *path = xasprintf("%s/memory.db", state_dir);
	int turn = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct db *db = NULL;

	if (turn != -1 && flock(turn, LOCK_EX | LOCK_NB) == -1 && errno == EWOULDBLOCK)
		error_set(err, MEMORY_LOCKED, "another agent is opening %s; try again", path);
	else
		db = db_open(path, migrations, err);
	if (db != NULL)
		db_run(db, err, "PRAGMA busy_timeout = 0", "");
	if (turn != -1)
		close(turn);
	free(path);
	return db;
}

static int
begin(struct db *db, struct error *err)
{
	return db_begin(db, err) == 0
	    ? 0
	    : error_set(err, MEMORY_LOCKED, "%s; no memory was changed", err->message);
}

static json_t *
with_tags_parsed(json_t *rows)
{
	size_t index;
	json_t *row;

	json_array_foreach(rows, index, row) {
		json_t *tags = json_loads(json_get_text(row, "tags"), 0, NULL);

		json_object_set_new(row, "tags", tags != NULL ? tags : json_array());
	}
	return rows;
}

json_t *
memory_store_get(struct db *db, struct memory_view view, const char *key, struct error *err)
{
	return with_tags_parsed(db_query(db, err,
	    "SELECT key, value, " OTHER_COLUMNS
	    " FROM memories WHERE place IN (?1, ?2) AND key = ?3"
	    " ORDER BY place = ?1 DESC LIMIT 1",
	    "sss", view.front, view.back, key));
}

json_t *
memory_store_list(
    struct db *db, struct memory_view view, const struct memory_filter *filter, struct error *err)
{
	return with_tags_parsed(db_query(db, err,
	    "SELECT key, substr(value, 1, ?6) AS value, " OTHER_COLUMNS " FROM memories"
	    " WHERE " IS_VISIBLE " AND (?3 IS NULL OR category = ?3) AND (?4 IS NULL OR"
	    "   EXISTS (SELECT 1 FROM json_each(memories.tags) AS tag WHERE tag.value = ?4))"
	    " ORDER BY julianday(updated_at) DESC, id DESC LIMIT ?5",
	    "ssssii", view.front, view.back, filter->category, filter->tag, (int64_t)filter->limit,
	    (int64_t)filter->max_value));
}

/* Times that the memory lacks are the present, or for created_at that of the one it replaces. */
static int
insert(struct db *db, const char *place, const json_t *memory, struct error *err)
{
	const char *key = json_get_text(memory, "key"), *value = json_get_text(memory, "value");
	const char *category = json_get_text(memory, "category");
	char *tags = json_format(json_object_get(memory, "tags"));
	int64_t bytes = (int64_t)(strlen(key) + strlen(value) + strlen(category) + strlen(tags));
	int status = db_run(db, err,
	    "INSERT OR REPLACE INTO memories"
	    " (place, key, category, tags, bytes, value, created_at, updated_at)"
	    " VALUES (?1, ?2, ?3, ?4, ?5, ?6, coalesce(?7,"
	    "   (SELECT created_at FROM memories WHERE place = ?1 AND key = ?2), " NOW "),"
	    "   coalesce(?8, ?7, " NOW "))",
	    "ssssisss", place, key, category, tags, bytes, value,
	    json_get_text(memory, "created_at"), json_get_text(memory, "updated_at"));

	free(tags);
	return status;
}

/* Whether a query, whose rows it frees, found anything; or -1. */
static int
found_any(json_t *rows_take)
{
	int found = rows_take == NULL ? -1 : json_array_size(rows_take) > 0;

	json_decref(rows_take);
	return found;
}

static int
exists(struct db *db, const char *place, const char *key, struct error *err)
{
	return found_any(db_query(
	    db, err, "SELECT 1 FROM memories WHERE place = ? AND key = ?", "ss", place, key));
}

static int
check_room(struct db *db, const char *place, struct error *err)
{
	int is_full = found_any(db_query(db, err,
	    "SELECT 1 FROM memories WHERE place = ? GROUP BY place HAVING count(*) > ? OR sum(bytes) > ?",
	    "sii", place, (int64_t)MAX_MEMORIES, (int64_t)MAX_BYTES));

	if (is_full == 1)
		return error_set(err, ERR_FAILED,
		    "this scope is full: it holds %d memories or %zu MiB; delete some first",
		    MAX_MEMORIES, MAX_BYTES >> 20);
	return is_full;
}

int
memory_store_put(
    struct db *db, struct memory_view view, const json_t *memory, bool overwrite, struct error *err)
{
	const char *key = json_get_text(memory, "key"), *place = view.front;

	if (begin(db, err) == -1)
		return -1;
	int existed = exists(db, place, key, err), status = existed;
	/* A new one would hide the global memory of that key, which amounts to overwriting. */
	if (status == 0 && !overwrite)
		status = exists(db, view.back, key, err);
	if (status == 1 && !overwrite)
		status = error_set(err, ERR_FAILED,
		    "the key \"%s\" already exists; choose another, or set overwrite to true", key);
	if (status != -1)
		status = insert(db, place, memory, err);
	if (status != -1)
		status = check_room(db, place, err);
	return db_end(db, status, err) == -1 ? -1 : existed;
}

int
memory_store_remove(struct db *db, const char *place, const char *key, struct error *err)
{
	if (begin(db, err) == -1)
		return -1;
	return db_end(db,
	    db_run(db, err, "DELETE FROM memories WHERE place = ? AND key = ?", "ss", place, key),
	    err);
}

/* The mark and the memories are one transaction, so of two agents only the first imports. */
static int
insert_imported(struct db *db, const char *path, const json_t *memories, struct error *err)
{
	if (begin(db, err) == -1)
		return -1;
	int status = db_run(db, err, "INSERT OR IGNORE INTO imports VALUES (?)", "s", path);
	size_t count = status == 1 ? json_array_size(memories) : 0;
	for (size_t i = 0; i < count && status != -1; i++) {
		const json_t *memory = json_array_get(memories, i);

		status = exists(db, MEMORY_GLOBAL, json_get_text(memory, "key"), err);
		if (status == 0)
			status = insert(db, MEMORY_GLOBAL, memory, err);
	}
	return db_end(db, status, err);
}

json_t *
memory_tidy_tags(const json_t *tags)
{
	json_t *tidy = json_array(), *seen = json_object(), *item;
	size_t index;

	json_array_foreach(tags, index, item) {
		char *tag = text_trimmed(json_is_string(item) ? json_string_value(item) : "");

		if (*tag != '\0' && json_object_get(seen, tag) == NULL) {
			json_object_set_new(seen, tag, json_true());
			json_array_append_new(tidy, json_text(tag));
		}
		free(tag);
	}
	json_decref(seen);
	return tidy;
}

/* A file edited by hand may have a bare string for an entry, or a value that is no string. */
static json_t *
to_memory(const char *key, json_t *entry, struct error *err)
{
	json_t *value = json_is_object(entry) ? json_object_get(entry, "value") : entry;
	const char *category = json_get_text(entry, "category");

	if (value == NULL || (!json_is_object(entry) && !json_is_string(entry))) {
		error_set(err, ERR_FAILED, "the entry \"%.200s\" has no \"value\"", key);
		return NULL;
	}
	bool is_text =
	    json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
	char *text = is_text ? xstrdup(json_string_value(value)) : json_format(value);
	json_t *memory =
	    json_build("{s:o, s:o, s:o, s:o, s:o, s:o}", "key", json_text(key), "value",
		json_text(text), "category", json_text(category != NULL ? category : "general"),
		"tags", memory_tidy_tags(json_object_get(entry, "tags")), "created_at",
		json_text(json_get_text(entry, "created_at")), "updated_at",
		json_text(json_get_text(entry, "updated_at")));
	free(text);
	return memory;
}

static int
import_text(struct db *db, const char *path, const struct buf *text, struct error *err)
{
	json_t *file = json_parse(buf_text(text), text->length, err), *memories = json_array(),
	       *entry;
	int status = file != NULL ? 0 : -1;
	const char *key;

	if (file != NULL && !json_is_object(file))
		status = error_set(
		    err, ERR_FAILED, "it holds %s, not an object", json_type_phrase(file));
	json_object_foreach(file, key, entry)
		if (status == 0)
			status = json_array_append_new(memories, to_memory(key, entry, err));
	if (status == 0)
		status = insert_imported(db, path, memories, err);
	json_decref(memories);
	json_decref(file);
	return status;
}

static int
import_file(struct db *db, const char *path, struct error *err)
{
	struct buf bytes = { 0 }, text = { 0 };
	int status = nofollow_read(path, &bytes, err);

	if (status == 0)
		status = encoding_decode(encoding_of_unicode(&bytes), &bytes, &text, err);
	if (status == 0 && !text_is_blank(buf_text(&text)))
		status = import_text(db, path, &text, err);
	buf_free(&bytes);
	buf_free(&text);
	return status == -1 && err->code != ERR_NOT_FOUND ? -1 : 0;
}

int
memory_store_import(struct db *db, const char *path, struct error *err)
{
	char *real = path_resolve(path);
	int status = real != NULL
	    ? found_any(db_query(db, err, "SELECT 1 FROM imports WHERE path = ?", "s", real))
	    : error_set(err, ERR_FAILED, "its links go round in a circle");

	if (status == 0)
		status = import_file(db, real, err);
	free(real);
	if (status != -1)
		return 0;
	if (err->code == MEMORY_LOCKED)
		return -1;
	return error_set(err, ERR_FAILED,
	    "the older memories in %s cannot be imported: %s. The file is untouched; fix it or move it away",
	    path, err->message);
}
