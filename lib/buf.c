#include "lib/buf.h"

#include <string.h>

void
buf_reserve(struct buf *buf, size_t length)
{
	size_t needed = buf->length + length + 1;

	if (length > BUF_CEILING_BYTES - buf->length)
		out_of_memory();
	if (buf->data == NULL || needed > buf->capacity) {
		buf->capacity = needed < 64 ? 64 : needed + needed / 2;
		buf->data = xreallocarray(buf->data, buf->capacity, 1);
		buf->data[buf->length] = '\0';
	}
}

/* Returns whether that many more bytes may be appended, and makes room for them. */
static bool
make_room(struct buf *buf, size_t length)
{
	buf->overflowed |= buf->max > 0 && buf->length + length > buf->max;
	if (!buf->overflowed && buf->length + length >= buf->capacity)
		buf_reserve(buf, length);
	return !buf->overflowed;
}

void
buf_append(struct buf *buf, const void *bytes, size_t length)
{
	if (!make_room(buf, length))
		return;
	if (length > 0)
		memcpy(buf->data + buf->length, bytes, length);
	buf->length += length;
	buf->data[buf->length] = '\0';
}

void
buf_puts(struct buf *buf, const char *text)
{
	buf_append(buf, text, strlen(text));
}

void
buf_putc(struct buf *buf, char byte)
{
	if (!make_room(buf, 1))
		return;
	buf->data[buf->length++] = byte;
	buf->data[buf->length] = '\0';
}

void
buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	buf_puts(buf, text);
	free(text);
}

void
buf_truncate(struct buf *buf, size_t length)
{
	if (length >= buf->length)
		return;
	buf->length = length;
	buf->data[length] = '\0';
}

void
buf_consume(struct buf *buf, size_t length)
{
	if (length >= buf->length) {
		buf_truncate(buf, 0);
	} else if (length > 0) {
		buf->length -= length;
		memmove(buf->data, buf->data + length, buf->length + 1);
	}
}

const char *
buf_text(const struct buf *buf)
{
	return buf->data != NULL ? buf->data : "";
}

char *
buf_take(struct buf *buf)
{
	char *text = buf->data != NULL ? buf->data : xstrdup("");

	*buf = (struct buf){ .max = buf->max };
	return text;
}

void
buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ .max = buf->max };
}
