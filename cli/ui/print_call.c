#include "cli/ui/print_call.h"

#include <string.h>

#include "cli/ui/print.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/tools/network.h"

#define MAX_LOGGED_BYTES 200
#define MAX_BLANKS 48
#define LONG_COMMAND_BYTES 600
#define GUTTER "  │ "

/* Of an entry or a card. A client names itself, so a token's name stays in sight. */
static void
print_asker(FILE *to, enum style style, const json_t *call)
{
	const char *caller = json_get_or_empty(call, "caller"),
		   *client = json_get_text(call, "client");

	if (client == NULL)
		print_styled(to, style, "%s", caller);
	else if (text_equal(caller, CALLER_LOCAL))
		print_styled(to, style, "%s", client);
	else
		print_styled(to, style, "%s (%s)", caller, client);
}

static char *
describe_call(const json_t *entry)
{
	json_t *arguments = json_object_get(entry, "arguments"), *value;
	const char *key;
	struct buf text = { 0 };
	bool connects = text_equal(json_get_text(entry, "tool"), NETWORK_CONNECT_TOOL);

	if (connects &&
	    text_equal(json_get_text(json_object_get(entry, "context"), "runner"), "client"))
		return xasprintf("fetch %s", json_get_or_empty(entry, "command"));
	if (connects)
		return xasprintf("connect to %s  by $ %s", json_get_or_empty(arguments, "host"),
		    json_get_or_empty(entry, "command"));
	if (json_is_string(json_object_get(entry, "command")))
		return xasprintf("$ %s", json_get_or_empty(entry, "command"));
	buf_puts(&text, json_get_or_empty(entry, "tool"));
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
print_outcome(const json_t *entry)
{
	const char *answer = json_get_text(entry, "answer"),
		   *outcome = json_get_or_empty(entry, "outcome");
	const char *error = json_get_text(entry, "error");

	if (text_equal(json_get_or_empty(entry, "verdict"), "deny")) {
		print_styled(stdout, STYLE_DIM, "  (%s)", json_get_or_empty(entry, "reason"));
		return;
	}
	if (text_equal(answer, "deny") || text_equal(answer, "expired")) {
		print_styled(stdout, STYLE_RED, "  (%s)",
		    text_equal(answer, "deny") ? "denied by the operator" : "not answered in time");
		if (json_get_text(entry, "answer_reason") != NULL)
			print_styled(
			    stdout, STYLE_PLAIN, "  \"%s\"", json_get_text(entry, "answer_reason"));
		/* An entry has no duration while its call is kept for a retry. */
		if (error != NULL && !json_is_number(json_object_get(entry, "duration_ms")))
			print_styled(stdout, STYLE_DIM, "  (%s)", error);
		return;
	}
	if (answer != NULL)
		print_styled(stdout, STYLE_GREEN, "  (approved %s)", answer);
	if (text_equal(outcome, "done") && error != NULL)
		print_styled(stdout, STYLE_DIM, "  (failed: %s)", error);
	else if (error != NULL)
		print_styled(stdout, STYLE_DIM, "  (%s: %s)",
		    text_equal(outcome, "unknown")       ? "outcome unknown"
			: text_equal(outcome, "pending") ? "not run yet"
							 : "not run",
		    error);
	else if (text_equal(outcome, "pending") &&
	    (answer != NULL || text_equal(json_get_text(entry, "verdict"), "allow")))
		print_styled(stdout, STYLE_DIM, "  (not started)");
	else if (!text_equal(outcome, "done"))
		print_styled(stdout, STYLE_DIM, "  (%s)", outcome);
	else if (json_get_integer(entry, "exit_code", 0) != 0)
		print_styled(stdout, STYLE_DIM, "  (exit code %lld)",
		    json_get_integer(entry, "exit_code", 0));
}

void
print_call_entry(const json_t *entry, bool in_full)
{
	const char *verdict = json_get_or_empty(entry, "verdict"),
		   *workspace = json_get_text(entry, "workspace");
	char *time = print_time_of(json_get_or_empty(entry, "time"), in_full);
	char *call = describe_call(entry);
	char *shortened = text_escaped(call, in_full ? SIZE_MAX : MAX_LOGGED_BYTES);

	if (in_full)
		print_styled(stdout, STYLE_DIM, "%-6lld ", json_get_integer(entry, "id", 0));
	print_styled(stdout, STYLE_DIM, "%s  ", time);
	print_styled(stdout, print_style_of(verdict), "%-7s  ", verdict);
	print_asker(stdout, STYLE_DIM, entry);
	print_styled(stdout, STYLE_DIM, " → ");
	print_styled(stdout, STYLE_BOLD, "%s  ", workspace != NULL ? workspace : "hub");
	fputs(shortened, stdout);
	if (in_full && json_get_bool(entry, "contained", false))
		print_styled(stdout, STYLE_DIM, "  (contained)");
	print_outcome(entry);
	putchar('\n');
	free(shortened);
	free(call);
	free(time);
}

/* The gutter keeps a line from passing for ours. Padding is counted, so it hides nothing. */
static void
print_span(FILE *to, enum style style, const char *bytes, size_t length)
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
			print_styled(to, style, "%s", buf_text(&line));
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
print_marked_command(FILE *to, const json_t *card)
{
	const char *command = json_get_or_empty(card, "command");
	size_t length = json_string_length(json_object_get(card, "command")), index;
	bool *marked = xcalloc(length + 1, sizeof(bool));
	json_t *part;

	json_array_foreach(json_object_get(card, "parts"), index, part) {
		size_t start = (size_t)json_get_integer(part, "start", 0),
		       end = (size_t)json_get_integer(part, "end", 0);
		/* Marking the whole line would hide the marks of single parts. */
		if (end - start < length || json_array_size(json_object_get(card, "parts")) == 1)
			for (size_t i = start; i < end && i < length; i++)
				marked[i] = true;
	}
	fputs(GUTTER, to);
	for (size_t start = 0, end; start < length; start = end) {
		for (end = start; end < length && marked[end] == marked[start];)
			end++;
		bool brackets = marked[start] && end - start < length && !print_has_colour(to);
		fputs(brackets ? "»" : "", to);
		print_span(
		    to, marked[start] ? STYLE_MARKED : STYLE_PLAIN, command + start, end - start);
		fputs(brackets ? "«" : "", to);
	}
	fputc('\n', to);
	free(marked);
}

void
print_call_diff(FILE *to, const json_t *text)
{
	const char *line = json_string_value(text), *end = line + json_string_length(text);

	for (size_t length; line != NULL && line < end; line += length + 1) {
		const char *newline = memchr(line, '\n', (size_t)(end - line));
		length = (size_t)((newline != NULL ? newline : end) - line);
		fputs(GUTTER, to);
		print_span(to,
		    *line == '+'       ? STYLE_GREEN
			: *line == '-' ? STYLE_RED
				       : STYLE_PLAIN,
		    line, length);
		fputc('\n', to);
	}
}

/* Those that a command line or a diff does not already show. */
static void
print_arguments(FILE *to, const json_t *card)
{
	bool has_preview = json_is_string(json_object_get(card, "preview"));
	const char *key;
	json_t *value;

	json_object_foreach(json_object_get(card, "arguments"), key, value) {
		if (json_equal(value, json_object_get(card, "command")) ||
		    json_equal(value, json_object_get(card, "host")) ||
		    text_equal(key, "max_bytes") || text_equal(key, "wait") ||
		    (has_preview && (text_equal(key, "content") || text_ends_with(key, "_text"))))
			continue;
		char *formatted = json_format(value);
		print_styled(to, STYLE_DIM, "  %s: ", key);
		print_span(to, STYLE_PLAIN, formatted, strlen(formatted));
		fputc('\n', to);
		free(formatted);
	}
}

/* The commands of the parts that ask, as a list for each reason. */
static json_t *
commands_by_reason(const json_t *parts)
{
	json_t *reasons = json_object(), *part;
	size_t index;

	json_array_foreach(parts, index, part) {
		const char *reason = json_get_or_empty(part, "reason");
		const char *earlier = json_get_text(reasons, reason);
		char *command = text_escaped(json_get_or_empty(part, "command"), 80);

		json_object_set_new(reasons, reason,
		    earlier != NULL ? json_sprintf("%s; %s", earlier, command)
				    : json_text(command));
		free(command);
	}
	return reasons;
}

static void
print_reasons(FILE *to, const json_t *card)
{
	const json_t *parts = json_object_get(card, "parts");
	json_t *reasons = commands_by_reason(parts), *commands;
	bool quote = json_object_size(reasons) > 1 ||
	    json_string_length(json_object_get(card, "command")) > LONG_COMMAND_BYTES;
	const char *reason;

	if (json_array_size(parts) == 0) {
		print_styled(to, STYLE_DIM, "  why: ");
		print_styled(to, STYLE_PLAIN, "%s\n", json_get_or_empty(card, "reason"));
	}
	json_object_foreach(reasons, reason, commands) {
		print_styled(to, STYLE_DIM, "  why: ");
		print_styled(to, STYLE_PLAIN, "%s%s%s\n", quote ? json_string_value(commands) : "",
		    quote ? ": " : "", reason);
	}
	json_decref(reasons);
	/* Without parts, the card's own reason has said it. */
	if (json_get_text(card, "secret_file") != NULL && json_array_size(parts) > 0) {
		print_styled(to, STYLE_DIM, "  why: ");
		print_styled(to, STYLE_PLAIN,
		    "this workspace has a secret file, %s, which its commands can read\n",
		    json_get_text(card, "secret_file"));
	}
}

static void
print_always(FILE *to, const json_t *card)
{
	const json_t *choice = json_object_get(card, "proposal"), *line;
	size_t index;

	if (!json_is_object(choice))
		choice = json_array_get(json_object_get(card, "always"), 0);
	if (json_get_text(card, "secret_file") != NULL) {
		print_styled(to, STYLE_DIM,
		    "  Any yes settles the secret files for this workspace, until you revoke that grant.\n");
		if (json_array_size(json_object_get(card, "parts")) == 0)
			return;
	}
	if (choice == NULL) {
		print_styled(to, STYLE_DIM, "  It cannot be remembered: it asks every time.\n");
		return;
	}
	if (json_get_text(choice, "prefix") != NULL) {
		print_styled(to, STYLE_DIM, "  It can be remembered only by a prefix.\n");
		return;
	}
	json_array_foreach(json_object_get(choice, "covers"), index, line) {
		print_styled(to, STYLE_DIM, "  always covers: ");
		print_span(to, STYLE_PLAIN, json_string_value(line), json_string_length(line));
		fputc('\n', to);
	}
	if (json_get_integer(choice, "more", 0) > 0)
		print_styled(
		    to, STYLE_DIM, "  And %lld more.\n", json_get_integer(choice, "more", 0));
	if (!json_get_bool(choice, "whole", true))
		print_styled(to, STYLE_DIM, "  The rest will ask again.\n");
}

static void
print_host(FILE *to, const json_t *card)
{
	if (json_get_text(card, "host") == NULL)
		return;
	char *host = text_escaped(json_get_text(card, "host"), SIZE_MAX);

	print_styled(to, STYLE_PLAIN, "  A connection to ");
	print_styled(to, STYLE_BOLD, "%s", host);
	print_styled(to, STYLE_PLAIN, ", %s:\n",
	    json_get_bool(card, "runs_in_client", false) ? "to fetch" : "by this command");
	free(host);
}

void
print_call_card(FILE *to, const json_t *card)
{
	char *expiry = print_time_of(json_get_or_empty(card, "expires_at"), false);
	const char *place =
	    json_get_text(card, json_get_text(card, "cwd") != NULL ? "cwd" : "root");

	print_styled(to, STYLE_AMBER, "approval %s", json_get_or_empty(card, "id"));
	fputs("  ", to);
	print_asker(to, STYLE_PLAIN, card);
	print_styled(to, STYLE_PLAIN, " asks for %s in ", json_get_or_empty(card, "tool"));
	print_styled(to, STYLE_BOLD, "%s", json_get_or_empty(card, "workspace"));
	print_styled(to, STYLE_DIM, "  (%s%sexpires %s)\n", place != NULL ? place : "",
	    place != NULL ? ", " : "", expiry);
	print_host(to, card);
	print_marked_command(to, card);
	print_arguments(to, card);
	print_call_diff(to, json_object_get(card, "preview"));
	if (!json_get_bool(card, "sandbox", true))
		print_styled(to, STYLE_RED,
		    "  It would run outside the sandbox. With no sandbox, it can read the operator's token.\n");
	else if (json_get_text(card, "level_note") != NULL)
		print_styled(to,
		    json_get_bool(card, "contained", false) ? STYLE_GREEN : STYLE_AMBER, "  %s\n",
		    json_get_text(card, "level_note"));
	if (json_get_bool(card, "abridged", false))
		print_styled(to, STYLE_RED, "  It is too long to show whole.\n");
	print_reasons(to, card);
	print_always(to, card);
	free(expiry);
}
