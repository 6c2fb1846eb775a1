#include "agent/tools/files/line_range.h"

#include <string.h>

#include "lib/text.h"

static bool
wants_line(const struct line_range *range)
{
	return range->total_lines >= range->offset && range->kept_lines < range->limit &&
	    !range->is_full;
}

static void
keep_line(struct line_range *range)
{
	const char *text = buf_text(&range->line);
	size_t length = range->line.length;

	if (length > 0 && text[length - 1] == '\r')
		length--;
	range->is_full =
	    range->content.length + (range->kept_lines > 0) + length > range->max_bytes;
	range->is_cut = range->is_full && range->kept_lines == 0;
	if (range->is_full && !range->is_cut)
		return;
	if (range->kept_lines++ > 0)
		buf_putc(&range->content, '\n');
	buf_append(&range->content, text, utf8_cut(text, length, range->max_bytes));
	buf_truncate(&range->line, 0);
}

static void
keep_preceding(struct line_range *range, const char *text, size_t length)
{
	buf_append(&range->preceding, text, length);
	if (range->preceding.length > 2 * range->max_preceding)
		buf_consume(&range->preceding, range->preceding.length - range->max_preceding);
}

void
line_range_feed(struct line_range *range, const char *text, size_t length)
{
	const char *end = text + length;

	if (!range->has_begun && length >= 3 && memcmp(text, UTF8_BOM, 3) == 0)
		text += 3;
	range->has_begun |= length > 0;
	while (text < end) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));

		range->is_in_line = newline == NULL;
		if (range->total_lines < range->offset && range->max_preceding > 0) {
			keep_preceding(
			    range, text, (size_t)((newline != NULL ? newline + 1 : end) - text));
		} else if (wants_line(range)) {
			buf_append(
			    &range->line, text, (size_t)((newline != NULL ? newline : end) - text));
			if (newline != NULL)
				keep_line(range);
		}
		if (newline == NULL)
			return;
		range->total_lines++;
		text = newline + 1;
	}
}

void
line_range_finish(struct line_range *range)
{
	if (range->is_in_line && wants_line(range))
		keep_line(range);
	range->total_lines += range->is_in_line;
	buf_free(&range->line);
}
