#include "agent/tools/skills/description.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "agent/tools/span.h"
#include "lib/format/front_matter.h"
#include "lib/text.h"

#define MAX_DESCRIPTION_BYTES KIB(1)

static struct span
span_of(const char *text)
{
	text += utf8_bom_length(text);
	return (struct span){ text, strlen(text) };
}

static struct span
peek_line(struct span rest)
{
	return span_next_line(&rest);
}

static bool
starts_with(struct span line, const char *prefix)
{
	return line.length >= strlen(prefix) && strncasecmp(line.text, prefix, strlen(prefix)) == 0;
}

static struct span
after(struct span line, size_t count)
{
	return (struct span){ line.text + count, line.length - count };
}

static void
append_words(struct buf *out, struct span text)
{
	bool is_apart = true;

	for (size_t i = 0; i < text.length; i++) {
		bool is_space = (unsigned char)text.text[i] <= ' ';

		if (!is_space && is_apart && out->length > 0)
			buf_putc(out, ' ');
		if (!is_space)
			buf_putc(out, text.text[i]);
		is_apart = is_space;
	}
}

static char *
finish(struct buf *out)
{
	buf_truncate(out, utf8_cut(buf_text(out), out->length, MAX_DESCRIPTION_BYTES));
	return buf_take(out);
}

/* Only this key is parsed. If it is not YAML (an unquoted colon), it is taken as it stands. */
static void
append_described(struct buf *out, struct span matter)
{
	static const char key[] = "description:";
	struct node root;
	struct error err;

	while (matter.length > 0 && !starts_with(peek_line(matter), key))
		span_next_line(&matter);
	struct span entry = span_next_line(&matter);
	if (entry.length == 0)
		return;
	while (matter.length > 0 && isspace((unsigned char)*matter.text))
		entry.length += span_next_line(&matter).length;
	if (node_parse("SKILL.md", entry.text, entry.length, &root, &err) == -1) {
		append_words(out, after(entry, strlen(key)));
		return;
	}
	const struct node *value = root.kind == NODE_MAP ? node_find(&root, "description") : NULL;
	append_words(out,
	    value != NULL && value->kind == NODE_TEXT ? span_of(value->text)
						      : after(entry, strlen(key)));
	node_clear(&root);
}

static void
append_paragraph(struct buf *out, struct span rest)
{
	struct span heading = { rest.text, 0 };

	while (rest.length > 0) {
		struct span line = span_next_line(&rest);
		bool is_heading = starts_with(line, "#");

		if (is_heading && heading.length == 0)
			heading = after(line, strspn(line.text, "#"));
		if (!is_heading && !span_is_blank(line) && !starts_with(line, "<!--"))
			append_words(out, line);
		else if (out->length > 0)
			return;
	}
	if (out->length == 0)
		append_words(out, heading);
}

char *
skill_describe_markdown(const char *text)
{
	struct front_matter front = front_matter_find(span_of(text).text);
	struct buf out = { 0 };

	append_described(&out, (struct span){ front.yaml, front.length });
	if (out.length == 0)
		append_paragraph(&out, span_of(front.body));
	return finish(&out);
}

static bool
is_directive(struct span line)
{
	return starts_with(line, "#!") || starts_with(line, "# -*-") ||
	    starts_with(line, "# shellcheck");
}

char *
skill_describe_script(const char *text)
{
	struct span rest = span_of(text);
	struct buf out = { 0 };

	while (rest.length > 0 && (is_directive(rest) || span_is_blank(peek_line(rest))))
		span_next_line(&rest);
	while (starts_with(rest, "#")) {
		struct span line = span_next_line(&rest);

		if (!is_directive(line))
			append_words(&out, after(line, strspn(line.text, "#")));
	}
	while (rest.length > 0 && span_is_blank(peek_line(rest)))
		span_next_line(&rest);
	if (starts_with(rest, "\"\"\"") || starts_with(rest, "'''")) {
		struct span docstring = after(rest, 3);
		const char *end = memmem(docstring.text, docstring.length, rest.text, 3);

		docstring.length = end != NULL ? (size_t)(end - docstring.text) : docstring.length;
		buf_truncate(&out, 0);
		append_paragraph(&out, docstring);
	}
	return finish(&out);
}
