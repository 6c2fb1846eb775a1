/* Splits a terminal's output into characters and control functions, wherever its reads are cut. */
#ifndef AGENT_TERMINAL_VT_PARSER_H
#define AGENT_TERMINAL_VT_PARSER_H

#include <stddef.h>
#include <stdint.h>

#define ESCAPE_MAX_PARAMS 16 /* further ones are ignored */
#define ESCAPE_MAX_VALUE 9999

struct escape_sequence {
	char introducer;   /* '[' for a control sequence, or 0 for a plain escape */
	char prefix;       /* such as the ? of a private mode, or 0 */
	char intermediate; /* or 0 */
	char final;
	int params[ESCAPE_MAX_PARAMS]; /* 0 where left out */
	int count;
};

/* Strings (titles, links, images) are skipped. Malformed UTF-8 arrives as U+FFFD. */
struct escape_sink {
	void (*print)(void *arg, uint32_t codepoint);
	void (*control)(void *arg, char byte);
	void (*sequence)(void *arg, const struct escape_sequence *sequence);
};

/* Start from { 0 }, which also forgets a sequence that was cut short. */
struct escape_parser {
	enum {
		ESCAPE_TEXT,
		ESCAPE_BEGUN,
		ESCAPE_PARAMS,
		ESCAPE_STRING
	} state;
	struct escape_sequence sequence;
	char character[4];
	size_t have, need; /* bytes of that character */
};

void escape_feed(struct escape_parser *parser, const char *bytes, size_t length,
    const struct escape_sink *sink, void *arg);

/* A parameter that is a count or a position, for which 0 means 1. */
int escape_count(const struct escape_sequence *sequence, int index);

#endif
