#include "agent/tools/files/edit_indent.h"

#include <string.h>
#include <sys/param.h>

enum {
	SAME_UNIT,
	FOUR_SPACES_TO_TAB
};

/* The likeliest first. */
static const struct {
	const char *from, *to;
} units[] = {
	[SAME_UNIT] = { "\t", "\t" },
	[FOUR_SPACES_TO_TAB] = { "    ", "\t" },
	{ "  ", "\t" },
	{ "        ", "\t" },
	{ "\t", "    " },
	{ "\t", "  " },
	{ "\t", "        " },
	{ "  ", "    " },
	{ "    ", "  " },
};

static void
append_shifted(struct buf *out, struct span indent, const struct indent_shift *shift)
{
	const char *from = units[shift->unit].from;
	size_t width = strlen(from), at = 0;
	struct buf converted = { 0 };

	for (; indent.length - at >= width && memcmp(indent.text + at, from, width) == 0;
	     at += width)
		buf_puts(&converted, units[shift->unit].to);
	buf_append(&converted, indent.text + at, indent.length - at);
	buf_consume(&converted, MIN(shift->removed, converted.length));
	if (shift->added.length > 0)
		buf_append(out, shift->added.text, shift->added.length);
	buf_append(out, buf_text(&converted), converted.length);
	buf_free(&converted);
}

void
edit_indent_apply(struct buf *out, struct span line, const struct indent_shift *shift)
{
	struct span indent =
	    span_is_blank(line) ? (struct span){ line.text, 0 } : span_indent(line);

	if (!span_is_blank(line))
		append_shifted(out, indent, shift);
	buf_append(out, line.text + indent.length, line.length - indent.length);
}

/* The first line that has text sets the offset, and the others must agree. */
static bool
try_unit(struct span quoted, struct span real, struct indent_shift *shift)
{
	struct buf shifted = { 0 };
	bool fits = true, is_first = true;

	while (quoted.length > 0 && fits) {
		struct span line = span_next_line(&quoted),
			    wanted = span_indent(span_next_line(&real));

		if (span_is_blank(line))
			continue;
		if (is_first) {
			append_shifted(&shifted, span_indent(line), shift);
			size_t common = MIN(shifted.length, wanted.length);
			shift->added = (struct span){ wanted.text, wanted.length - common };
			shift->removed = shifted.length - common;
			is_first = false;
		}
		buf_truncate(&shifted, 0);
		append_shifted(&shifted, span_indent(line), shift);
		fits = shifted.length == wanted.length &&
		    memcmp(buf_text(&shifted), wanted.text, wanted.length) == 0;
	}
	buf_free(&shifted);
	return fits;
}

static bool
has_indent_with(struct span text, char blank)
{
	while (text.length > 0) {
		struct span indent = span_indent(span_next_line(&text));

		if (memchr(indent.text, blank, indent.length) != NULL)
			return true;
	}
	return false;
}

bool
edit_indent_find_shift(struct span quoted, struct span real, struct indent_shift *shift)
{
	/* Lines indented with tabs alone should not gain spaces, even if the quote shows none. */
	bool wants_tabs = has_indent_with(real, '\t') && !has_indent_with(real, ' ');

	for (size_t unit = wants_tabs ? FOUR_SPACES_TO_TAB : SAME_UNIT; unit < COUNT_OF(units);
	     unit++) {
		*shift = (struct indent_shift){ .unit = unit };
		if (try_unit(quoted, real, shift))
			return true;
	}
	return false;
}
