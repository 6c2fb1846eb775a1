/*
 * A growing byte string. Start from `{ 0 }`, or from `{ .max = N }` for outside input. An append
 * that would pass `max` sets `overflowed`, and nothing is appended while that is set. A buffer
 * without `max` aborts at BUF_CEILING_BYTES, as when memory runs out.
 */
#ifndef LIB_BUF_H
#define LIB_BUF_H

#include <stdbool.h>

#include "lib/alloc.h"

#define BUF_CEILING_BYTES MIB(1024)

struct buf {
	char *data; /* NULL until the first append; from then on followed by a NUL */
	size_t length;
	size_t capacity;
	size_t max;
	bool overflowed;
};

/* Makes room for that many more bytes, which saves growing in steps. */
void buf_reserve(struct buf *buf, size_t length);

void buf_append(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char byte);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* Keeps only the first `length` bytes; drops the first `length` bytes. */
void buf_truncate(struct buf *buf, size_t length);
void buf_consume(struct buf *buf, size_t length);

/* The contents as a string, borrowed until the next change. */
const char *buf_text(const struct buf *buf) NEVER_NULL;

/* Both leave the buffer empty, with its `max`. The first hands the string to the caller. */
char *buf_take(struct buf *buf) NEVER_NULL;
void buf_free(struct buf *buf);

#endif
