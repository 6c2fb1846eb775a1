/* The last `capacity` bytes of a stream, addressed by their offsets in the whole stream. */
#ifndef AGENT_TERMINAL_VT_RING_H
#define AGENT_TERMINAL_VT_RING_H

#include <stdint.h>

#include "lib/buf.h"

/* Start from { .capacity = N }. Memory is touched only as it fills. */
struct ring {
	char *bytes;
	size_t capacity;
	uint64_t end; /* the offset of the next byte */
};

void ring_append(struct ring *ring, const char *bytes, size_t length);
void ring_free(struct ring *ring);

/* The offset of the oldest byte that is still there. */
uint64_t ring_start(const struct ring *ring);

/* The offsets must lie between ring_start() and the end. */
char ring_at(const struct ring *ring, uint64_t offset);
void ring_copy(const struct ring *ring, uint64_t from, uint64_t to, struct buf *out);

#endif
