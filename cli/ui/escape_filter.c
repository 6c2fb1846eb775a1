#include "cli/ui/escape_filter.h"

#include <string.h>

#include "lib/text.h"

#define ESC '\x1b'
#define SEQUENCE_MAX_BYTES 128

/* Last bytes of the control sequences, and of the plain escapes, that draw or set a mode. */
#define DRAWING_SEQUENCES "@ABCDEFGHIJKLMPSTXZ`bdefghlmrs"
#define DRAWING_ESCAPES "078=>BDEHMc"

static void
on_print(void *arg, uint32_t codepoint)
{
	utf8_append(&((struct escape_filter *)arg)->out, codepoint);
}

static void
on_control(void *arg, char byte)
{
	if (byte >= '\a' && byte <= '\r')
		buf_putc(&((struct escape_filter *)arg)->out, byte);
}

static bool
may_pass(const struct escape_filter *filter, const struct vt_sequence *sequence)
{
	if (sequence->introducer == 0)
		return strchr(DRAWING_ESCAPES, sequence->final) != NULL;
	if (sequence->intermediate != 0)
		return false;
	if (sequence->prefix != 0)
		return sequence->prefix == '?' &&
		    (sequence->final == 'h' || sequence->final == 'l');
	if (sequence->final == 'n')
		return filter->live && sequence->params[0] == 6;
	return sequence->final == 'u' || strchr(DRAWING_SEQUENCES, sequence->final) != NULL;
}

static void
on_sequence(void *arg, const struct vt_sequence *sequence)
{
	struct escape_filter *filter = arg;

	if (filter->sequence.length >= SEQUENCE_MAX_BYTES || !may_pass(filter, sequence))
		return;
	if (sequence->prefix == '?' && sequence->params[0] == 1049)
		filter->alternate = sequence->final == 'h';
	buf_append(&filter->out, filter->sequence.data, filter->sequence.length);
}

void
escape_filter_feed(struct escape_filter *filter, const char *bytes, size_t length)
{
	static const struct vt_sink sink = { on_print, on_control, on_sequence };

	for (size_t at = 0; at < length; at++) {
		if (bytes[at] == ESC)
			buf_truncate(&filter->sequence, 0);
		if (filter->sequence.length < SEQUENCE_MAX_BYTES &&
		    (bytes[at] == ESC || (bytes[at] >= ' ' && bytes[at] <= '~')))
			buf_putc(&filter->sequence, bytes[at]);
		vt_parser_feed(&filter->parser, &bytes[at], 1, &sink, filter);
	}
}

void
escape_filter_finish(struct escape_filter *filter)
{
	if (filter->alternate)
		buf_puts(&filter->out, "\x1b[?1049l");
	/* Resets the scroll region, styles and key modes; ends mouse, focus and paste reports. */
	buf_puts(&filter->out,
	    "\0337\x1b[r\0338\x1b[m\x1b(B\x1b>\x1b[4l\x1b[?7;25h"
	    "\x1b[?1;1000;1002;1003;1004;1006;2004l\r\n");
}

void
escape_filter_clear(struct escape_filter *filter)
{
	buf_free(&filter->out);
	buf_free(&filter->sequence);
}
