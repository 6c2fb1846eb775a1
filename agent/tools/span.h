/* A borrowed piece of a text, read line by line. */
#ifndef AGENT_TOOLS_SPAN_H
#define AGENT_TOOLS_SPAN_H

#include <stdbool.h>
#include <stddef.h>

struct span {
	const char *text;
	size_t length;
};

/* Takes the next line off `rest`, with its line end. */
struct span span_next_line(struct span *rest);

/* The blanks with which a line starts; and whether it has nothing else. */
struct span span_indent(struct span line);
bool span_is_blank(struct span line);

#endif
