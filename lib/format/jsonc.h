/*
 * JSON as editors save it: with comments, trailing commas, a BOM and CRLF. A text that holds no
 * value reads as an empty object. A duplicate key is refused. An error reads "NAME:LINE: cause".
 */
#ifndef LIB_FORMAT_JSONC_H
#define LIB_FORMAT_JSONC_H

#include "lib/buf.h"
#include "lib/format/json.h"

json_t *jsonc_parse(const char *name, const char *bytes, size_t length, struct error *err);

/*
 * Sets the member that `keys` (ended by NULL) lead to, making the objects on the way. Every byte
 * outside the old value is kept, and what is added follows the text's indentation and line ends.
 * On failure the text is unchanged.
 */
int jsonc_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err);

#endif
