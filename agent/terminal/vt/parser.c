#include "agent/terminal/vt/parser.h"

#include <string.h>
#include <unistr.h>

#include "lib/text.h"

#define ESC 0x1b
#define CAN 0x18
#define SUB 0x1a
#define DEL 0x7f
#define REPLACEMENT 0xfffd
#define INCOMPLETE (-2) /* from u8_mbtoucr() */

/* Takes a byte of a character of several. Returns false if it belongs to what comes next. */
static bool
continue_character(
    struct vt_parser *parser, unsigned char byte, const struct vt_sink *sink, void *arg)
{
	bool continues = utf8_is_continuation((char)byte);
	uint32_t codepoint;

	if (continues)
		parser->character[parser->have++] = (char)byte;
	if (utf8_decode(parser->character, parser->have, &codepoint) == 0) {
		if (continues && parser->have < sizeof(parser->character))
			return true;
		codepoint = REPLACEMENT;
	}
	parser->have = 0;
	if (!unicode_is_control(codepoint))
		sink->print(arg, codepoint);
	return continues;
}

static void
take_text(struct vt_parser *parser, unsigned char byte, const struct vt_sink *sink, void *arg)
{
	ucs4_t ignored;

	if (byte < 0x80) {
		sink->print(arg, byte);
	} else if (u8_mbtoucr(&ignored, &byte, 1) != INCOMPLETE) {
		sink->print(arg, REPLACEMENT);
	} else {
		parser->character[0] = (char)byte;
		parser->have = 1;
	}
}

static void
take_param(struct vt_sequence *sequence, char byte)
{
	if (byte >= '<') {
		sequence->prefix = byte;
	} else if (byte > '9') {
		sequence->count += sequence->count <= VT_MAX_PARAMS;
	} else if (sequence->count <= VT_MAX_PARAMS) {
		int *param = &sequence->params[sequence->count - 1];
		*param = *param * 10 + (byte - '0');
		if (*param > VT_MAX_VALUE)
			*param = VT_MAX_VALUE;
	}
}

static void
take_sequence(struct vt_parser *parser, char byte, const struct vt_sink *sink, void *arg)
{
	struct vt_sequence *sequence = &parser->sequence;
	bool opening = parser->state == VT_ESCAPE && sequence->intermediate == 0;

	if (byte < '0') {
		sequence->intermediate = byte;
	} else if (parser->state == VT_PARAMS && byte < '@') {
		take_param(sequence, byte);
	} else if (opening && byte == '[') {
		sequence->introducer = byte;
		sequence->count = 1;
		parser->state = VT_PARAMS;
	} else if (opening && strchr("]PX^_", byte) != NULL) {
		parser->state = VT_STRING;
	} else {
		sequence->final = byte;
		if (sequence->count > VT_MAX_PARAMS)
			sequence->count = VT_MAX_PARAMS;
		parser->state = VT_TEXT;
		sink->sequence(arg, sequence);
	}
}

static void
take_control(struct vt_parser *parser, char byte, const struct vt_sink *sink, void *arg)
{
	if (byte == ESC) {
		parser->state = VT_ESCAPE;
		parser->sequence = (struct vt_sequence){ 0 };
		return;
	}
	/* A new line ends anything, so that a stray escape cannot swallow all that follows. */
	if (byte == CAN || byte == SUB || byte == '\n' ||
	    (byte == '\a' && parser->state == VT_STRING))
		parser->state = VT_TEXT;
	if (parser->state != VT_STRING)
		sink->control(arg, byte);
}

void
vt_parser_feed(struct vt_parser *parser, const char *bytes, size_t length,
    const struct vt_sink *sink, void *arg)
{
	for (size_t at = 0; at < length; at++) {
		unsigned char byte = (unsigned char)bytes[at];

		if (parser->have > 0 && continue_character(parser, byte, sink, arg))
			continue;
		if (byte < ' ' || byte == DEL) {
			take_control(parser, (char)byte, sink, arg);
		} else if (parser->state == VT_STRING) {
			continue;
		} else if (parser->state == VT_TEXT || byte >= 0x80) {
			parser->state = VT_TEXT;
			take_text(parser, byte, sink, arg);
		} else {
			take_sequence(parser, (char)byte, sink, arg);
		}
	}
}

int
vt_param_count(const struct vt_sequence *sequence, int index)
{
	return sequence->params[index] > 0 ? sequence->params[index] : 1;
}
