#include "lib/format/front_matter.h"

#include <string.h>

#include "lib/text.h"

static const char *
next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + (*line == '\n');
}

static size_t
trimmed_length(const char *line)
{
	return text_trim_end(line, strcspn(line, "\n"));
}

static bool
is_fence(const char *line)
{
	return text_starts_with(line, "---") && trimmed_length(line) == 3;
}

struct front_matter
front_matter_find(const char *text)
{
	const char *line = text;

	while (*line != '\0' && trimmed_length(line) == 0)
		line = next_line(line);
	if (!is_fence(line))
		return (struct front_matter){ text, 0, text };

	const char *yaml = next_line(line);
	for (line = yaml; *line != '\0'; line = next_line(line))
		if (is_fence(line))
			return (
			    struct front_matter){ yaml, (size_t)(line - yaml), next_line(line) };
	return (struct front_matter){ text, 0, text, .is_unclosed = true };
}

/* People write "description: Use it when: asked", which YAML refuses. */
static void
append_quoting_colons(struct buf *out, const char *line)
{
	const char *colon = strstr(line, ": ");
	const char *value = colon != NULL ? text_skip_blanks(colon + 2) : "";
	const char *second = strstr(value, ": "), *comment = strstr(value, " #");

	if (strchr(" \t#-", *line) != NULL || strchr("\"'[{|>#", *value) != NULL ||
	    ((second == NULL || (comment != NULL && comment < second)) &&
		!text_ends_with(value, ":") && strchr("`@*!", *value) == NULL)) {
		buf_printf(out, "%s\n", line);
		return;
	}
	buf_printf(out, "%.*s'", (int)(value - line), line);
	for (; *value != '\0'; value++)
		buf_append(out, *value == '\'' ? "''" : value, *value == '\'' ? 2 : 1);
	buf_puts(out, "'\n");
}

const char *
front_matter_parse(const char *name, const char *text, struct node *root, struct error *err)
{
	struct front_matter found = front_matter_find(text);
	struct buf yaml = { 0 };

	/* The lines before it are left empty, so that errors name the file's own lines. */
	for (const char *at = text; at < found.yaml + found.length; at = next_line(at)) {
		char *line = xstrndup(at, at < found.yaml ? 0 : strcspn(at, "\n"));

		append_quoting_colons(&yaml, line);
		free(line);
	}
	int status = node_parse(name, buf_text(&yaml), yaml.length, root, err);
	if (found.is_unclosed)
		status = error_set(
		    err, ERR_BAD_REQUEST, "%s:1: the front matter has no closing ---", name);
	else if (status == 0 && root->kind != NODE_MAP && root->kind != NODE_EMPTY)
		status = error_set(err, ERR_BAD_REQUEST,
		    "%s:%d: the front matter must be lines of \"key: value\"", name, root->line);
	buf_free(&yaml);
	return status == 0 ? found.body : NULL;
}
