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
	const char *end = buf_text(&capture->tail) + capture->tail.length;

	text_clip_ends(out, buf_text(&capture->head), end, capture->total, capture->max);
	capture_free(capture);
}

void
capture_free(struct capture *capture)
{
	buf_free(&capture->head);
	buf_free(&capture->tail);
}
