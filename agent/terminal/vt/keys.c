#include "agent/terminal/vt/keys.h"

#include <string.h>

#include "lib/text.h"

static const struct {
	const char *name;
	const char *bytes;
	const char *application_bytes; /* where a program can ask for others */
} keys[] = {
	{ "enter", "\r" },
	{ "escape", "\x1b" },
	{ "tab", "\t" },
	{ "space", " " },
	{ "backspace", "\x7f" },
	{ "delete", "\x1b[3~" },
	{ "page-up", "\x1b[5~" },
	{ "page-down", "\x1b[6~" },
	{ "up", "\x1b[A", "\x1bOA" },
	{ "down", "\x1b[B", "\x1bOB" },
	{ "right", "\x1b[C", "\x1bOC" },
	{ "left", "\x1b[D", "\x1bOD" },
	{ "home", "\x1b[H", "\x1bOH" },
	{ "end", "\x1b[F", "\x1bOF" },
};

bool
keys_press(struct buf *out, const char *name, bool application_keys)
{
	if (text_starts_with(name, "ctrl-") && strlen(name) == strlen("ctrl-c")) {
		buf_putc(out, (char)(name[strlen("ctrl-")] & 0x1f));
		return true;
	}
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (!text_equal(name, keys[i].name))
			continue;
		bool special = application_keys && keys[i].application_bytes != NULL;
		buf_puts(out, special ? keys[i].application_bytes : keys[i].bytes);
		return true;
	}
	return false;
}

void
keys_type(struct buf *out, const char *text, size_t length)
{
	for (size_t at = 0; at < length; at++) {
		if (text[at] != '\n')
			buf_putc(out, text[at]);
		else if (at == 0 || text[at - 1] != '\r')
			buf_putc(out, '\r');
	}
}
