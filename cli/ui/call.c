#include "cli/ui/call.h"

#include <string.h>

#include "cli/ui/print.h"
#include "lib/text.h"

#define MAX_LOGGED_BYTES 200
#define MAX_BLANKS 48
#define LONG_COMMAND_BYTES 600
#define GUTTER "  │ "

static char *
describe_call(const json_t *entry)
{
	json_t *arguments = json_object_get(entry, "arguments"), *value;
	const char *key;
	struct buf text = { 0 };

	if (json_is_string(json_object_get(entry, "command")))
		return xasprintf("$ %s", show_text(entry, "command"));
	buf_puts(&text, show_text(entry, "tool"));
	json_object_foreach(arguments, key, value) {
		char *formatted =
		    json_is_string(value) ? xstrdup(json_string_value(value)) : json_format(value);
		buf_printf(&text, " %s=%.*s%s", key,
		    (int)utf8_cut(formatted, strlen(formatted), 60), formatted,
		    strlen(formatted) > 60 ? "…" : "");
		free(formatted);
	}
	return buf_take(&text);
}

static void
show_ending(const json_t *entry)
{
	const char *answer = json_get_text(entry, "answer"), *outcome = show_text(entry, "outcome");
	const char *error = json_get_text(entry, "error");

	if (text_equal(show_text(entry, "verdict"), "deny")) {
		show_styled(stdout, STYLE_DIM, "  (%s)", show_text(entry, "reason"));
		return;
	}
	if (text_equal(answer, "deny") || text_equal(answer, "expired")) {
		show_styled(stdout, STYLE_RED, "  (%s)",
		    text_equal(answer, "deny") ? "denied by the operator" : "not answered in time");
		return;
	}
	if (answer != NULL)
		show_styled(stdout, STYLE_GREEN, "  (approved %s)", answer);
	if (text_equal(outcome, "done") && error != NULL)
		show_styled(stdout, STYLE_DIM, "  (failed: %s)", error);
	else if (error != NULL)
		show_styled(stdout, STYLE_DIM, "  (%s: %s)",
		    text_equal(outcome, "unknown") ? "outcome unknown" : "not sent", error);
	else if (!text_equal(outcome, "done"))
		show_styled(stdout, STYLE_DIM, "  (%s)", outcome);
}

void
show_call(const json_t *entry, bool in_full)
{
	const char *verdict = show_text(entry, "verdict"),
		   *workspace = json_get_text(entry, "workspace");
	char *time = show_local_time(show_text(entry, "time"), in_full);
	char *call = describe_call(entry);
	char *shortened = text_escaped(call, in_full ? SIZE_MAX : MAX_LOGGED_BYTES);

	if (in_full)
		show_styled(stdout, STYLE_DIM, "%-6lld ", json_get_integer(entry, "id", 0));
	show_styled(stdout, STYLE_DIM, "%s  ", time);
	show_styled(stdout, show_verdict_style(verdict), "%-7s  ", verdict);
	show_styled(stdout, STYLE_DIM, "%s → ", show_text(entry, "caller"));
	show_styled(stdout, STYLE_BOLD, "%s  ", workspace != NULL ? workspace : "hub");
	fputs(shortened, stdout);
	show_ending(entry);
	putchar('\n');
	free(shortened);
	free(call);
	free(time);
}

/* Each line gets the gutter, so that none can pass for ours; and padding cannot push text out of
 * sight. */
static void
show_span(FILE *to, enum style style, const char *bytes, size_t length)
{
	struct buf line = { 0 };

	for (size_t at = 0, run; at <= length; at += run) {
		run = 0;
		while (at + run < length && (bytes[at + run] == ' ' || bytes[at + run] == '\n'))
			run++;
		size_t breaks = 0;
		for (size_t i = 0; i < run; i++)
			breaks += bytes[at + i] == '\n';
		if (run > MAX_BLANKS || breaks > 3) {
			buf_printf(&line, " [%zu blanks, %zu of them line breaks] ", run, breaks);
		} else if (at == length || bytes[at] == '\n') {
			show_styled(to, style, "%s", buf_text(&line));
			fputs(at < length ? "\n" GUTTER : "", to);
			buf_truncate(&line, 0);
			run = 1;
		} else {
			run = 1;
			buf_append(&line, bytes[at] == '\0' ? "\\x00" : bytes + at,
			    bytes[at] == '\0' ? 4 : 1);
		}
	}
	buf_free(&line);
}

static void
show_marked_command(FILE *to, const json_t *card)
{
	const char *command = show_text(card, "command");
	size_t length = json_string_length(json_object_get(card, "command")), index;
	bool *marked = xcalloc(length + 1, sizeof(bool));
	json_t *part;

	json_array_foreach(json_object_get(card, "parts"), index, part) {
		size_t start = (size_t)json_get_integer(part, "start", 0),
		       end = (size_t)json_get_integer(part, "end", 0);
		/* A doubt about the whole line must not drown the marks of single parts. */
		if (end - start < length || json_array_size(json_object_get(card, "parts")) == 1)
			for (size_t i = start; i < end && i < length; i++)
				marked[i] = true;
	}
	fputs(GUTTER, to);
	for (size_t start = 0, end; start < length; start = end) {
		for (end = start; end < length && marked[end] == marked[start];)
			end++;
		bool brackets = marked[start] && end - start < length && !show_has_colour(to);
		fputs(brackets ? "»" : "", to);
		show_span(
		    to, marked[start] ? STYLE_MARKED : STYLE_PLAIN, command + start, end - start);
		fputs(brackets ? "«" : "", to);
	}
	fputc('\n', to);
	free(marked);
}

void
show_diff(FILE *to, const json_t *text)
{
	const char *line = json_string_value(text), *end = line + json_string_length(text);

	for (size_t length; line != NULL && line < end; line += length + 1) {
		const char *newline = memchr(line, '\n', (size_t)(end - line));
		length = (size_t)((newline != NULL ? newline : end) - line);
		fputs(GUTTER, to);
		show_span(to,
		    *line == '+'       ? STYLE_GREEN
			: *line == '-' ? STYLE_RED
				       : STYLE_PLAIN,
		    line, length);
		fputc('\n', to);
	}
}

/* Those that a command line or a diff does not already show. */
static void
show_arguments(FILE *to, const json_t *card)
{
	bool has_preview = json_is_string(json_object_get(card, "preview"));
	const char *key;
	json_t *value;

	json_object_foreach(json_object_get(card, "arguments"), key, value) {
		if (json_equal(value, json_object_get(card, "command")) ||
		    text_equal(key, "max_bytes") || text_equal(key, "wait") ||
		    (has_preview && (text_equal(key, "content") || text_ends_with(key, "_text"))))
			continue;
		char *formatted = json_format(value);
		show_styled(to, STYLE_DIM, "  %s: ", key);
		show_span(to, STYLE_PLAIN, formatted, strlen(formatted));
		fputc('\n', to);
		free(formatted);
	}
}

static void
show_reasons(FILE *to, const json_t *card)
{
	const json_t *parts = json_object_get(card, "parts");
	bool quote = json_array_size(parts) > 1 ||
	    json_string_length(json_object_get(card, "command")) > LONG_COMMAND_BYTES;

	for (size_t i = 0; i == 0 || i < json_array_size(parts); i++) {
		const json_t *part = i < json_array_size(parts) ? json_array_get(parts, i) : card;
		char *command = text_escaped(show_text(part, "command"), 80);

		show_styled(to, STYLE_DIM, "  why: ");
		show_styled(to, STYLE_PLAIN, "%s%s%s", quote ? command : "", quote ? ": " : "",
		    show_text(part, "reason"));
		fputc('\n', to);
		free(command);
	}
}

void
show_approval(FILE *to, const json_t *card)
{
	char *expiry = show_local_time(show_text(card, "expires_at"), false);
	const char *place =
	    json_get_text(card, json_get_text(card, "cwd") != NULL ? "cwd" : "root");

	show_styled(to, STYLE_AMBER, "approval %s", show_text(card, "id"));
	show_styled(to, STYLE_PLAIN, "  %s asks for %s in ", show_text(card, "caller"),
	    show_text(card, "tool"));
	show_styled(to, STYLE_BOLD, "%s", show_text(card, "workspace"));
	show_styled(to, STYLE_DIM, "  (%s%sexpires %s)", place != NULL ? place : "",
	    place != NULL ? ", " : "", expiry);
	fputc('\n', to);
	show_marked_command(to, card);
	show_arguments(to, card);
	show_diff(to, json_object_get(card, "preview"));
	if (!json_get_bool(card, "sandbox", true)) {
		show_styled(to, STYLE_RED, "  It would run outside the sandbox.");
		fputc('\n', to);
	}
	if (json_get_bool(card, "abridged", false)) {
		show_styled(to, STYLE_RED, "  It is too long to show whole.");
		fputc('\n', to);
	}
	show_reasons(to, card);
	free(expiry);
}
