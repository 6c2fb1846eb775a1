#include "hub/hooks/allowed.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "protocol/hooks.h"

void
allowed_add(struct allowed_uses *uses, const struct digest *key, long long command, bool wraps)
{
	if (key->text[0] != '\0')
		uses->ring[uses->count++ % ALLOWED_REMEMBERED] =
		    (struct allowed_use){ *key, clock_steady_s(), command, wraps };
}

const struct allowed_use *
allowed_find(const struct allowed_uses *uses, const struct digest *key)
{
	for (size_t age = 1; age <= uses->count && age <= ALLOWED_REMEMBERED; age++) {
		const struct allowed_use *use =
		    &uses->ring[(uses->count - age) % ALLOWED_REMEMBERED];

		if (text_equal(use->key.text, key->text))
			return clock_steady_s() - use->at_s <= HOOKS_TICKET_S ? use : NULL;
	}
	return NULL;
}
