/* Reading server-sent events. */
#ifndef LIB_HTTP_SSE_H
#define LIB_HTTP_SSE_H

#include <stdbool.h>

#include "lib/buf.h"

/* Start from { 0 }. The members are the event that sse_next() found, until its next call. */
struct sse_reader {
	struct buf name, data, id, retry;
	size_t scanned; /* how much of the input is known to hold no line end */
	bool has_data, delivered, after_cr, past_first_line;
};

/*
 * Consumes whole lines from `input` until an event is complete, and says whether one is. An event
 * of more than `max_bytes` is dropped. The caller bounds `input`.
 */
bool sse_next(struct sse_reader *reader, struct buf *input, size_t max_bytes);
void sse_clear(struct sse_reader *reader);

#endif
