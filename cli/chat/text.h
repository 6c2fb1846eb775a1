/*
 * A model's text as it streams in, printed a row at a time. It is escaped and indented, so it can
 * neither steer the terminal nor pass for one of our lines. On a terminal it is wrapped at words,
 * and headings, **bold** and `code` are styled.
 */
#ifndef CLI_CHAT_TEXT_H
#define CLI_CHAT_TEXT_H

#include "cli/ui/print.h"
#include "lib/buf.h"

/* Start from { to, style }. */
struct chat_text {
	FILE *to;
	enum style style;
	const char *mark;      /* optional: one column, in the margin of the first row */
	struct buf row;        /* escaped, and not yet printed */
	size_t hanging_indent; /* how far a wrapped row of this line is indented */
	bool in_fence, is_wrapped, has_begun, blank_pending;
};

/* `text` is whole characters. */
void chat_text_write(struct chat_text *flow, const char *text, size_t length);

/* Prints the last row, and frees what it holds. It can then be used again. */
void chat_text_end(struct chat_text *flow);

/* Both at once, for a text that is whole. */
void chat_text_paragraph(
    FILE *to, enum style style, const char *mark, const char *text, size_t length);

/* Prints text for a pipe or a file: as it is, but for control characters other than line ends. */
void chat_text_print_plain(FILE *to, const json_t *text);

/* The terminal's width, or 0 if it is none. */
size_t chat_text_columns(FILE *to);

/* Ends a line of which `used_columns` are printed, cutting it to the terminal's width. */
void chat_text_line(FILE *to, enum style style, size_t used_columns, const char *format, ...)
    PRINTF_LIKE(4, 5);

#endif
