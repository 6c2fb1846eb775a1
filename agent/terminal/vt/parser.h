/* Splits a terminal's output into characters and control functions, wherever its reads are cut. */
#ifndef AGENT_TERMINAL_VT_PARSER_H
#define AGENT_TERMINAL_VT_PARSER_H

#include <stddef.h>
#include <stdint.h>

#define VT_MAX_PARAMS 16 /* further ones are ignored */
#define VT_MAX_VALUE 9999

struct vt_sequence {
	char introducer;   /* '[' for a control sequence, or 0 for a plain escape */
	char prefix;       /* such as the ? of a private mode, or 0 */
	char intermediate; /* or 0 */
	char final;
	int params[VT_MAX_PARAMS]; /* 0 where left out */
	int count;
};

/* Strings (titles, links, images) are skipped. Malformed UTF-8 arrives as U+FFFD. */
struct vt_sink {
	void (*print)(void *arg, uint32_t codepoint);
	void (*control)(void *arg, char byte);
	void (*sequence)(void *arg, const struct vt_sequence *sequence);
};

/* Start from { 0 }, which also forgets a sequence that was cut short. */
struct vt_parser {
	enum {
		VT_TEXT,
		VT_ESCAPE,
		VT_PARAMS,
		VT_STRING
	} state;
	struct vt_sequence sequence;
	char character[4];
	size_t have; /* bytes of that character, while it is unfinished */
};

void vt_parser_feed(struct vt_parser *parser, const char *bytes, size_t length,
    const struct vt_sink *sink, void *arg);

/* A parameter that is a count or a position, for which 0 means 1. */
int vt_param_count(const struct vt_sequence *sequence, int index);

#endif
