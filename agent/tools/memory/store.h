/*
 * Memories, in one database that all of a user's agents share. A memory is {key, value, category,
 * tags, created_at, updated_at, scope}, and its `place` is a workspace's root or MEMORY_GLOBAL.
 *
 * Nothing here waits for another agent, which may have been stopped. While one is in the way, a
 * function changes nothing and fails with MEMORY_LOCKED.
 */
#ifndef AGENT_TOOLS_MEMORY_STORE_H
#define AGENT_TOOLS_MEMORY_STORE_H

#include "lib/format/json.h"

#define MEMORY_GLOBAL ""
#define MEMORY_LOCKED ERR_TIMEOUT

struct db;

/* What a reader sees: a workspace in front of the global place, or one place as both. */
struct memory_view {
	const char *front, *back;
};

struct db *memory_store_open(const char *state_dir, struct error *err);

/* An array of the one memory with that key, or an empty one. */
json_t *memory_store_get(
    struct db *db, struct memory_view view, const char *key, struct error *err);

/* Newest first. `category` and `tag` may be NULL, and `limit` -1. `max_value` cuts the values. */
struct memory_filter {
	const char *category, *tag;
	json_int_t limit, max_value;
};
json_t *memory_store_list(
    struct db *db, struct memory_view view, const struct memory_filter *filter, struct error *err);

/* Saves in front. Returns 1 if it replaced a memory, which keeps its created_at; else 0 or -1. */
int memory_store_put(struct db *db, struct memory_view view, const json_t *memory, bool overwrite,
    struct error *err);

int memory_store_remove(struct db *db, const char *place, const char *key, struct error *err);

/*
 * Adds all or nothing of lmstudio-agent-mcp's memory.json to the global place, once; keys that are
 * there stay. A file that is missing, empty or broken is tried again; a broken one is an error.
 */
int memory_store_import(struct db *db, const char *path, struct error *err);

/* Without blanks around them, empty ones, repeats, or what is no string. */
json_t *memory_tidy_tags(const json_t *tags);

#endif
