/* A growing byte string. Start from `struct buf b = { 0 }`; bound what you put in. */
#ifndef LIB_BUF_H
#define LIB_BUF_H

#include "lib/alloc.h"

struct buf {
	char *data; /* NULL until the first append; from then on followed by a NUL */
	size_t length;
	size_t capacity;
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

/* Hands the string to the caller, and leaves the buffer empty. */
char *buf_take(struct buf *buf) NEVER_NULL;
void buf_free(struct buf *buf);

#endif
