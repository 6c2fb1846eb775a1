/* Some lines of a text that arrives in pieces, and the count of all of them. */
#ifndef AGENT_TOOLS_FILES_LINE_RANGE_H
#define AGENT_TOOLS_FILES_LINE_RANGE_H

#include <stdbool.h>

#include "lib/buf.h"

/* Set the first four members and zero the rest; free `content` and `preceding` afterwards. */
struct line_range {
	size_t offset, limit; /* lines to skip, and to keep */
	size_t max_bytes;     /* of `content` */
	size_t max_preceding; /* so much of the skipped lines' end is kept, at least */

	struct buf content; /* the lines joined by LF, without CR before it or a byte-order mark */
	struct buf preceding;
	size_t kept_lines;
	size_t total_lines;
	bool is_full;    /* max_bytes ended the range early */
	bool is_cut;     /* even its first line did not fit, and only the start of that is kept */
	bool has_begun;  /* some text has come */
	bool is_in_line; /* the last line has had no LF yet */
	struct buf line;
};

/* A piece must hold whole UTF-8 characters. */
void line_range_feed(struct line_range *range, const char *text, size_t length);
void line_range_finish(struct line_range *range);

#endif
