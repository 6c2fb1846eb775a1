/* A bounded set of texts that are known to be secrets, and finding them in one pass. */
#ifndef AGENT_MASK_VALUES_H
#define AGENT_MASK_VALUES_H

#include <stdbool.h>

#include "lib/alloc.h"

#define VALUES_MAX 16384
#define VALUES_MAX_BYTES MIB(1)

enum value_option {
	/*
	 * Random pieces of it are found too. That lets a caller guess it letter by letter, so it is
	 * only for what the workspace's commands can read anyway.
	 */
	VALUE_IN_PIECES = 1 << 0,
	VALUE_IS_WORD =
	    1 << 1, /* it may be an ordinary word, so it counts only in telling places */
	VALUE_IS_BULK = 1 << 2, /* one of very many: it may not fill more than half of the set */
};

struct values *values_new(void);
void values_free(struct values *values);

/* The first `context` bytes only show where it stands, and stay visible. False if it is full. */
bool values_add(
    struct values *values, const char *text, size_t length, size_t context, unsigned options);

/* Sets `hidden` for each byte of one. What is set already can make a place a telling one. */
void values_mark(const struct values *values, const char *text, size_t length, bool *hidden);

/* The same for one in pieces that is cut off at `end`, or that begins before `start`. */
void values_mark_cut(const struct values *values, const char *text, size_t length, size_t end,
    size_t start, bool *hidden);

#endif
