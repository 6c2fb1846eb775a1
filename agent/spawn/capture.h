/* The head and the tail of an output of any length, in bounded memory. */
#ifndef AGENT_SPAWN_CAPTURE_H
#define AGENT_SPAWN_CAPTURE_H

#include "lib/buf.h"

#define CAPTURE_DEFAULT_BYTES KIB(64)

/* Set `max` and zero the rest. */
struct capture {
	size_t max;
	size_t total;
	struct buf head, tail;
};

void capture_add(struct capture *capture, const char *bytes, size_t length);

/*
 * Appends at most `max` bytes of it, with a line in place of the middle that says how much is left
 * out, and frees the capture's contents. It is cut between characters.
 */
void capture_finish(struct capture *capture, struct buf *out);

void capture_free(struct capture *capture);

#endif
