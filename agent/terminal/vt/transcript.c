#include "agent/terminal/vt/transcript.h"

#include <string.h>

#include "agent/terminal/vt/parser.h"
#include "lib/text.h"

#define PINNED_MAX_BYTES KIB(32)
/* A longer line stays whole, but only its end can be rewritten. */
#define LINE_MAX_CHARACTERS 4096
#define MOVE_MAX_COLUMN 500
#define NOTICE_MAX_BYTES 64
#define SNAP_MAX_BYTES 200 /* how far a cut moves to fall between lines */

struct transcript {
	struct vt_parser parser;
	struct ring text;
	struct buf pinned;
	uint64_t pinned_at;

	/* The unfinished line, and the version of it that is in `text` already. */
	uint32_t line[LINE_MAX_CHARACTERS];
	size_t length, column;
	struct buf published;
	bool redrawing, needs_break;
	struct buf scratch;
};

struct transcript *
transcript_new(void)
{
	struct transcript *transcript = xcalloc(1, sizeof(*transcript));

	transcript->text.capacity = TRANSCRIPT_MAX_BYTES;
	return transcript;
}

void
transcript_free(struct transcript *transcript)
{
	ring_free(&transcript->text);
	buf_free(&transcript->pinned);
	buf_free(&transcript->published);
	buf_free(&transcript->scratch);
	free(transcript);
}

static void
store(struct transcript *transcript, const char *bytes, size_t length)
{
	size_t room = PINNED_MAX_BYTES - transcript->pinned.length;

	if (room > 0)
		buf_append(&transcript->pinned, bytes, length < room ? length : room);
	ring_append(&transcript->text, bytes, length);
}

static void
encode_line(const struct transcript *transcript, struct buf *out)
{
	char run[256];
	size_t length = 0;

	for (size_t i = 0; i < transcript->length; i++) {
		uint32_t codepoint = transcript->line[i];

		if (codepoint >= 0x80 || length == sizeof(run)) {
			buf_append(out, run, length);
			length = 0;
		}
		if (codepoint >= 0x80)
			utf8_append(out, codepoint);
		else
			run[length++] = (char)codepoint;
	}
	buf_append(out, run, length);
}

/* What must be added to the text so that it ends with `line`. */
static const char *
line_delta(const struct transcript *transcript, const char *line, bool *on_new_line)
{
	bool extends = text_starts_with(line, buf_text(&transcript->published));

	*on_new_line = *line != '\0' && (!extends || transcript->needs_break);
	return extends ? line + transcript->published.length : line;
}

void
transcript_unpublished(const struct transcript *transcript, struct buf *out)
{
	struct buf line = { 0 };
	bool on_new_line;

	encode_line(transcript, &line);
	const char *delta = line_delta(transcript, line.data, &on_new_line);
	if (on_new_line)
		buf_putc(out, '\n');
	buf_puts(out, delta);
	buf_free(&line);
}

void
transcript_publish(struct transcript *transcript)
{
	struct buf line = transcript->scratch;
	bool on_new_line;

	if (transcript->length == 0)
		return;
	buf_truncate(&line, 0);
	encode_line(transcript, &line);
	const char *delta = line_delta(transcript, line.data, &on_new_line);
	if (on_new_line)
		store(transcript, "\n", 1);
	store(transcript, delta, strlen(delta));
	transcript->needs_break = false;
	transcript->scratch = transcript->published;
	transcript->published = line;
}

static void
close_line(struct transcript *transcript)
{
	transcript_publish(transcript);
	buf_truncate(&transcript->published, 0);
	transcript->length = transcript->column = 0;
	transcript->redrawing = false;
}

static void
end_line(struct transcript *transcript)
{
	close_line(transcript);
	store(transcript, "\n", 1);
	transcript->needs_break = false;
}

static void
on_print(void *arg, uint32_t codepoint)
{
	struct transcript *transcript = arg;

	if (transcript->column >= LINE_MAX_CHARACTERS)
		close_line(transcript);
	while (transcript->length < transcript->column)
		transcript->line[transcript->length++] = ' ';
	transcript->line[transcript->column++] = codepoint;
	if (transcript->length < transcript->column)
		transcript->length = transcript->column;
}

static void
move_to(struct transcript *transcript, long column)
{
	size_t furthest =
	    transcript->length > MOVE_MAX_COLUMN ? transcript->length : MOVE_MAX_COLUMN;
	size_t target = column < 0 ? 0 : (size_t)column < furthest ? (size_t)column : furthest;

	if (target <= transcript->column)
		transcript->redrawing = true;
	transcript->column = target;
}

static void
on_control(void *arg, char byte)
{
	struct transcript *transcript = arg;

	if (byte == '\n')
		end_line(transcript);
	else if (byte == '\r')
		move_to(transcript, 0);
	else if (byte == '\b')
		move_to(transcript, (long)transcript->column - 1);
	else if (byte == '\t')
		on_print(transcript, '\t');
}

static void
erase_in_line(struct transcript *transcript, int part)
{
	if (part == 2)
		transcript->length = 0;
	else if (part == 0 && transcript->column < transcript->length)
		transcript->length = transcript->column;
	for (size_t i = 0; part == 1 && i <= transcript->column && i < transcript->length; i++)
		transcript->line[i] = ' ';
}

/* Earlier lines cannot change, so what is drawn on another row becomes a new line. */
static void
leave_row(struct transcript *transcript, long column)
{
	if (transcript->length > 0)
		end_line(transcript);
	move_to(transcript, column);
}

static void
on_sequence(void *arg, const struct vt_sequence *sequence)
{
	struct transcript *transcript = arg;
	long column = (long)transcript->column, count = vt_param_count(sequence, 0);

	if (sequence->introducer != '[' || sequence->prefix != 0 || sequence->intermediate != 0)
		return;
	switch (sequence->final) {
	case 'C':
		move_to(transcript, column + count);
		break;
	case 'D':
		move_to(transcript, column - count);
		break;
	case 'G':
		move_to(transcript, count - 1);
		break;
	case 'J':
		if (sequence->params[0] == 0)
			erase_in_line(transcript, 0);
		break;
	case 'K':
		erase_in_line(transcript, sequence->params[0]);
		break;
	case 'H':
	case 'f':
		leave_row(transcript, vt_param_count(sequence, 1) - 1);
		break;
	default:
		if (strchr("ABEFd", sequence->final) != NULL)
			leave_row(transcript, 0);
	}
}

void
transcript_feed(struct transcript *transcript, const char *bytes, size_t length)
{
	static const struct vt_sink sink = { on_print, on_control, on_sequence };

	vt_parser_feed(&transcript->parser, bytes, length, &sink, transcript);
}

void
transcript_finish(struct transcript *transcript)
{
	if (transcript->parser.have > 0)
		on_print(transcript, 0xfffd);
	transcript->parser = (struct vt_parser){ 0 };
	close_line(transcript);
}

void
transcript_break(struct transcript *transcript)
{
	const struct ring *text = &transcript->text;

	transcript_finish(transcript);
	transcript->needs_break = text->end > 0 && ring_at(text, text->end - 1) != '\n';
}

void
transcript_add_line(struct transcript *transcript, const char *text)
{
	transcript_break(transcript);
	transcript_feed(transcript, text, strlen(text));
	end_line(transcript);
}

void
transcript_pin(struct transcript *transcript)
{
	buf_truncate(&transcript->pinned, 0);
	transcript->pinned_at = transcript->text.end;
}

bool
transcript_is_redrawing(const struct transcript *transcript)
{
	return transcript->redrawing;
}

const struct ring *
transcript_text(const struct transcript *transcript)
{
	return &transcript->text;
}

static uint64_t
next_character(const struct ring *text, uint64_t offset)
{
	while (offset < text->end && utf8_is_continuation(ring_at(text, offset)))
		offset++;
	return offset;
}

/* Appends up to `max` bytes from `since` on, if they are still to be had. Returns how many. */
static size_t
append_head(const struct transcript *transcript, uint64_t since, size_t max, struct buf *out)
{
	const struct buf *pinned = &transcript->pinned;
	struct buf head = { 0 };

	if (since >= ring_start(&transcript->text))
		ring_copy(&transcript->text, since, since + max + 1, &head);
	else if (since >= transcript->pinned_at && since < transcript->pinned_at + pinned->length)
		buf_puts(&head, pinned->data + (since - transcript->pinned_at));
	if (head.length == 0)
		return 0;
	/* Never all of it: the last character may be cut short. */
	size_t length =
	    utf8_cut(head.data, head.length, head.length <= max ? head.length - 1 : max);
	const char *newline = memrchr(head.data, '\n', length);
	if (newline != NULL && head.data + length - newline <= SNAP_MAX_BYTES)
		length = (size_t)(newline + 1 - head.data);
	buf_append(out, head.data, length);
	buf_free(&head);
	return length;
}

static uint64_t
tail_start(const struct ring *text, uint64_t since, size_t max)
{
	uint64_t start = text->end - since > max ? text->end - max : since;

	if (start < ring_start(text))
		start = ring_start(text);
	for (uint64_t at = start; at < start + SNAP_MAX_BYTES && at + 1 < text->end; at++)
		if (ring_at(text, at) == '\n')
			return at + 1;
	return next_character(text, start);
}

uint64_t
transcript_excerpt(const struct transcript *transcript, uint64_t since, size_t max, struct buf *out)
{
	const struct ring *text = &transcript->text;

	if (since >= ring_start(text)) {
		since = next_character(text, since < text->end ? since : text->end);
		if (text->end - since <= max) {
			ring_copy(text, since, text->end, out);
			return 0;
		}
	}
	/* The end of a log usually matters more than its start. */
	max -= NOTICE_MAX_BYTES;
	size_t head = append_head(transcript, since, max / 3, out);
	uint64_t tail = tail_start(text, since + head, max - head);
	uint64_t omitted = tail - since - head;

	if (head > 0 && out->data[out->length - 1] != '\n')
		buf_putc(out, '\n');
	text_note_omitted(out, omitted);
	ring_copy(text, tail, text->end, out);
	return omitted;
}
