#include "cli/policy/draft.h"

#include <string.h>
#include <strings.h>

#include "hub/gate/policy_read.h"
#include "lib/format/yaml.h"
#include "lib/os/file.h"
#include "lib/text.h"

#define MAX_COMMENT_BYTES 300

static const char *
next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + (*line != '\0');
}

static bool
is_blank_or_comment(const char *rest_of_line)
{
	return strchr("#\r\n", rest_of_line[strspn(rest_of_line, " \t")]) != NULL;
}

/* False if the file is no block of keys, as one in JSON is not. */
static bool
append_rules_key(struct policy_draft *draft, const char *text)
{
	char *longer = xasprintf("%s%srules:%s", text,
	    text_ends_with(text, "\n") ? "" : draft->line_end, draft->line_end);
	struct node root;
	struct error ignored;

	if (*text == '\0' || node_parse("", longer, strlen(longer), &root, &ignored) == -1) {
		free(longer);
		return false;
	}
	node_clear(&root);
	draft->before = longer;
	draft->after = xstrdup("");
	return true;
}

/* False if its rules are a list in brackets, unless that is empty. */
static bool
split_at_rules(struct policy_draft *draft, const char *text)
{
	const char *line = text + utf8_bom_length(text);

	while (*line != '\0' && strncasecmp(line, "rules:", strlen("rules:")) != 0)
		line = next_line(line);
	if (*line == '\0')
		return append_rules_key(draft, text);

	const char *colon_end = line + strlen("rules:"), *rest = colon_end;
	if (text_starts_with(rest + strspn(rest, " "), "[]"))
		rest += strspn(rest, " ") + strlen("[]");
	if (!is_blank_or_comment(rest))
		return false;

	const char *after = next_line(line), *first = after;
	while (*first != '\0' && is_blank_or_comment(first))
		first = next_line(first);
	size_t indent = strspn(first, " ");

	if (first[indent] == '[')
		return false;
	if (first[indent] == '-')
		draft->indent = (int)indent;
	draft->before = xasprintf("%.*s%.*s%s", (int)(colon_end - text), text, (int)(after - rest),
	    rest, after[-1] == '\n' ? "" : draft->line_end);
	draft->after = xstrdup(after);
	return true;
}

static void
add_quoted(struct buf *yaml, const char *text)
{
	buf_putc(yaml, '\'');
	for (; *text != '\0'; text++)
		buf_append(yaml, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
	buf_putc(yaml, '\'');
}

int
draft_open(struct policy_draft *draft, const char *path, struct error *err)
{
	struct buf text = { 0 };

	*draft =
	    (struct policy_draft){ .path = xstrdup_or_null(path), .indent = DRAFT_USUAL_INDENT };
	int status = path != NULL ? file_read(path, POLICY_MAX_BYTES, &text, err) : 0;

	draft->line_end = strstr(buf_text(&text), "\r\n") != NULL ? "\r\n" : "\n";
	/* A file that extends it has the same effect, where there is no list to paste into. */
	if (status == 0 && !split_at_rules(draft, buf_text(&text))) {
		buf_truncate(&text, 0);
		buf_puts(&text, "extends: ");
		add_quoted(&text, path != NULL ? path : "default");
		buf_puts(&text, "\nrules:\n");
		draft->before = buf_take(&text);
	}
	buf_free(&text);
	return status;
}

void
draft_clear(struct policy_draft *draft)
{
	free(draft->path);
	free(draft->before);
	free(draft->after);
}

static void
add_value(struct buf *yaml, json_t *value)
{
	const char *key, *separator = "{";
	json_t *member;

	if (json_is_string(value)) {
		add_quoted(yaml, json_string_value(value));
	} else if (json_is_boolean(value)) {
		buf_puts(yaml, json_is_true(value) ? "true" : "false");
	} else {
		json_object_foreach(value, key, member) {
			buf_printf(yaml, "%s%s: ", separator, key);
			add_value(yaml, member);
			separator = ", ";
		}
		buf_putc(yaml, '}');
	}
}

void
draft_add_rule(const struct policy_draft *draft, struct buf *yaml, json_t *rule, bool as_comment)
{
	const char *key, *lead = "- ";
	json_t *value;

	json_object_foreach(rule, key, value) {
		buf_printf(
		    yaml, "%*s%s%s%s: ", draft->indent, "", as_comment ? "# " : "", lead, key);
		if (text_equal(key, "action"))
			buf_puts(yaml, json_string_value(value));
		else
			add_value(yaml, value);
		buf_putc(yaml, '\n');
		lead = "  ";
	}
}

void
draft_add_comment(const struct policy_draft *draft, struct buf *yaml, const char *text)
{
	char *line = text_escaped(text, MAX_COMMENT_BYTES);

	buf_printf(yaml, "%*s# %s\n", draft->indent, "", line);
	free(line);
}

char *
draft_format_rule(json_t *rule)
{
	struct buf yaml = { 0 };

	add_value(&yaml, rule);
	return buf_take(&yaml);
}

bool
draft_is_in_place(const struct policy_draft *draft)
{
	return draft->after != NULL;
}

char *
draft_text(const struct policy_draft *draft, const char *yaml)
{
	struct buf text = { 0 };

	buf_puts(&text, draft->before);
	for (; *yaml != '\0'; yaml++) {
		if (*yaml == '\n')
			buf_puts(&text, draft->line_end);
		else
			buf_putc(&text, *yaml);
	}
	buf_puts(&text, draft_is_in_place(draft) ? draft->after : "");
	return buf_take(&text);
}

struct policy *
draft_load(const struct policy_draft *draft, const char *yaml, struct error *err)
{
	char *text = draft_text(draft, yaml);
	struct policy *policy = policies_read_text(
	    draft_is_in_place(draft) ? draft->path : "the suggestion", text, strlen(text), err);

	free(text);
	return policy;
}
