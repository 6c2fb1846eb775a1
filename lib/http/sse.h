/* Reading server-sent events from a buffer that the caller appends to, and bounds. */
#ifndef LIB_HTTP_SSE_H
#define LIB_HTTP_SSE_H

#include <stdbool.h>

#include "lib/buf.h"

/* A position in the input. Start from { 0 }. */
struct sse_cursor {
	size_t start;   /* of the next line */
	size_t scanned; /* no line ends between `start` and this */
	bool after_cr;
};

/* Start from { 0 }. The buffers are the event that sse_next() found, until its next call. */
struct sse_reader {
	struct buf name, data, id, retry;
	struct sse_cursor cursor;
	bool has_data, delivered;
};

/*
 * Whether another whole event has come. When none has, `input` keeps only its unfinished line. An
 * event of more than `max_bytes` is dropped.
 */
bool sse_next(struct sse_reader *reader, struct buf *input, size_t max_bytes);
void sse_clear(struct sse_reader *reader);

/*
 * For servers that do not frame their events properly: the next whole line, as a string inside
 * `input`, without its end or a byte order mark. On NULL, `input` keeps only its unfinished line.
 */
const char *sse_next_line(struct sse_cursor *cursor, struct buf *input, size_t *length);

/* The value of `line` if it is that field, or NULL. */
const char *sse_field(const char *line, const char *name);

#endif
