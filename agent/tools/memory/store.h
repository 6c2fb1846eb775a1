/*
 * Memories, in one database that all of a user's agents share. A memory is {key, value, category,
 * tags, created_at, updated_at, scope}, and its `place` is a workspace's root or MEMORY_GLOBAL.
 */
#ifndef AGENT_TOOLS_MEMORY_STORE_H
#define AGENT_TOOLS_MEMORY_STORE_H

#include "lib/format/json.h"

#define MEMORY_GLOBAL ""

struct db;

/*
 * What a reader sees: one place, or a workspace in front of the global one. Both may be the same.
 */
struct memory_view {
	const char *front, *back;
};

struct db *memory_store_open(const char *state_dir, struct error *err);

/* An array of the one memory with that key, or an empty one. */
json_t *memory_store_get(
    struct db *db, struct memory_view view, const char *key, struct error *err);

/*
 * The newest first. `category` and `tag` may be NULL, and `limit` -1. Values are cut at
 * `max_value`.
 */
struct memory_filter {
	const char *category, *tag;
	json_int_t limit, max_value;
};
json_t *memory_store_list(
    struct db *db, struct memory_view view, const struct memory_filter *filter, struct error *err);

/* Returns 1 if it replaced a memory, which keeps its created_at; 0 if not; or -1. */
int memory_store_put(
    struct db *db, const char *place, const json_t *memory, bool overwrite, struct error *err);

/* Returns how many it removed, or -1. */
int memory_store_remove(struct db *db, const char *place, const char *key, struct error *err);

/* Whether the file has been imported, or -1. */
int memory_store_has_imported(struct db *db, const char *path, struct error *err);

/* Adds the memories to the global place unless that has been done. Keys that are there stay. */
int memory_store_import(struct db *db, const char *path, const json_t *memories, struct error *err);

/* Without blanks around them, empty ones, repeats, or what is no string. */
json_t *memory_tidy_tags(const json_t *tags);

#endif
