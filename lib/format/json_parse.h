/* The parts of json_parse() that the rest of lib/format uses too. */
#ifndef LIB_FORMAT_JSON_PARSE_H
#define LIB_FORMAT_JSON_PARSE_H

#include <jansson.h>

/* The length of the string or number that the text starts with, valid or not; else 1. */
size_t json_token_length(const char *text);

/* Turns each escape of half a surrogate pair into that of U+FFFD, in place. */
void json_repair_surrogates(char *text);

/* json_loadb() with verbatim values, for a text that a NUL follows. */
json_t *json_load_exactly(const char *text, size_t length, size_t flags, json_error_t *why);

#endif
