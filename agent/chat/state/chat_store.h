/* One workspace's chats in SQLite: a row for each, and its list of events. */
#ifndef AGENT_CHAT_STATE_CHAT_STORE_H
#define AGENT_CHAT_STATE_CHAT_STORE_H

#include <stdint.h>

#include "lib/db/db.h"

struct chat_record {
	char *id, *owner, *title;
	char *thread;  /* names the conversation of an OpenAI client, or is NULL */
	json_t *state; /* the settings, and `open`: the ids of the messages not yet answered */
	bool listed;
	int64_t updated_ms;
	int64_t cursor; /* the last event's seq */
};

/* The file is keyed by the workspace's root, so that chats outlive a change of its name. */
struct db *chat_store_open(const char *state_dir, const char *root, struct error *err);

/* A missing chat is ERR_NOT_FOUND. On success, clear the record with chat_record_clear(). */
int chat_store_load(struct db *db, const char *id, struct chat_record *record, struct error *err);
int chat_store_save(struct db *db, const struct chat_record *record, struct error *err);
int chat_store_delete(struct db *db, const char *id, struct error *err);
void chat_record_clear(struct chat_record *record);

/* [{id, title, owner, updated_at}], newest first. `owner` and `thread` filter unless NULL. */
json_t *chat_store_list(struct db *db, const char *owner, const char *thread, struct error *err);

/* Stores an event, which has its `seq` and `type`. An answer takes the place of its deltas. */
int chat_store_append(struct db *db, const char *id, const json_t *event, struct error *err);

/*
 * An attached image is stored apart, so that a chat loads without reading them all: its event
 * comes back without the `url`. This gives that as a new string, or NULL.
 */
json_t *chat_store_image(struct db *db, const char *id, int64_t seq, size_t position);

/* The next events after `after`, all or of one type, up to about a megabyte; empty at the end. */
json_t *chat_store_page(
    struct db *db, const char *id, int64_t after, const char *type, struct error *err);

/* The latest event of a type; NULL if there is none, or it cannot be read. */
json_t *chat_store_last(struct db *db, const char *id, const char *type);

#endif
