/*
 * Replacing a quoted piece of a text. The quote is looked for as it is, and then with more and more
 * normalized (edit_normalize.h). The first way that finds it decides, and it must find one place
 * only. Nothing is ever changed because it is merely similar.
 */
#ifndef AGENT_TOOLS_FILES_EDIT_H
#define AGENT_TOOLS_FILES_EDIT_H

#include <stdbool.h>

#include "lib/buf.h"
#include "lib/error.h"

struct edit {
	const char *old_text, *new_text;
	bool replace_all;
	size_t max_bytes; /* of the result */

	size_t replacements;
	const char *note; /* what the caller should know about how it went, or NULL */
};

/* Fills `out` with the edited text. An error may quote lines of `text`. */
int edit_apply(struct edit *edit, const struct buf *text, struct buf *out, struct error *err);

#endif
