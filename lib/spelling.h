/* Telling a misspelt name from another name. Letter case, "_" and "-" make no difference. */
#ifndef LIB_SPELLING_H
#define LIB_SPELLING_H

#include <stdbool.h>

/* Whether one letter, or two of a long name, were added, dropped, changed or swapped at most. */
bool spelling_is_near(const char *word, const char *name);

/* The nearest of a list that ends with NULL, if it is near; else NULL. */
const char *spelling_nearest(const char *word, const char *const *names);

#endif
