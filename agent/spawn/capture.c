#include "agent/spawn/capture.h"

#include <sys/param.h>

#include "lib/text.h"

void
capture_add(struct capture *capture, const char *bytes, size_t length)
{
	size_t to_head = MIN(length, capture->max - capture->head.length);

	capture->total += length;
	buf_append(&capture->head, bytes, to_head);
	buf_append(&capture->tail, bytes, length);
	if (capture->tail.length > capture->max)
		buf_consume(&capture->tail, capture->tail.length - capture->max / 2);
}

void
capture_finish(struct capture *capture, struct buf *out)
{
	const struct buf *head = &capture->head, *tail = &capture->tail;

	if (capture->total <= capture->max) {
		buf_append(out, buf_text(head), head->length);
	} else {
		size_t head_length = utf8_cut(head->data, head->length, capture->max / 2);
		size_t from = tail->length - capture->max / 2;

		for (int i = 0; i < 3 && ((unsigned char)tail->data[from] & 0xc0) == 0x80; i++)
			from++;
		buf_append(out, head->data, head_length);
		buf_printf(out, "\n[… %zu bytes left out …]\n",
		    capture->total - head_length - (tail->length - from));
		buf_append(out, tail->data + from, tail->length - from);
	}
	buf_free(&capture->head);
	buf_free(&capture->tail);
}
