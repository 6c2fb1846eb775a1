/*
 * Compact JSON, byte for byte as jansson writes it. jansson makes a call for each character and
 * looks for cycles through sprintf(), which was most of what a large result cost.
 */
#ifndef LIB_JSON_WRITE_H
#define LIB_JSON_WRITE_H

#include <jansson.h>

#include "lib/buf.h"

/* `real_digits` 0 keeps a number exact. Malformed UTF-8 becomes U+FFFD. */
void json_write(struct buf *out, const json_t *value, int real_digits);

#endif
