/* What changed between two texts, by lines. */
#ifndef LIB_FORMAT_DIFF_H
#define LIB_FORMAT_DIFF_H

#include "lib/buf.h"

/*
 * Appends the hunks of a unified diff, without the two lines that name the files; nothing if the
 * texts are equal. Time is bounded: where finding the fewest changes would take long, one large
 * change is shown instead. Past `max` bytes, a last line says how many lines are left out.
 * Each text must be shorter than 2 GiB.
 */
void diff_unified(struct buf *out, const struct buf *before, const struct buf *after, size_t max);

#endif
