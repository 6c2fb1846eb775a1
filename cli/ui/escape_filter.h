/*
 * Passes a program's output on to the person's own terminal, except what would do more there than
 * draw: questions, whose answers would come back as if the person had typed them, and strings,
 * which set the clipboard or the title.
 */
#ifndef CLI_UI_ESCAPE_FILTER_H
#define CLI_UI_ESCAPE_FILTER_H

#include <stdbool.h>

#include "agent/terminal/vt/parser.h"
#include "lib/buf.h"

/* Start from { 0 }. */
struct escape_filter {
	bool live;      /* past the history: a program may ask where the cursor is */
	struct buf out; /* for the caller to write and empty */
	struct vt_parser parser;
	struct buf sequence;
	bool alternate;
};

void escape_filter_feed(struct escape_filter *filter, const char *bytes, size_t length);

/* Appends to `out` what turns off the modes that a program may have left on. */
void escape_filter_finish(struct escape_filter *filter);
void escape_filter_clear(struct escape_filter *filter);

#endif
