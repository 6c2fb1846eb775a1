#include "agent/terminal/question.h"

#include <string.h>

#include "agent/terminal/table.h"
#include "lib/regex.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define SHOWN_LINES 8
#define SHOWN_COMMAND_BYTES KIB(4)

static const char *
last_lines(const struct buf *text, int count)
{
	const char *start = buf_text(text), *at = start + text_trim_end(start, text->length);

	while (at > start && (at[-1] != '\n' || --count > 0))
		at--;
	return at;
}

/* By its words, since ssh and full-screen programs leave no trace of it in the terminal's modes. */
static bool
asks_for_secret(const struct terminal *terminal)
{
	static struct regex *words;
	struct buf screen = { 0 };
	struct error err;

	if (words == NULL)
		words = xcheck(regex_compile(
		    "passw|pass ?(?:phrase|code)|secret|token|credential|(?:verification|auth\\w*|2fa) code|\\b(?:pin|otp)\\b|(?<!any )(?<![a-z])key\\b",
		    REGEX_IGNORE_CASE, &err));
	screen_render(terminal->screen, &screen);

	const char *prompt =
	    screen_is_alternate(terminal->screen) ? buf_text(&screen) : last_lines(&screen, 1);
	bool asks = regex_search(words, prompt, strlen(prompt)) != REGEX_NO_MATCH;

	buf_free(&screen);
	return asks;
}

/* Places in the output serve as names: facts go into the audit log, which keeps no output. */
void
question_observe(struct terminal *terminal, struct tool_facts *out)
{
	if (json_object_get(out->wanted, FACT_SECRET_INPUT) != NULL) {
		terminal_drain(terminal);
		out->takes_plain_input =
		    terminal_echoes_input(terminal) && !asks_for_secret(terminal);
	}
	if (json_object_get(out->wanted, FACT_PROGRAM) == NULL)
		return;
	bool asks = terminal_awaits_input(terminal);

	terminal_drain(terminal);
	if (terminal_is_busy(terminal))
		out->program = terminal->command_at + 1;
	/* A full-screen program may draw for as long as it waits. */
	if (asks && !screen_is_alternate(terminal->screen))
		out->question = terminal->bytes.end;
}

char *
question_preview(struct agent *agent, const json_t *arguments, struct error *err)
{
	const struct terminal *terminal = terminals_find(agent->terminals, arguments, err);
	struct buf screen = { 0 };

	if (terminal == NULL)
		return NULL;
	if (!terminal_is_busy(terminal) || terminal->command == NULL)
		return xstrdup("No program is running in this terminal.");
	screen_render(terminal->screen, &screen);

	char *command = text_escaped(terminal->command, SHOWN_COMMAND_BYTES);
	char *preview = xasprintf("The input goes to: %s\nIts terminal shows:\n%s", command,
	    screen_is_alternate(terminal->screen) ? buf_text(&screen)
						  : last_lines(&screen, SHOWN_LINES));
	free(command);
	buf_free(&screen);
	return preview;
}
