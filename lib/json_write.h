/*
 * Compact JSON, as jansson writes it but for needless digits. jansson makes a call for each
 * character and looks for cycles through sprintf(), which was most of what a large result cost.
 */
#ifndef LIB_JSON_WRITE_H
#define LIB_JSON_WRITE_H

#include <jansson.h>

#include "lib/buf.h"

/* Malformed UTF-8 becomes U+FFFD. */
void json_write(struct buf *out, const json_t *value);

#endif
