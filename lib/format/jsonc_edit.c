#include "lib/format/jsonc_edit.h"

#include <string.h>

#include "lib/format/json_parse.h"
#include "lib/text.h"

/* Offsets into the text. */
struct member {
	size_t key, value, end; /* an array's element has its `key` at its `value` */
	size_t previous_end;    /* 0 for the first */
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

static bool
is_container(const struct jsonc_document *doc, size_t at)
{
	return doc->plain[at] == '{' || doc->plain[at] == '[';
}

/* A key for an array is an element's number, or JSONC_END. */
static bool
is_index(const char *key)
{
	return text_equal(key, JSONC_END) ||
	    (*key != '\0' && key[strspn(key, "0123456789")] == '\0');
}

static bool
has_key(const struct jsonc_document *doc, size_t at, const char *key)
{
	json_t *name =
	    json_loadb(doc->plain + at, json_token_length(doc->plain + at), JSON_DECODE_ANY, NULL);
	bool same = text_equal(json_string_value(name), key);

	json_decref(name);
	return same;
}

/* Without a match, `member` is the last one; its `key` is 0 if the container is empty. */
static bool
find_member(
    const struct jsonc_document *doc, size_t container, const char *key, struct member *member)
{
	bool found = false, is_array = doc->plain[container] == '[';
	long wanted = is_index(key) && !text_equal(key, JSONC_END) ? strtol(key, NULL, 10) : -1;
	size_t at = skip_space(doc, container + 1);

	*member = (struct member){ .end = container + 1 };
	for (long index = 0; !found && strchr("}]", doc->plain[at]) == NULL; index++) {
		member->previous_end = member->key != 0 ? member->end : 0;
		member->key = member->value = at;
		found = is_array ? index == wanted : has_key(doc, at, key);
		if (!is_array)
			member->value = skip_space(
			    doc, skip_space(doc, at + json_token_length(doc->plain + at)) + 1);
		member->end = skip_value(doc, member->value);
		at = skip_space(doc, member->end);
		if (doc->plain[at] == ',')
			at = skip_space(doc, at + 1);
	}
	return found;
}

/* With no keys, it is the whole value. */
static bool
find_path(const struct jsonc_document *doc, const char *const *keys, struct member *member)
{
	*member = (struct member){ .value = skip_space(doc, 0) };
	for (; *keys != NULL; keys++)
		if (!is_container(doc, member->value) ||
		    !find_member(doc, member->value, *keys, member))
			return false;
	return member->value < doc->length;
}

static size_t
line_start(const struct jsonc_document *doc, size_t at)
{
	const char *newline = memrchr(doc->text, '\n', at);

	return newline == NULL ? 0 : (size_t)(newline + 1 - doc->text);
}

static bool
starts_line(const struct jsonc_document *doc, size_t at)
{
	return line_start(doc, at) + strspn(doc->text + line_start(doc, at), " \t") == at;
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

/* An object, or an array of them, gets a line for each member; all else stays on one line. */
static void
write_value(struct buf *out, const json_t *value, const struct style *style, const char *indent)
{
	bool is_array = json_is_object(json_array_get(value, 0));
	const char *key, *separator = is_array ? "[" : "{";
	json_t *member;
	size_t index;

	if (!is_array && json_object_size(value) == 0) {
		write_flat(out, value);
		return;
	}
	char *inner = xasprintf("%s%s", indent, style->step);
	json_array_foreach(value, index, member) {
		buf_printf(out, "%s%s%s", separator, style->newline, inner);
		write_value(out, member, style, inner);
		separator = ",";
	}
	json_object_foreach((json_t *)value, key, member) {
		buf_printf(out, "%s%s%s", separator, style->newline, inner);
		write_key(out, key);
		write_value(out, member, style, inner);
		separator = ",";
	}
	buf_printf(out, "%s%s%c", style->newline, indent, is_array ? ']' : '}');
	free(inner);
}

static json_t *
nest(const char *const *keys, const json_t *value)
{
	if (*keys == NULL)
		return json_deep_copy(value);
	if (is_index(*keys))
		return json_build("[o]", nest(keys + 1, value));
	return json_build("{s:o}", *keys, nest(keys + 1, value));
}

/* The comma that follows a value, a trailing one too; or 0. */
static size_t
comma_after(const struct jsonc_document *doc, size_t at)
{
	for (size_t next = skip_space(doc, at); at <= next;) {
		size_t comment = jsonc_comment_length(doc->text + at);

		if (doc->text[at] == ',')
			return at;
		at += comment > 0 ? comment : 1;
	}
	return 0;
}

/*
 * The new member goes last: on lines of its own if the closing bracket has one, and else right
 * after the old last member. Either way write_without_member() can tell what was added.
 */
static void
write_with_member(struct buf *out, const struct jsonc_document *doc, const struct style *style,
    size_t container, const struct member *last, const char *key, const json_t *value)
{
	size_t closer = skip_space(doc, last->end);
	bool trailing_comma = comma_after(doc, last->end) != 0,
	     mid_line = !starts_line(doc, closer);
	size_t place = mid_line ? closer : line_start(doc, closer);

	buf_append(out, doc->text, last->end);
	if (mid_line && last->key != 0) {
		buf_puts(out, ", ");
		if (key != NULL)
			write_key(out, key);
		write_flat(out, value);
		buf_puts(out, doc->text + last->end);
		return;
	}
	char *outer = indent_of_line(doc, container);
	char *indent = last->key != 0 && line_start(doc, last->key) > container
	    ? indent_of_line(doc, last->key)
	    : xasprintf("%s%s", outer, style->step);
	if (last->key != 0 && !trailing_comma)
		buf_putc(out, ',');
	buf_append(out, doc->text + last->end, place - last->end);
	buf_printf(out, "%s%s", mid_line ? style->newline : "", indent);
	if (key != NULL)
		write_key(out, key);
	write_value(out, value, style, indent);
	buf_printf(out, "%s%s%s%s", trailing_comma ? "," : "", style->newline,
	    mid_line ? outer : "", doc->text + place);
	free(indent);
	free(outer);
}

/* One comma goes with it, and its lines if they hold nothing else. Comments beside it stay. */
static void
write_without_member(struct buf *out, const struct jsonc_document *doc, const struct member *member)
{
	size_t own_comma = comma_after(doc, member->end), start = member->key, end = member->end;
	size_t comma = own_comma == 0 && member->previous_end != 0
	    ? comma_after(doc, member->previous_end)
	    : own_comma;
	size_t rest = end + (own_comma == end);

	rest += strspn(doc->text + rest, " \t\r");
	if (starts_line(doc, start) && doc->text[rest] == '\n') {
		start = line_start(doc, start);
		end = rest + 1;
	} else if (member->previous_end != 0) {
		size_t before = comma_after(doc, member->previous_end);

		if (before + 1 + strspn(doc->text + before + 1, " \t") == start)
			start = comma = before;
	}
	for (size_t at = 0; at < doc->length; at++)
		if ((at < start || at >= end) && (comma == 0 || at != comma))
			buf_putc(out, doc->text[at]);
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
		size_t container = member.value;
		bool in_array = is_index(*keys);

		if (in_array && doc->plain[container] != '[')
			return error_set(err, ERR_BAD_REQUEST, "%s:%d: this value must be a list",
			    doc->name, jsonc_line_of(doc, container));
		if (!in_array && doc->plain[container] != '{')
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: this value must be an object, to hold \"%s\"", doc->name,
			    jsonc_line_of(doc, container), *keys);
		if (!find_member(doc, container, *keys, &member)) {
			json_t *nested = nest(keys + 1, value);

			write_with_member(
			    out, doc, style, container, &member, in_array ? NULL : *keys, nested);
			json_decref(nested);
			return 0;
		}
	}
	char *indent = indent_of_line(doc, member.key);
	buf_append(out, doc->text, member.value);
	if (starts_line(doc, member.key))
		write_value(out, value, style, indent);
	else
		write_flat(out, value);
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

/* The caller frees doc->plain. */
static bool
load_and_find(const struct buf *text, const char *const *keys, struct jsonc_document *doc,
    struct member *member)
{
	struct error ignored;

	*doc = (struct jsonc_document){ "", buf_text(text), NULL, text->length };
	json_t *root = jsonc_load(doc, &ignored);
	bool found = root != NULL && find_path(doc, keys, member);
	json_decref(root);
	return found;
}

void
jsonc_remove(struct buf *text, const char *const *keys)
{
	struct jsonc_document doc;
	struct member member;

	if (load_and_find(text, keys, &doc, &member) && member.key != 0) {
		struct buf edited = { 0 };

		write_without_member(&edited, &doc, &member);
		buf_free(text);
		*text = edited;
	}
	free(doc.plain);
}

bool
jsonc_find(const struct buf *text, const char *const *keys, struct jsonc_span *span)
{
	struct jsonc_document doc;
	struct member member;
	bool found = load_and_find(text, keys, &doc, &member);

	if (found) {
		span->start = member.value;
		span->end = skip_value(&doc, member.value);
		span->is_empty = is_container(&doc, span->start) &&
		    skip_space(&doc, span->start + 1) == span->end - 1;
	}
	free(doc.plain);
	return found;
}
