#include "cli/policy/literal.h"

#include <string.h>

#include "lib/text.h"

void
literal_append(struct buf *regex, const char *text)
{
	size_t length = strlen(text);

	for (size_t at = 0, size; at < length; at += size) {
		uint32_t character;

		size = utf8_decode(text + at, length - at, &character);
		if (size == 0) {
			character = (unsigned char)text[at];
			size = 1;
		}
		if (character < ' ' || character > '~' || strchr("\\'\"", (int)character) != NULL)
			buf_printf(regex, "\\x{%x}", character);
		else if (strchr("^$.|?*+()[]{}", (int)character) != NULL)
			buf_printf(regex, "\\%c", (int)character);
		else
			buf_putc(regex, (char)character);
	}
}
