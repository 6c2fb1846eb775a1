/* Changes one thing in a JSONC text, and keeps its layout and its comments. */
#ifndef LIB_FORMAT_JSONC_EDIT_H
#define LIB_FORMAT_JSONC_EDIT_H

#include "lib/format/jsonc.h"

/*
 * Sets the member that `keys` (ended by NULL) lead to, making the objects on the way. Every byte
 * outside the old value is kept, and what is added follows the text's indentation and line ends.
 * On failure the text is unchanged.
 */
int jsonc_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err);

#endif
