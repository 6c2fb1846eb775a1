/* Changes one thing in a JSONC text, and keeps its layout and its comments. */
#ifndef LIB_FORMAT_JSONC_EDIT_H
#define LIB_FORMAT_JSONC_EDIT_H

#include "lib/format/jsonc.h"

/* `keys` end with NULL. In an array, a key is an element's number, or this for a new last one. */
#define JSONC_END "-"

/*
 * Sets the member that `keys` lead to, making the objects and the arrays on the way. Every byte
 * outside the old value is kept, and what is added follows the text's indentation and line ends.
 * On failure the text is unchanged.
 */
int jsonc_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err);

/*
 * Takes that member out, if it is there. After jsonc_set() has added it, this gives back every
 * byte, except that a {} or [] which it opened up keeps its new line end.
 */
void jsonc_remove(struct buf *text, const char *const *keys);

struct jsonc_span {
	size_t start, end;
	bool is_empty; /* an object or an array with nothing but comments in it */
};

/* Where that value stands in the text. False if it is not there, or the text does not parse. */
bool jsonc_find(const struct buf *text, const char *const *keys, struct jsonc_span *span);

#endif
