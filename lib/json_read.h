/*
 * A quick reader for ordinary JSON; jansson makes several calls for each byte. It takes nothing
 * that jansson would refuse or read otherwise, and leaves to it whatever is wrong or unusual.
 */
#ifndef LIB_JSON_READ_H
#define LIB_JSON_READ_H

#include <jansson.h>

/* A new value, or NULL if jansson has to decide. */
json_t *json_read_quickly(const char *bytes, size_t length);

#endif
