/* How a model's indentation relates to a file's: another unit, then more or less of it. */
#ifndef AGENT_TOOLS_FILES_EDIT_INDENT_H
#define AGENT_TOOLS_FILES_EDIT_INDENT_H

#include <stdbool.h>

#include "agent/tools/span.h"
#include "lib/buf.h"

/* Zeroed, it changes nothing. `added` points into the file's text. */
struct indent_shift {
	size_t unit;
	struct span added;
	size_t removed;
};

/* Finds the one shift that gives each line of `quoted` the indentation of its line in `real`. */
bool edit_indent_find_shift(struct span quoted, struct span real, struct indent_shift *shift);

/* Appends a line with its indentation shifted. */
void edit_indent_apply(struct buf *out, struct span line, const struct indent_shift *shift);

#endif
