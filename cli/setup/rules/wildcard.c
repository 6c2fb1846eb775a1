#include "cli/setup/rules/wildcard.h"

#include "cli/policy/literal.h"
#include "lib/text.h"
#include "policy/shell/names.h"

/* A pattern holds no control character, so these can mark its wildcards. */
#define STAR "\1"
#define ONE "\2"
#define FILLER 'x'

static bool
is_usable(struct client_rules *rules, const struct client_rule *rule, const char *pattern)
{
	const char *why = strlen(pattern) > CLIENT_RULE_MAX_BYTES ? "it is longer than 1,000 bytes"
	    : !text_is_printable(pattern) ? "it holds a control or an invisible character"
	    : text_is_blank(pattern)      ? "it is empty"
					  : NULL;

	if (why != NULL && rule->verdict != VERDICT_ALLOW)
		client_rules_skip(rules, rule->text, why);
	return why == NULL;
}

/* Appends the pattern with its wildcards marked. Returns whether more words may follow it. */
static bool
mark_wildcards(struct buf *marked, const char *pattern, enum wildcard_dialect dialect)
{
	for (const char *at = pattern; *at != '\0'; at++) {
		if (dialect == WILDCARD_CLAUDE && *at == '\\' && is_one_of(at[1], "*()\\"))
			buf_putc(marked, *++at);
		else if (dialect == WILDCARD_OPENCODE && *at == '?')
			buf_puts(marked, ONE);
		else if (dialect == WILDCARD_PREFIX || *at != '*')
			buf_putc(marked, *at);
		else if (!text_ends_with(buf_text(marked), STAR))
			buf_puts(marked, STAR);
	}
	const char *text = buf_text(marked);
	bool ends_in_words = marked->length > 2 &&
	    (dialect == WILDCARD_CLAUDE ? text_ends_with(text, ":" STAR) ||
			(text_ends_with(text, " " STAR) && strstr(text, STAR)[1] == '\0')
					: text_ends_with(text, " " STAR));

	if (ends_in_words)
		buf_truncate(marked, text_trim_end(text, marked->length - 2));
	return ends_in_words || dialect == WILDCARD_PREFIX;
}

static void
append_literal(struct buf *regex, const char *text, size_t length)
{
	char *copy = xstrndup(text, length);

	literal_append(regex, copy);
	free(copy);
}

static void
append_segment(struct buf *regex, const char *at, const char *end)
{
	while (at < end) {
		size_t length = strcspn(at, STAR ONE);

		append_literal(regex, at, length);
		if (length == 0)
			buf_putc(regex, '.');
		at += length > 0 ? length : 1;
	}
}

static void
append_marked(struct buf *regex, const char *marked)
{
	const char *end = strchrnul(marked, *STAR);

	append_segment(regex, marked, end);
	while (*end != '\0' && end[1] != '\0') {
		const char *at = end + 1;

		end = strchrnul(at, *STAR);
		/* Between two stars the first place will do, which keeps the search linear. */
		bool is_inner = *end != '\0' && end[1] != '\0';

		buf_puts(regex, is_inner ? "(?>.*?" : ANY_TEXT);
		append_segment(regex, at, end);
		buf_puts(regex, is_inner ? ")" : "");
	}
	if (regex->length == 0)
		buf_puts(regex, ANY_TEXT);
}

/* A policy's `command` sees neither quotes, operators, redirections nor assignments. */
static bool
needs_line(const char *marked)
{
	return strpbrk(marked, ";&|<>()`'\"\\") != NULL ||
	    (name_length(marked) > 0 && marked[name_length(marked)] == '=');
}

void
wildcard_add_command(struct client_rules *rules, struct client_rule rule, const char *pattern,
    enum wildcard_dialect dialect)
{
	struct buf marked = { 0 }, regex = { 0 };

	if (!is_usable(rules, &rule, pattern))
		return;
	bool takes_words = mark_wildcards(&marked, pattern, dialect);
	char *text = arena_take(&rules->arena, &marked);

	rule.subject = needs_line(text) ? RULE_ON_LINE : RULE_ON_COMMAND;
	append_marked(&regex, text);
	if (!text_ends_with(text, STAR) && rule.subject == RULE_ON_LINE)
		buf_puts(&regex, takes_words ? "([\\s;&|)`]|$)" : " *([;&|)`\\n]|$)");
	else if (!text_ends_with(text, STAR))
		buf_puts(&regex, takes_words ? "( |$)" : "$");
	rule.regex = arena_take(&rules->arena, &regex);
	rule.start = arena_copy(&rules->arena, text, strcspn(text, STAR ONE));
	for (char *at = text; (at = strpbrk(at, STAR ONE)) != NULL;)
		*at = FILLER;
	rule.samples[0] = text;
	rule.samples[1] = takes_words ? arena_printf(&rules->arena, "%s %c", text, FILLER) : NULL;
	client_rules_add(rules, rule);
}

/* Returns what follows the set, or NULL if it is more than letters, digits and ranges of them. */
static const char *
append_set(struct buf *regex, struct buf *sample, const char *at)
{
	bool is_negated = is_one_of(at[1], "!^");
	const char *members = at + 1 + is_negated;
	int length = (int)strspn(members, LOWER UPPER DIGITS "-_.");

	if (length == 0 || members[length] != ']')
		return NULL;
	buf_printf(regex, "[%s%.*s]", is_negated ? "^/" : "", length, members);
	buf_append(sample, is_negated ? "@" : members, 1);
	return members + length + 1;
}

static bool
append_glob(struct buf *regex, struct buf *sample, const char *glob)
{
	for (const char *at = glob; at != NULL;) {
		if (*at == '\0')
			return true;
		if (text_starts_with(at, "**/") && (at == glob || at[-1] == '/')) {
			buf_puts(regex, "(.*/)?");
			at += strlen("**/");
		} else if (is_one_of(*at, "*?")) {
			buf_puts(regex, *at == '*' ? "[^/]*" : "[^/]");
			buf_putc(sample, FILLER);
			at += *at == '*' ? strspn(at, "*") : 1;
		} else if (*at == '[') {
			at = append_set(regex, sample, at);
		} else {
			at += *at == '\\' && at[1] != '\0';
			size_t length = 1 + strcspn(at + 1, "*?[\\");

			append_literal(regex, at, length);
			buf_append(sample, at, length);
			at += length;
		}
	}
	return false;
}

static const char *
sample_line(struct arena *arena, enum rule_subject subject, const char *path)
{
	struct buf line = { 0 };
	bool is_in_home = text_starts_with(path, "~/");

	buf_printf(
	    &line, "%s -- %s", subject == RULE_ON_READ ? "cat" : "tee", is_in_home ? "~/" : "");
	text_shell_quote(&line, path + (is_in_home ? strlen("~/") : 0));
	return arena_take(arena, &line);
}

void
wildcard_add_path(struct client_rules *rules, struct client_rule rule, const char *pattern)
{
	struct buf regex = { 0 }, sample = { 0 };

	if (!is_usable(rules, &rule, pattern))
		return;
	size_t length = strlen(pattern);

	/* Naming a folder reads what it holds. */
	if (text_ends_with(pattern, "/**") || text_ends_with(pattern, "/"))
		length = (size_t)(strrchr(pattern, '/') - pattern);
	const char *glob = length > 0 ? arena_copy(&rules->arena, pattern, length) : "/*";

	rule.is_in_workspace = *glob != '/' && !text_starts_with(pattern, "~/");
	buf_puts(&regex, rule.is_in_workspace && strchr(glob, '/') == NULL ? "(^|/)" : "^");
	if (append_glob(&regex, &sample, glob + (text_starts_with(glob, "./") ? 2 : 0))) {
		buf_printf(&sample, "%s", length < strlen(pattern) ? "/x" : "");
		rule.regex = arena_printf(&rules->arena, "%s(/|$)", buf_text(&regex));
		rule.start = "";
		rule.samples[0] = sample_line(&rules->arena, rule.subject, buf_text(&sample));
		client_rules_add(rules, rule);
	} else {
		client_rules_skip(rules, rule.text, "its [set] holds more than letters and digits");
	}
	buf_free(&regex);
	buf_free(&sample);
}
