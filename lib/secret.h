/* Unguessable strings, their hashes, and comparing them. */
#ifndef LIB_SECRET_H
#define LIB_SECRET_H

#include <stdbool.h>

#include "lib/alloc.h"

/* `prefix` and then `length` (at most 256) random letters and digits of five bits each. */
char *secret_new(const char *prefix, size_t length) NEVER_NULL;

/* SHA-256 in hexadecimal. */
struct digest {
	char text[65];
};
struct digest secret_digest(const char *text);

/* Takes the same time wherever the two differ. NULL equals nothing. */
bool secret_equal(const char *a, const char *b);

#endif
