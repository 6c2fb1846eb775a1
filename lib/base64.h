/* Base64 with the standard alphabet. */
#ifndef LIB_BASE64_H
#define LIB_BASE64_H

#include <stdbool.h>

#include "lib/buf.h"

/* A padded string, which the caller frees. */
char *base64_encode(const void *bytes, size_t length) NEVER_NULL;

/*
 * Appends the bytes. Padding is optional and white space is skipped. If the text is not base64,
 * it returns false and leaves `out` as it was.
 */
bool base64_decode(struct buf *out, const char *text, size_t length);

#endif
