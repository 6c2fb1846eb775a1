/*
 * Codex's .rules files. They are Starlark programs, and none is run: calls whose arguments are
 * strings, lists or names for those are read, and any other statement is reported.
 */
#include <sys/param.h>

#include "cli/policy/literal.h"
#include "cli/setup/rules/formats.h"
#include "lib/text.h"
#include "policy/shell/names.h"

#define MAX_DEPTH 8

struct reader {
	struct client_rules *rules;
	const char *at;
	json_t *variables;
};

static void
skip_space(struct reader *reader)
{
	while (*(reader->at += strspn(reader->at, " \t\r\n")) == '#')
		reader->at += strcspn(reader->at, "\n");
}

static bool
take(struct reader *reader, char token)
{
	skip_space(reader);
	if (*reader->at != token)
		return false;
	reader->at++;
	return true;
}

static const char *
take_name(struct reader *reader)
{
	skip_space(reader);
	size_t length = name_length(reader->at);

	reader->at += length;
	return arena_copy(&reader->rules->arena, reader->at - length, length);
}

/* Moves past it even if it gives NULL, for an escape that is not plain or a missing end. */
static json_t *
read_string(struct reader *reader, bool is_raw)
{
	const char *at = reader->at, *triple = *at == '"' ? "\"\"\"" : "'''";
	const char *quote = text_starts_with(at, triple) ? triple : triple + 2;
	struct buf text = { 0 };
	bool is_plain = true;

	for (at += strlen(quote); !text_starts_with(at, quote); at++) {
		if (*at == '\0' || (*at == '\n' && quote != triple)) {
			reader->at = at;
			buf_free(&text);
			return NULL;
		}
		if (*at == '\\' && at[1] != '\0') {
			at++;
			is_plain &= is_raw || !is_one_of(*at, "abfruUvx\r\n" DIGITS);
			if (!is_raw && is_one_of(*at, "nt")) {
				buf_putc(&text, *at == 'n' ? '\n' : '\t');
				continue;
			}
			if (is_raw || !is_one_of(*at, "\\'\""))
				buf_putc(&text, '\\');
		}
		buf_putc(&text, *at);
	}
	reader->at = at + strlen(quote);
	json_t *string = is_plain ? json_text(buf_text(&text)) : NULL;

	buf_free(&text);
	return string;
}

static json_t *
read_value(struct reader *reader, int depth)
{
	const char *name = take_name(reader);

	if (is_one_of(*reader->at, "'\"") && (*name == '\0' || text_equal(name, "r")))
		return read_string(reader, *name != '\0');
	if (*name != '\0')
		return json_incref(json_object_get(reader->variables, name));
	if (depth == MAX_DEPTH || !take(reader, '['))
		return NULL;

	json_t *list = xcheck(json_array());
	while (!take(reader, ']')) {
		if (json_array_append_new(list, read_value(reader, depth + 1)) == -1 ||
		    (!take(reader, ',') && *reader->at != ']')) {
			json_decref(list);
			return NULL;
		}
	}
	return list;
}

/* After the opening parenthesis. Those without a name are prefix_rule's first two. */
static json_t *
read_arguments(struct reader *reader)
{
	json_t *arguments = xcheck(json_object());

	while (!take(reader, ')')) {
		const char *start = reader->at, *name = take_name(reader);

		if (!take(reader, '=')) {
			reader->at = start;
			name = (const char *[]){ "pattern", "decision",
				"other" }[MIN(json_object_size(arguments), 2)];
		}
		if (json_object_set_new(arguments, name, read_value(reader, 0)) == -1 ||
		    (!take(reader, ',') && *reader->at != ')')) {
			json_decref(arguments);
			return NULL;
		}
	}
	return arguments;
}

/* A word, or a list of alternatives. False for anything else. */
static bool
append_word(struct buf *regex, struct buf *samples, const json_t *word)
{
	size_t count = json_is_array(word) ? json_array_size(word) : 1;

	buf_puts(regex, count > 1 ? "(" : "");
	for (size_t i = 0; i < count; i++) {
		const char *text =
		    json_string_value(json_is_array(word) ? json_array_get(word, i) : word);

		if (text == NULL || regex->overflowed)
			return false;
		buf_puts(regex, i > 0 ? "|" : "");
		literal_append(regex, text);
		if (i == 0)
			text_shell_quote(&samples[0], text);
		if (i == count - 1)
			text_shell_quote(&samples[1], text);
	}
	buf_puts(regex, count > 1 ? ")" : "");
	return count > 0;
}

static bool
add_prefix_rule(struct client_rules *rules, const json_t *arguments)
{
	const json_t *pattern = json_object_get(arguments, "pattern");
	const char *decision = json_get_text(arguments, "decision");
	struct buf regex = { .max = CLIENT_RULE_MAX_BYTES }, samples[2] = { 0 };
	bool is_valid = json_array_size(pattern) > 0 && decision != NULL &&
	    name_in("forbidden prompt", decision);

	/* The strictest match wins, so an allow makes no exception. */
	if (json_object_get(arguments, "decision") == NULL || text_equal(decision, "allow"))
		return true;
	for (size_t i = 0; i < json_array_size(pattern) && is_valid; i++) {
		buf_puts(&regex, i > 0 ? " " : "");
		buf_puts(&samples[0], i > 0 ? " " : "");
		buf_puts(&samples[1], i > 0 ? " " : "");
		is_valid =
		    append_word(&regex, samples, json_array_get(pattern, i)) && !regex.overflowed;
	}
	if (is_valid) {
		char *shown = json_format(pattern);

		client_rules_add(rules,
		    (struct client_rule){
			.verdict = text_equal(decision, "prompt") ? VERDICT_CONFIRM : VERDICT_DENY,
			.text = arena_printf(&rules->arena, "prefix_rule(%s)", shown),
			.regex = arena_printf(&rules->arena, "%s( |$)", buf_text(&regex)),
			.start = "",
			.samples = { arena_take(&rules->arena, &samples[0]),
			    arena_printf(&rules->arena, "%s x", buf_text(&samples[1])) } });
		free(shown);
	}
	buf_free(&regex);
	buf_free(&samples[0]);
	buf_free(&samples[1]);
	return is_valid;
}

static bool
is_at_line_end(const struct reader *reader)
{
	return strchr("#\r\n", reader->at[strspn(reader->at, " \t")]) != NULL;
}

static bool
read_statement(struct reader *reader)
{
	const char *name = take_name(reader);

	if (*name != '\0' && take(reader, '=')) {
		json_t *value = read_value(reader, 0);
		bool is_known = value != NULL && is_at_line_end(reader);

		json_object_del(reader->variables, name);
		if (is_known)
			json_object_set(reader->variables, name, value);
		json_decref(value);
		return is_known;
	}
	if (!name_in("prefix_rule host_executable network_rule", name) || !take(reader, '('))
		return false;

	json_t *arguments = read_arguments(reader);
	bool is_read = arguments != NULL && is_at_line_end(reader) &&
	    (!text_equal(name, "prefix_rule") || add_prefix_rule(reader->rules, arguments));

	json_decref(arguments);
	return is_read;
}

/* To the next line that starts with a name, which no line of a block or a long call does. */
static void
skip_statement(struct reader *reader)
{
	while (*reader->at != '\0') {
		if (is_one_of(*reader->at, "'\""))
			json_decref(read_string(reader, false));
		else if (*reader->at == '#')
			reader->at += strcspn(reader->at, "\n");
		else if (*reader->at++ == '\n' && name_length(reader->at) > 0)
			break;
	}
}

void
rules_from_codex(struct client_rules *rules, const char *text)
{
	struct reader reader = { rules, text + utf8_bom_length(text), xcheck(json_object()) };
	int line = 1;

	for (skip_space(&reader); *reader.at != '\0'; skip_space(&reader)) {
		const char *start = reader.at;

		if (read_statement(&reader))
			continue;
		for (; text < start; text++)
			line += *text == '\n';
		client_rules_skip(rules,
		    arena_printf(
			&rules->arena, "line %d (%.*s)", line, (int)strcspn(start, "\r\n"), start),
		    "it is no prefix_rule of up to 1,000 bytes of plain strings and lists");
		reader.at = start;
		skip_statement(&reader);
	}
	json_decref(reader.variables);
}

void
rules_from_codex_requirements(struct client_rules *rules, const json_t *toml)
{
	json_t *table, *word;
	size_t i, j;

	json_array_foreach(
	    json_object_get(json_object_get(toml, "rules"), "prefix_rules"), i, table) {
		json_t *pattern = xcheck(json_array());
		json_t *arguments = json_build("{s:o, s:s}", "pattern", pattern, "decision",
		    json_get_or_empty(table, "decision"));

		json_array_foreach(json_object_get(table, "pattern"), j, word) {
			json_t *token = json_object_get(
			    word, json_object_get(word, "token") != NULL ? "token" : "any_of");

			json_array_append(pattern, token != NULL ? token : word);
		}
		if (!add_prefix_rule(rules, arguments))
			client_rules_skip(rules,
			    arena_printf(&rules->arena, "item %zu of rules.prefix_rules", i + 1),
			    "it needs a pattern of up to 1,000 bytes, and a decision");
		json_decref(arguments);
	}
}
