/* Text with the differences taken out that a model tends to get wrong when it quotes a file. */
#ifndef AGENT_TOOLS_FILES_EDIT_NORMALIZE_H
#define AGENT_TOOLS_FILES_EDIT_NORMALIZE_H

#include "agent/tools/span.h"
#include "lib/buf.h"

/* CRLF always becomes LF. */
enum normalize_option {
	NORMALIZE_TRAILING = 1 << 0,    /* drop blanks at the end of a line */
	NORMALIZE_INDENT = 1 << 1,      /* drop blanks at its start */
	NORMALIZE_PUNCTUATION = 1 << 2, /* typographic quotes, dashes and spaces become ASCII */
};

/* A walk through a text and its normalized form together. Set `source` and `options`. */
struct normalize_cursor {
	struct span source;
	unsigned options;
	size_t at, normalized_at;
	size_t kept_until; /* blanks before this are known to stay */
};

void edit_normalize_append(struct buf *out, struct span source, unsigned options);

/*
 * The place in the source of a place in the normalized text: just after the last byte that went
 * into what precedes it. Places must be asked for in order.
 */
size_t edit_normalize_seek(struct normalize_cursor *cursor, size_t normalized_at);

#endif
