/* The hub's database: the registry, tokens, grants and the audit log. */
#ifndef HUB_CORE_STORE_H
#define HUB_CORE_STORE_H

#include "lib/db/db.h"

struct db *store_open(const char *state_dir, struct error *err);
bool store_exists(const char *state_dir);

/* Fails, with the cause, if the disk is full or the database cannot be written. */
int store_check(struct db *db, const char *state_dir, struct error *err);

/* In each row, replaces a column of milliseconds by the time as text, or of JSON by its value. */
void store_decode_time(json_t *rows, const char *column);
void store_decode_bool(json_t *rows, const char *column);
void store_decode_json(json_t *rows, const char *column);

#endif
