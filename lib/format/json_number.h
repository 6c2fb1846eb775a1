/* The spelling of JSON numbers. A `token` is followed by something that cannot continue it. */
#ifndef LIB_FORMAT_JSON_NUMBER_H
#define LIB_FORMAT_JSON_NUMBER_H

#include <stdbool.h>

#include "lib/buf.h"

bool json_number_is_valid(const char *token, size_t length);
bool json_number_is_integer(const char *token, size_t length);

/* Whether a valid number keeps its value when read as a 64-bit integer or a double, and printed. */
bool json_number_survives(const char *token, size_t length);

/* Appends a double with that many digits at most; 0: with as few as read back the same. */
void json_number_print(struct buf *out, double number, int digits);

/* Appends a valid number so that its spelling depends only on its value and on being an integer. */
void json_number_normalize(struct buf *out, const char *token, size_t length);

#endif
