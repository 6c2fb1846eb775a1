/* Changes one thing in a TOML text, and keeps its other lines and its comments. */
#ifndef LIB_FORMAT_TOML_EDIT_H
#define LIB_FORMAT_TOML_EDIT_H

#include "lib/buf.h"
#include "lib/format/json.h"

/*
 * Sets what `keys` (ended by NULL) lead to. An object becomes a table at the end, in place of the
 * old one; another value needs its table to exist. Values are strings, booleans or arrays of them.
 * NULL takes it out, and so gives back every byte of a text that it had been added to. On failure
 * the text is unchanged.
 */
int toml_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err);

/* Changes the last of `keys`, one that needs quotes, to `to`, which must be unused. */
int toml_rename(
    const char *name, struct buf *text, const char *const *keys, const char *to, struct error *err);

#endif
