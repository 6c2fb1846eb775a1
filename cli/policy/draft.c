#include "cli/policy/draft.h"

#include <string.h>
#include <strings.h>

#include "hub/gate/policy_read.h"
#include "lib/os/file.h"
#include "lib/text.h"

#define USUAL_INDENT 2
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

/* False unless `rules:` stands on a line of its own. */
static bool
split_at_rules(struct draft *draft, const char *text)
{
	const char *line = text + utf8_bom_length(text);

	while (*line != '\0' && strncasecmp(line, "rules:", strlen("rules:")) != 0)
		line = next_line(line);
	if (*line == '\0' || !is_blank_or_comment(line + strlen("rules:")))
		return false;

	const char *after = next_line(line), *first = after;
	while (*first != '\0' && is_blank_or_comment(first))
		first = next_line(first);
	size_t indent = strspn(first, " ");

	if (first[indent] == '[')
		return false;
	if (first[indent] == '-')
		draft->indent = (int)indent;
	draft->before =
	    xasprintf("%.*s%s", (int)(after - text), text, after[-1] == '\n' ? "" : "\n");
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
draft_open(struct draft *draft, const char *path, struct error *err)
{
	struct buf text = { 0 };

	*draft = (struct draft){ .path = xstrdup_or_null(path), .indent = USUAL_INDENT };
	int status = path != NULL ? file_read(path, POLICY_MAX_BYTES, &text, err) : 0;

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
draft_clear(struct draft *draft)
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
draft_add_rule(const struct draft *draft, struct buf *yaml, json_t *rule, bool as_comment)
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
draft_add_comment(const struct draft *draft, struct buf *yaml, const char *text)
{
	char *line = text_escaped(text, MAX_COMMENT_BYTES);

	buf_printf(yaml, "%*s# %s\n", draft->indent, "", line);
	free(line);
}

struct policy *
draft_load(const struct draft *draft, const char *yaml, struct error *err)
{
	bool is_pasted = draft->after != NULL;
	char *text = xasprintf("%s%s%s", draft->before, yaml, is_pasted ? draft->after : "");
	struct policy *policy =
	    policies_read_text(is_pasted ? draft->path : "the suggestion", text, strlen(text), err);

	free(text);
	return policy;
}
