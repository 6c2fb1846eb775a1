#include "agent/chat/state/chat_store.h"

#include <string.h>

#include "lib/os/file.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/retention.h"

#define PAGE_BYTES MIB(1)
#define UNLISTED_KEEP_MS RETENTION_DAY_MS

static const char *const migrations[] = {
	"CREATE TABLE chats (id TEXT PRIMARY KEY, owner TEXT NOT NULL, title TEXT NOT NULL,"
	"  thread TEXT, state TEXT NOT NULL, listed INTEGER NOT NULL, updated_at INTEGER NOT NULL);"
	"CREATE TABLE events (chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,"
	"  seq INTEGER NOT NULL, type TEXT NOT NULL, bytes INTEGER NOT NULL, body TEXT NOT NULL,"
	"  PRIMARY KEY (chat, seq));"
	"CREATE INDEX events_by_type ON events (chat, type, seq)",
	"CREATE TABLE images (chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,"
	"  seq INTEGER NOT NULL, position INTEGER NOT NULL, url TEXT NOT NULL,"
	"  PRIMARY KEY (chat, seq, position));"
	"CREATE TABLE known_files (chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,"
	"  task TEXT NOT NULL, path TEXT NOT NULL, version TEXT NOT NULL, is_whole INTEGER NOT NULL,"
	"  is_current INTEGER NOT NULL, PRIMARY KEY (chat, path, task, version))",
	NULL,
};

struct db *
chat_store_open(const char *state_dir, const char *root, struct error *err)
{
	char *folder = xasprintf("%s/chats", state_dir);
	char *path = xasprintf("%s/%.32s.db", folder, secret_digest(root).text);
	struct db *db = NULL;
	struct error ignored;

	if (file_make_folders(folder, 0700, err) == 0)
		db = db_open(path, migrations, err);
	if (db != NULL)
		db_run(db, &ignored, "PRAGMA secure_delete = ON", "");
	/* Chats that only ever held a command such as /help. */
	if (db != NULL)
		db_run(db, &ignored, "DELETE FROM chats WHERE NOT listed AND updated_at < ?", "i",
		    retention_cutoff_ms(state_dir, UNLISTED_KEEP_MS));
	free(path);
	free(folder);
	return db;
}

static json_t *
parse_column(const json_t *row, const char *column, struct error *err)
{
	const char *text = json_get_or_empty(row, column);
	json_t *value = json_parse_lenient(text, strlen(text));

	if (json_is_object(value))
		return value;
	json_decref(value);
	error_set(err, ERR_CONFLICT, "this chat's stored history is damaged; begin a new chat");
	return NULL;
}

int
chat_store_load(struct db *db, const char *id, struct chat_record *record, struct error *err)
{
	json_t *rows = db_query(db, err,
	    "SELECT *, (SELECT max(seq) FROM events WHERE chat = ?1) AS cursor FROM chats WHERE id = ?1",
	    "s", id);
	const json_t *row = json_array_get(rows, 0);
	json_t *state = row != NULL ? parse_column(row, "state", err) : NULL;

	if (rows != NULL && row == NULL)
		error_set(err, ERR_NOT_FOUND, "there is no such chat");
	if (state != NULL)
		*record = (struct chat_record){
			.id = xstrdup(id),
			.owner = xstrdup(json_get_or_empty(row, "owner")),
			.title = xstrdup(json_get_or_empty(row, "title")),
			.thread = xstrdup_or_null(json_get_text(row, "thread")),
			.state = state,
			.listed = json_get_integer(row, "listed", 0) != 0,
			.updated_ms = json_get_integer(row, "updated_at", 0),
			.cursor = json_get_integer(row, "cursor", 0),
		};
	json_decref(rows);
	return state != NULL ? 0 : -1;
}

int
chat_store_save(struct db *db, const struct chat_record *record, struct error *err)
{
	char *state = json_format(record->state);
	int status = db_run(db, err,
	    "INSERT INTO chats VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE"
	    " SET title = ?3, thread = ?4, state = ?5, listed = ?6, updated_at = ?7",
	    "sssssii", record->id, record->owner, record->title, record->thread, state,
	    (int64_t)record->listed, record->updated_ms);

	free(state);
	return status == -1 ? -1 : 0;
}

/* Deleting overwrites the rows, but the write-ahead log has older copies of their pages. */
int
chat_store_delete(struct db *db, const char *id, struct error *err)
{
	if (db_run(db, err, "DELETE FROM chats WHERE id = ?", "s", id) == -1)
		return -1;

	json_t *rows = db_query(db, err, "PRAGMA wal_checkpoint(TRUNCATE)", "");
	int status = rows != NULL ? 0 : -1;

	if (json_get_integer(json_array_get(rows, 0), "busy", 0) != 0)
		status = error_set(err, ERR_BUSY,
		    "the chat is deleted, but another program has its database open, so its text stays in that file's log; close that program and restart the agent");
	json_decref(rows);
	return status;
}

void
chat_record_clear(struct chat_record *record)
{
	free(record->id);
	free(record->owner);
	free(record->title);
	free(record->thread);
	json_decref(record->state);
}

json_t *
chat_store_list(struct db *db, const char *owner, const char *thread, struct error *err)
{
	return db_query(db, err,
	    "SELECT id, title, owner, updated_at FROM chats"
	    " WHERE listed AND (?1 IS NULL OR owner = ?1) AND (?2 IS NULL OR thread = ?2)"
	    " ORDER BY updated_at DESC, rowid DESC LIMIT 1000",
	    "ss", owner, thread);
}

/* Takes each image's `url` out of the list and stores it. Adds their sizes to `bytes`. */
static int
move_images(struct db *db, const char *id, int64_t seq, json_t *attachments, size_t *bytes,
    struct error *err)
{
	for (size_t i = 0; i < json_array_size(attachments); i++) {
		json_t *attachment = json_array_get(attachments, i);
		const char *url = json_get_text(attachment, "url");

		if (url == NULL || !text_equal(json_get_text(attachment, "type"), "image"))
			continue;
		if (db_run(db, err, "INSERT INTO images VALUES (?, ?, ?, ?)", "siis", id, seq,
			(int64_t)i, url) == -1)
			return -1;
		*bytes += strlen(url);
		attachment = json_copy(attachment);
		json_object_del(attachment, "url");
		json_array_set_new(attachments, i, attachment);
	}
	return 0;
}

static int
insert_event(struct db *db, const char *id, const json_t *event, struct error *err)
{
	int64_t seq = json_get_integer(event, "seq", 0);
	json_t *stored = json_copy((json_t *)event),
	       *attachments = json_copy(json_object_get(event, "attachments"));
	size_t bytes = 0;

	if (attachments != NULL)
		json_object_set_new(stored, "attachments", attachments);

	int status = move_images(db, id, seq, attachments, &bytes, err);
	if (status != -1) {
		char *body = json_format(stored);

		status = db_run(db, err, "INSERT INTO events VALUES (?, ?, ?, ?, ?)", "sisis", id,
		    seq, json_get_text(event, "type"), (int64_t)(bytes + strlen(body)), body);
		free(body);
	}
	json_decref(stored);
	return status;
}

json_t *
chat_store_image(struct db *db, const char *id, int64_t seq, size_t position)
{
	struct error err;
	json_t *rows =
	    db_query(db, &err, "SELECT url FROM images WHERE chat = ? AND seq = ? AND position = ?",
		"sii", id, seq, (int64_t)position);
	json_t *url = json_incref(json_object_get(json_array_get(rows, 0), "url"));

	json_decref(rows);
	return url;
}

int
chat_store_append(struct db *db, const char *id, const json_t *event, struct error *err)
{
	if (db_begin(db, err) == -1)
		return -1;

	int status = insert_event(db, id, event, err);

	if (status != -1 && text_equal(json_get_text(event, "type"), "assistant"))
		status = db_run(
		    db, err, "DELETE FROM events WHERE chat = ? AND type = 'delta'", "s", id);
	return db_end(db, status, err);
}

/* Where a page ends. Sizes are read first, as a few events with images can be very large. */
static int64_t
find_page_end(struct db *db, const char *id, int64_t after, const char *type, struct error *err)
{
	json_t *rows = db_query(db, err,
	    "SELECT seq, bytes FROM events WHERE chat = ?1 AND seq > ?2 AND (?3 IS NULL OR type = ?3)"
	    " ORDER BY seq LIMIT 500",
	    "sis", id, after, type);
	int64_t end = rows != NULL ? after : -1;
	size_t bytes = 0;

	for (size_t i = 0; i < json_array_size(rows) && bytes < PAGE_BYTES; i++) {
		bytes += (size_t)json_get_integer(json_array_get(rows, i), "bytes", 0);
		end = json_get_integer(json_array_get(rows, i), "seq", 0);
	}
	json_decref(rows);
	return end;
}

json_t *
chat_store_page(struct db *db, const char *id, int64_t after, const char *type, struct error *err)
{
	int64_t end = find_page_end(db, id, after, type, err);

	if (end == -1 || end == after)
		return end == -1 ? NULL : json_array();

	json_t *rows = db_query(db, err,
	    "SELECT body FROM events WHERE chat = ?1 AND seq > ?2 AND seq <= ?3"
	    " AND (?4 IS NULL OR type = ?4) ORDER BY seq",
	    "siis", id, after, end, type);

	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *event = parse_column(json_array_get(rows, i), "body", err);

		if (event == NULL) {
			json_decref(rows);
			return NULL;
		}
		json_array_set_new(rows, i, event);
	}
	return rows;
}

json_t *
chat_store_last(struct db *db, const char *id, const char *type)
{
	struct error err;
	json_t *rows = db_query(db, &err,
	    "SELECT body FROM events WHERE chat = ? AND type = ? ORDER BY seq DESC LIMIT 1", "ss",
	    id, type);
	json_t *event = parse_column(json_array_get(rows, 0), "body", &err);

	json_decref(rows);
	return event;
}
