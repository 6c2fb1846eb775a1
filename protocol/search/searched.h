/* Finds the value of FACT_SEARCHED (protocol/facts.h), a slice at a time. No file is opened for it
 * but those with ignore rules. */
#ifndef PROTOCOL_SEARCH_SEARCHED_H
#define PROTOCOL_SEARCH_SEARCHED_H

#include "lib/format/json.h"

/* What is not seen by then cannot be told. */
#define SEARCHED_TIME_LIMIT_S 2

/* For the searches that are the keys of `assumed`. Both arguments are borrowed for good. */
struct searched *searched_new(const char *root, const json_t *assumed);

/* Harmless on NULL. */
void searched_free(struct searched *searched);

/* Goes on for about that long. Returns the fact, borrowed, or NULL if there is more to do. */
json_t *searched_continue(struct searched *searched, double seconds);

#endif
