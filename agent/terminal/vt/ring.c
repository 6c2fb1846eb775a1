#include "agent/terminal/vt/ring.h"

#include <string.h>

/* How many of `length` bytes from `offset` on lie in one piece. */
static size_t
piece_length(const struct ring *ring, uint64_t offset, uint64_t length)
{
	size_t room = ring->capacity - (size_t)(offset % ring->capacity);

	return length < room ? (size_t)length : room;
}

void
ring_append(struct ring *ring, const char *bytes, size_t length)
{
	if (ring->bytes == NULL)
		ring->bytes = xmalloc(ring->capacity);
	while (length > 0) {
		size_t piece = piece_length(ring, ring->end, length);

		memcpy(ring->bytes + ring->end % ring->capacity, bytes, piece);
		ring->end += piece;
		bytes += piece;
		length -= piece;
	}
}

void
ring_free(struct ring *ring)
{
	free(ring->bytes);
	ring->bytes = NULL;
}

uint64_t
ring_start(const struct ring *ring)
{
	return ring->end > ring->capacity ? ring->end - ring->capacity : 0;
}

char
ring_at(const struct ring *ring, uint64_t offset)
{
	return ring->bytes[offset % ring->capacity];
}

void
ring_copy(const struct ring *ring, uint64_t from, uint64_t to, struct buf *out)
{
	while (from < to) {
		size_t piece = piece_length(ring, from, to - from);

		buf_append(out, ring->bytes + from % ring->capacity, piece);
		from += piece;
	}
}
