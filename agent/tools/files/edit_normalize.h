/* Text with the differences taken out that a model tends to get wrong when it quotes a file. */
#ifndef AGENT_TOOLS_FILES_EDIT_NORMALIZE_H
#define AGENT_TOOLS_FILES_EDIT_NORMALIZE_H

#include "lib/buf.h"

struct span {
	const char *text;
	size_t length;
};

/* CRLF always becomes LF. */
enum fold_option {
	FOLD_TRAILING = 1 << 0,    /* drop blanks at the end of a line */
	FOLD_INDENT = 1 << 1,      /* drop blanks at its start */
	FOLD_PUNCTUATION = 1 << 2, /* typographic quotes, dashes and spaces become ASCII */
};

/* A walk through a text and its folded form together. Set `source` and `options`. */
struct fold_cursor {
	struct span source;
	unsigned options;
	size_t at, folded_at;
	size_t kept_until; /* blanks before this are known to stay */
};

void fold_append(struct buf *out, struct span source, unsigned options);

/*
 * The place in the source of a place in the folded text: just after the last byte that went into
 * what precedes it. Places must be asked for in order.
 */
size_t fold_seek(struct fold_cursor *cursor, size_t folded_at);

#endif
