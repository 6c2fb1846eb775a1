/* How much a value, by itself, looks like a secret. Any thread may ask. */
#ifndef PROTOCOL_SECRETS_LOOKS_H
#define PROTOCOL_SECRETS_LOOKS_H

#include "protocol/secrets/pattern.h"

enum looks {
	LOOKS_SETTING,     /* nothing, a switch or a path */
	LOOKS_PLACEHOLDER, /* or the name of a variable */
	LOOKS_COMMON,      /* a default such as "postgres", or too short to tell */
	LOOKS_WORD,        /* only letters, or only digits */
	LOOKS_PHRASE,      /* words that are joined */
	LOOKS_MIXED,       /* letters with digits or signs, as in a password */
	LOOKS_RANDOM,      /* it holds a run that a machine has drawn */
};

enum looks looks_of(const char *value, size_t length);

/* The first run of letters and digits there that a machine has drawn. */
bool looks_find_random(const char *text, struct span within, struct span *run);

#endif
