/*
 * A JSON number has one spelling for each value, but for an integer differing from a real: 19.990
 * is 19.99, and 1e3 is 1000.0. So a rule sees what is sent, however the number was written.
 */
#ifndef LIB_FORMAT_JSON_NUMBER_H
#define LIB_FORMAT_JSON_NUMBER_H

#include "lib/buf.h"
#include "lib/format/json_verbatim.h"

/*
 * An integer or a real if that keeps the token's value, and else a verbatim number. NULL if it is
 * no number. What follows the token must not be able to continue it.
 */
json_t *json_number_parse(const char *token, size_t length);

/* Appends a double, rounded to `digits`, or to more if it would not read back the same. */
void json_number_print(struct buf *out, double number, int digits);

bool json_number_is_integer(const char *token, size_t length);

#endif
