/* How a model's indentation relates to a file's: another unit, then more or less of it. */
#ifndef AGENT_TOOLS_FILES_EDIT_INDENT_H
#define AGENT_TOOLS_FILES_EDIT_INDENT_H

#include <stdbool.h>

#include "agent/tools/files/edit_normalize.h"

/* Zeroed, it changes nothing. `added` points into the file's text. */
struct indent_shift {
	size_t unit;
	struct span added;
	size_t removed;
};

/* Takes the next line off `rest`, with its line end. */
struct span span_next_line(struct span *rest);

/* The blanks with which a line starts; and whether it has nothing else. */
struct span indent_of(struct span line);
bool indent_is_all(struct span line);

/* Finds the one shift that gives each line of `quoted` the indentation of its line in `real`. */
bool indent_find_shift(struct span quoted, struct span real, struct indent_shift *shift);

/* Appends a line with its indentation shifted. */
void indent_apply(struct buf *out, struct span line, const struct indent_shift *shift);

#endif
