#include "agent/terminal/display.h"

#include <string.h>

#include "lib/os/path.h"
#include "lib/text.h"

#define SHOWN_COMMAND_MAX_BYTES KIB(2)

#define ERASE_LINE "\r\x1b[K"
/* Plain colours and letters, and a visible cursor. */
#define PLAIN_TEXT "\x1b[m\x1b(B\x1b[?25h"
#define MAIN_SCREEN "\x1b[?1049l"

void
display_bytes(struct terminal *terminal, const char *bytes, size_t length)
{
	ring_append(&terminal->bytes, bytes, length);
	screen_feed(terminal->screen, bytes, length);
	terminal_notify(terminal, TERMINAL_OUTPUT);
}

static void
display_text(struct terminal *terminal, const char *text)
{
	display_bytes(terminal, text, strlen(text));
}

void
display_fresh_line(struct terminal *terminal)
{
	if (screen_is_alternate(terminal->screen))
		display_text(terminal, MAIN_SCREEN);
	display_text(terminal, PLAIN_TEXT);
	if (!screen_at_line_start(terminal->screen))
		display_text(terminal, "\r\n");
}

void
display_line(struct terminal *terminal, const char *text)
{
	transcript_add_line(terminal->transcript, text);
	display_text(terminal, text);
	display_text(terminal, "\r\n");
}

/* What the shell's own prompt looks like, and the command after it. */
static char *
prompt_line(const struct terminal *terminal, const char *command)
{
	const char *home = terminal->agent->home;
	bool at_home = strlen(home) > 1 && path_is_within(terminal->cwd, home);
	char *folder = text_escaped(terminal->cwd + (at_home ? strlen(home) : 0), KIB(1));
	char *shown = text_escaped(command, SHOWN_COMMAND_MAX_BYTES);
	char *line = xasprintf("%s%s$ %s", at_home ? "~" : "", folder, shown);

	free(folder);
	free(shown);
	return line;
}

void
display_erase_line(struct terminal *terminal)
{
	display_text(terminal, ERASE_LINE);
}

void
display_prompt(struct terminal *terminal)
{
	char *prompt = prompt_line(terminal, "");

	display_erase_line(terminal);
	display_text(terminal, prompt);
	free(prompt);
}

void
display_command(struct terminal *terminal, const char *command)
{
	char *line = prompt_line(terminal, command);

	display_erase_line(terminal);
	display_line(terminal, line);
	free(line);
}
