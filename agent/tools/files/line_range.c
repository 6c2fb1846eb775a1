#include "agent/tools/files/line_range.h"

#include <string.h>

#include "lib/format/encoding.h"
#include "lib/text.h"

static bool
wants_line(const struct page *page)
{
	return page->total_lines >= page->offset && page->kept_lines < page->limit &&
	    !page->is_full;
}

static void
keep_line(struct page *page)
{
	const char *text = buf_text(&page->line);
	size_t length = page->line.length;

	if (length > 0 && text[length - 1] == '\r')
		length--;
	page->is_full = page->content.length + (page->kept_lines > 0) + length > page->max_bytes;
	page->is_cut = page->is_full && page->kept_lines == 0;
	if (page->is_full && !page->is_cut)
		return;
	if (page->kept_lines++ > 0)
		buf_putc(&page->content, '\n');
	buf_append(&page->content, text, utf8_cut(text, length, page->max_bytes));
	buf_truncate(&page->line, 0);
}

void
page_feed(struct page *page, const char *text, size_t length)
{
	const char *end = text + length;

	if (!page->has_begun && length >= 3 && memcmp(text, UTF8_BOM, 3) == 0)
		text += 3;
	page->has_begun |= length > 0;
	while (text < end) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));

		page->is_in_line = newline == NULL;
		if (wants_line(page)) {
			buf_append(
			    &page->line, text, (size_t)((newline != NULL ? newline : end) - text));
			if (newline != NULL)
				keep_line(page);
		}
		if (newline == NULL)
			return;
		page->total_lines++;
		text = newline + 1;
	}
}

void
page_finish(struct page *page)
{
	if (page->is_in_line && wants_line(page))
		keep_line(page);
	page->total_lines += page->is_in_line;
	buf_free(&page->line);
}
