#include "lib/format/jsonc_edit.h"

#include <string.h>

#include "lib/format/json_parse.h"
#include "lib/text.h"

/* Offsets into the text. */
struct member {
	size_t key, value, end;
};

/* The document has been parsed before any of these runs, so `plain` is valid JSON. */

static size_t
skip_space(const struct jsonc_document *doc, size_t at)
{
	return at + strspn(doc->plain + at, JSONC_SPACE);
}

static size_t
skip_value(const struct jsonc_document *doc, size_t at)
{
	int depth = 0;

	if (strchr("{[\"", doc->plain[at]) == NULL)
		return at + strcspn(doc->plain + at, JSONC_SPACE ",]}");
	do {
		char byte = doc->plain[at];

		depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
		at += json_token_length(doc->plain + at);
	} while (depth > 0);
	return at;
}

/* Without a match, `member` is the last one; its `key` is 0 if the object is empty. */
static bool
find_member(const struct jsonc_document *doc, size_t object, const char *key, struct member *member)
{
	bool found = false;

	*member = (struct member){ .end = object + 1 };
	for (size_t at = skip_space(doc, object + 1); !found && doc->plain[at] != '}';) {
		size_t key_end = at + json_token_length(doc->plain + at);
		json_t *name = json_loadb(doc->plain + at, key_end - at, JSON_DECODE_ANY, NULL);

		found = text_equal(json_string_value(name), key);
		json_decref(name);
		member->key = at;
		member->value = skip_space(doc, skip_space(doc, key_end) + 1);
		member->end = skip_value(doc, member->value);
		at = skip_space(doc, member->end);
		if (doc->plain[at] == ',')
			at = skip_space(doc, at + 1);
	}
	return found;
}

static size_t
line_start(const struct jsonc_document *doc, size_t at)
{
	const char *newline = memrchr(doc->text, '\n', at);

	return newline == NULL ? 0 : (size_t)(newline + 1 - doc->text);
}

static char *
indent_of_line(const struct jsonc_document *doc, size_t at)
{
	const char *line = doc->text + line_start(doc, at);

	return xstrndup(line, strspn(line, " \t"));
}

struct style {
	const char *newline;
	char *step; /* one level of indentation */
};

static struct style
style_of(const struct jsonc_document *doc)
{
	const char *first_key = strchr(doc->plain, '"');
	char *step = indent_of_line(doc, first_key == NULL ? 0 : (size_t)(first_key - doc->plain));

	if (step[0] == '\0') {
		free(step);
		step = xstrdup("  ");
	}
	return (struct style){ strstr(doc->text, "\r\n") != NULL ? "\r\n" : "\n", step };
}

static void
write_flat(struct buf *out, const json_t *value)
{
	char *text = json_format_as(value, 0);

	buf_puts(out, text);
	free(text);
}

static void
write_key(struct buf *out, const char *key)
{
	json_t *name = json_text(key);

	write_flat(out, name);
	buf_puts(out, ": ");
	json_decref(name);
}

/* An object gets a line for each member; all else stays on one line. */
static void
write_value(struct buf *out, const json_t *value, const struct style *style, const char *indent)
{
	const char *key, *separator = "{";
	json_t *member;

	if (json_object_size(value) == 0) {
		write_flat(out, value);
		return;
	}
	char *inner = xasprintf("%s%s", indent, style->step);
	json_object_foreach((json_t *)value, key, member) {
		buf_printf(out, "%s%s%s", separator, style->newline, inner);
		write_key(out, key);
		write_value(out, member, style, inner);
		separator = ",";
	}
	buf_printf(out, "%s%s}", style->newline, indent);
	free(inner);
}

static json_t *
nest(const char *const *keys, const json_t *value)
{
	if (*keys == NULL)
		return json_deep_copy(value);
	return json_build("{s:o}", *keys, nest(keys + 1, value));
}

static bool
has_comma_between(const struct jsonc_document *doc, size_t from, size_t to)
{
	while (from < to && doc->text[from] != ',') {
		size_t comment = jsonc_comment_length(doc->text + from);

		from += comment > 0 ? comment : 1;
	}
	return from < to;
}

/* The new member goes last, after any comment on the old last one. */
static void
write_with_member(struct buf *out, const struct jsonc_document *doc, const struct style *style,
    size_t object, const struct member *last, const char *const *keys, const json_t *value)
{
	size_t brace = skip_space(doc, last->end), place = brace;
	bool trailing_comma = has_comma_between(doc, last->end, brace);
	char *outer = indent_of_line(doc, object);
	char *indent = last->key != 0 && line_start(doc, last->key) > object
	    ? indent_of_line(doc, last->key)
	    : xasprintf("%s%s", outer, style->step);
	json_t *nested = nest(keys + 1, value);

	if (line_start(doc, brace) > last->end &&
	    strspn(doc->text + line_start(doc, brace), " \t") == brace - line_start(doc, brace))
		place = line_start(doc, brace);
	buf_append(out, doc->text, last->end);
	if (last->key != 0 && !trailing_comma)
		buf_putc(out, ',');
	buf_append(out, doc->text + last->end, place - last->end);
	bool mid_line = doc->text[place - 1] != '\n';
	buf_printf(out, "%s%s", mid_line ? style->newline : "", indent);
	write_key(out, keys[0]);
	write_value(out, nested, style, indent);
	buf_printf(out, "%s%s%s%s", trailing_comma ? "," : "", style->newline,
	    mid_line ? outer : "", doc->text + place);
	json_decref(nested);
	free(indent);
	free(outer);
}

static void
write_first_value(struct buf *out, const struct jsonc_document *doc, const struct style *style,
    const char *const *keys, const json_t *value)
{
	json_t *nested = nest(keys, value);

	buf_puts(out, doc->text);
	if (doc->length > 0 && !text_equal(doc->text, UTF8_BOM) && !text_ends_with(doc->text, "\n"))
		buf_puts(out, style->newline);
	write_value(out, nested, style, "");
	buf_puts(out, style->newline);
	json_decref(nested);
}

static int
write_edited(struct buf *out, const struct jsonc_document *doc, const struct style *style,
    const char *const *keys, const json_t *value, struct error *err)
{
	struct member member = { .value = skip_space(doc, 0) };

	if (member.value == doc->length) {
		write_first_value(out, doc, style, keys, value);
		return 0;
	}
	for (; *keys != NULL; keys++) {
		size_t object = member.value;

		if (doc->plain[object] != '{')
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: this value must be an object, to hold \"%s\"", doc->name,
			    jsonc_line_of(doc, object), *keys);
		if (!find_member(doc, object, *keys, &member)) {
			write_with_member(out, doc, style, object, &member, keys, value);
			return 0;
		}
	}
	char *indent = indent_of_line(doc, member.key);
	buf_append(out, doc->text, member.value);
	write_value(out, value, style, indent);
	buf_puts(out, doc->text + member.end);
	free(indent);
	return 0;
}

int
jsonc_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err)
{
	struct jsonc_document doc = { name, buf_text(text), NULL, text->length };
	struct buf edited = { 0 };
	json_t *old = jsonc_load(&doc, err);
	int status = -1;

	if (old != NULL) {
		struct style style = style_of(&doc);

		status = write_edited(&edited, &doc, &style, keys, value, err);
		free(style.step);
	}
	if (status == 0) {
		buf_free(text);
		*text = edited;
	}
	json_decref(old);
	free(doc.plain);
	return status;
}
