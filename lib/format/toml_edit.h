/* Changes one thing in a TOML text, and keeps its other lines and its comments. */
#ifndef LIB_FORMAT_TOML_EDIT_H
#define LIB_FORMAT_TOML_EDIT_H

#include "lib/buf.h"
#include "lib/format/json.h"

/*
 * Sets what `keys` (ended by NULL) lead to. An object becomes a table in place of the old one;
 * another value needs its table to exist. Keys must be bare ones, and values strings or arrays of
 * them. On failure the text is unchanged.
 */
int toml_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err);

#endif
