#include "cli/chat/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/text.h"

#define INDENT 2
#define NARROWEST 20
#define PIPED_LINE_COLUMNS 200
/* These two are not escaped, since emoji and Persian need them. */

size_t
chat_text_columns(FILE *to)
{
	struct winsize size;

	if (ioctl(fileno(to), TIOCGWINSZ, &size) == -1)
		return 0;
	return size.ws_col > 0 ? size.ws_col : 80;
}

/* How many bytes of printable text fit in so many columns. */
static size_t
bytes_that_fit(const char *text, size_t columns)
{
	size_t length = strlen(text), at = 0, used = 0, size;
	uint32_t codepoint;

	while ((size = utf8_decode(text + at, length - at, &codepoint)) > 0) {
		int width = wcwidth((wchar_t)codepoint);

		used += width >= 0 ? (size_t)width : 2;
		if (used > columns)
			break;
		at += size;
	}
	return at;
}

void
chat_text_line(FILE *to, enum style style, size_t used_columns, const char *format, ...)
{
	size_t columns = chat_text_columns(to);
	struct buf line = { 0 };
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	for (char *tab = text; (tab = strchr(tab, '\t')) != NULL;)
		*tab = ' ';
	text_escape(&line, text, utf8_cut(text, strlen(text), KIB(2)));
	columns = columns > 0 ? columns : PIPED_LINE_COLUMNS;
	size_t fits = bytes_that_fit(
	    buf_text(&line), columns > used_columns + 2 ? columns - used_columns - 2 : 0);
	print_styled(
	    to, style, "%.*s%s\n", (int)fits, buf_text(&line), fits < line.length ? "…" : "");
	buf_free(&line);
	free(text);
}

/* Where a span that opens at `at` closes, or NULL. Stars inside a word, as in a glob, stay. */
static const char *
span_end(const char *row, const char *at, const char *mark)
{
	size_t length = strlen(mark);
	const char *end = text_starts_with(at, mark) ? strstr(at + length, mark) : NULL;

	if (end == NULL || end == at + length)
		return NULL;
	return *mark == '`' ||
		((at == row || strchr(" (", at[-1]) != NULL) && strchr(" /", at[length]) == NULL &&
		    strchr(" /", end[-1]) == NULL)
	    ? end
	    : NULL;
}

static void
print_spans(FILE *to, const char *row)
{
	for (const char *at = row, *end; *at != '\0';) {
		if ((end = span_end(row, at, "`")) != NULL) {
			fprintf(to, "\033[36m%.*s\033[39m", (int)(end - at - 1), at + 1);
			at = end + 1;
		} else if ((end = span_end(row, at, "**")) != NULL) {
			fprintf(to, "\033[1m%.*s\033[22m", (int)(end - at - 2), at + 2);
			at = end + 2;
		} else {
			fputc(*at++, to);
		}
	}
}

static bool
is_fence(const char *row)
{
	return text_starts_with(row + strspn(row, " "), "```");
}

/* NULL if the row has no one style. */
static const char *
row_colour(const struct chat_text *flow, const char *row)
{
	if (flow->style != STYLE_PLAIN)
		return print_style_code(flow->style);
	if (is_fence(row))
		return print_style_code(STYLE_DIM);
	if (flow->in_fence)
		return "36";
	return *row == '#' && row[strspn(row, "#")] == ' ' ? print_style_code(STYLE_BOLD) : NULL;
}

static void
print_row(struct chat_text *flow, const char *row)
{
	const char *code = row_colour(flow, row);

	if (*row == '\0') {
		flow->blank_pending = flow->has_begun;
		return;
	}
	fputs(flow->blank_pending ? "\n" : "", flow->to);
	if (flow->mark != NULL && !flow->has_begun)
		print_styled(flow->to, flow->style, "%s ", flow->mark);
	else
		fprintf(flow->to, "%*s",
		    (int)(INDENT + (flow->is_wrapped ? flow->hanging_indent : 0)), "");
	if (!print_has_colour(flow->to))
		fputs(row, flow->to);
	else if (code != NULL)
		fprintf(flow->to, "\033[%sm%s\033[0m", code, row);
	else
		print_spans(flow->to, row);
	fputc('\n', flow->to);
	flow->has_begun = true;
	flow->blank_pending = false;
}

/* The width of a list item's indentation and marker. */
static size_t
hanging_indent_of(const char *row)
{
	size_t blanks = strspn(row, " "), marker = strspn(row + blanks, "-*0123456789.");
	size_t hanging_indent =
	    blanks + (marker > 0 && marker < 4 && row[blanks + marker] == ' ' ? marker + 1 : 0);

	return hanging_indent < NARROWEST / 2 ? hanging_indent : 0;
}

/* The last blank that fits. One outside `code` and **bold** is preferred, to keep them styled. */
static const char *
find_break(const char *row, size_t fits)
{
	const char *outside = NULL;
	bool in_code = false, in_bold = false;

	for (const char *at = row; at <= row + fits; at++) {
		in_code ^= *at == '`';
		in_bold ^= !in_code && at[0] == '*' && at[1] == '*';
		if (*at == ' ' && !in_code && !in_bold)
			outside = at;
	}
	return outside != NULL && (size_t)(outside - row) > fits / 2 ? outside
								     : memrchr(row, ' ', fits + 1);
}

/* Lines of code are left whole, so that they can be copied. */
static void
wrap(struct chat_text *flow, size_t columns)
{
	if (flow->in_fence || columns < NARROWEST)
		return;

	size_t fits = bytes_that_fit(
	    flow->row.data, columns - INDENT - 1 - (flow->is_wrapped ? flow->hanging_indent : 0));
	if (fits == flow->row.length)
		return;

	const char *blank = find_break(flow->row.data, fits);
	bool at_word = blank != NULL && (size_t)(blank - flow->row.data) > fits / 4;
	size_t length = at_word ? (size_t)(blank - flow->row.data) : fits;
	char *row = xstrndup(flow->row.data, length);

	print_row(flow, row);
	if (!flow->is_wrapped)
		flow->hanging_indent = hanging_indent_of(row);
	flow->is_wrapped = true;
	buf_consume(&flow->row, length + at_word);
	free(row);
}

static void
end_line(struct chat_text *flow)
{
	if (flow->row.length == 0 && flow->in_fence)
		fputc('\n', flow->to);
	else if (flow->row.length > 0 || !flow->is_wrapped)
		print_row(flow, buf_text(&flow->row));
	flow->in_fence ^= !flow->is_wrapped && is_fence(buf_text(&flow->row));
	flow->is_wrapped = false;
	buf_truncate(&flow->row, 0);
}

void
chat_text_write(struct chat_text *flow, const char *text, size_t length)
{
	size_t columns = chat_text_columns(flow->to), size;
	uint32_t codepoint;

	for (size_t at = 0; (size = utf8_decode(text + at, length - at, &codepoint)) > 0;
	     at += size) {
		if (codepoint == '\r')
			continue;
		if (codepoint == '\n') {
			end_line(flow);
			continue;
		}
		/* Prose keeps its joiners, variation selectors and no-break spaces. */
		if (codepoint == '\t')
			buf_puts(&flow->row, "    ");
		else if (!unicode_is_control(codepoint) && !unicode_is_deceptive(codepoint))
			buf_append(&flow->row, text + at, size);
		else
			text_escape(&flow->row, text + at, size);
		if (flow->row.length + NARROWEST / 2 + INDENT >= columns)
			wrap(flow, columns);
	}
}

void
chat_text_end(struct chat_text *flow)
{
	if (flow->row.length > 0)
		end_line(flow);
	buf_free(&flow->row);
	*flow = (struct chat_text){ flow->to, flow->style, flow->mark };
}

void
chat_text_paragraph(FILE *to, enum style style, const char *mark, const char *text, size_t length)
{
	struct chat_text flow = { to, style, mark };

	chat_text_write(&flow, text, length);
	chat_text_end(&flow);
}

void
chat_text_print_plain(FILE *to, const json_t *text)
{
	const char *bytes = json_string_value(text);
	size_t length = json_string_length(text), size;
	struct buf out = { 0 };
	uint32_t codepoint;

	for (size_t at = 0;
	     at < length && (size = utf8_decode(bytes + at, length - at, &codepoint)) > 0;
	     at += size) {
		bool is_layout = codepoint == '\n' || codepoint == '\t' ||
		    (codepoint == '\r' && bytes[at + 1] == '\n');

		if (!is_layout && unicode_is_control(codepoint))
			text_escape(&out, bytes + at, size);
		else
			buf_append(&out, bytes + at, size);
	}
	fprintf(to, "%s%s", buf_text(&out),
	    out.length == 0 || text_ends_with(out.data, "\n") ? "" : "\n");
	buf_free(&out);
}
