/* The uses that the gate has lately allowed, by their keys. The oldest give way to new ones. */
#ifndef HUB_HOOKS_ALLOWED_H
#define HUB_HOOKS_ALLOWED_H

#include "lib/secret.h"

#define ALLOWED_REMEMBERED 1024

struct allowed_use {
	struct digest key;
	double at_s;
	long long command; /* the id of its audit entry, if it is a command; else 0 */
	bool wraps;
};

/* Zeroed, it is empty. */
struct allowed_uses {
	struct allowed_use ring[ALLOWED_REMEMBERED];
	size_t count;
};

/* An empty key is not kept. */
void allowed_add(
    struct allowed_uses *uses, const struct digest *key, long long command, bool wraps);

/* The last with that key, unless it is older than a ticket may be; or NULL. */
const struct allowed_use *allowed_find(const struct allowed_uses *uses, const struct digest *key);

#endif
