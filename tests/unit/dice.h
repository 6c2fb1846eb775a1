/* Seeded random input for property tests. */
#ifndef TESTS_UNIT_DICE_H
#define TESTS_UNIT_DICE_H

#include <stdint.h>

#include "lib/buf.h"

/* From 0 to `sides` - 1; the same sequence in every run. */
static inline size_t
roll(size_t sides)
{
	static uint64_t state = 0x9e3779b97f4a7c15U;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return (size_t)(state % sides);
}

/* Appends up to `max` of the pieces, whose list ends with NULL. */
static inline void
roll_text(struct buf *out, const char *const *pieces, size_t max)
{
	size_t kinds = 1;

	while (pieces[kinds] != NULL)
		kinds++;
	buf_puts(out, "");
	for (size_t left = roll(max + 1); left > 0; left--)
		buf_puts(out, pieces[roll(kinds)]);
}

#endif
