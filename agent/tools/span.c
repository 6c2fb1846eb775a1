#include "agent/tools/span.h"

#include <string.h>

struct span
span_next_line(struct span *rest)
{
	const char *newline = memchr(rest->text, '\n', rest->length);
	struct span line = { rest->text,
		newline != NULL ? (size_t)(newline - rest->text) + 1 : rest->length };

	rest->text += line.length;
	rest->length -= line.length;
	return line;
}

struct span
span_indent(struct span line)
{
	size_t length = 0;

	while (length < line.length && (line.text[length] == ' ' || line.text[length] == '\t'))
		length++;
	return (struct span){ line.text, length };
}

bool
span_is_blank(struct span line)
{
	size_t length = span_indent(line).length;

	length += length < line.length && line.text[length] == '\r';
	return length == line.length || line.text[length] == '\n';
}
