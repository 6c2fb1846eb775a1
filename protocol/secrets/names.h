/* How surely a name in code, settings or an environment stands for a secret. Any thread may ask. */
#ifndef PROTOCOL_SECRETS_NAMES_H
#define PROTOCOL_SECRETS_NAMES_H

#include <stddef.h>

enum secret_name {
	NAME_ORDINARY,
	NAME_DOUBTFUL, /* it often means something else, as `token` and SORTING_KEY do */
	NAME_SURE,
};

enum secret_name secret_name_of(const char *name, size_t length);

#endif
