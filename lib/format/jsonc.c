#include "lib/format/jsonc.h"

#include <string.h>

#include "lib/format/json_parse.h"
#include "lib/text.h"

#define BOM "\xef\xbb\xbf"
#define SPACE " \t\r\n"

/* `plain` is the text as strict JSON, with each byte at the same offset. */
struct document {
	const char *name;
	const char *text;
	char *plain;
	size_t length;
};

struct member {
	size_t key, value, end;
};

static int
line_of(const struct document *doc, size_t at)
{
	int line = 1;

	for (size_t i = 0; i < at; i++)
		line += doc->text[i] == '\n';
	return line;
}

/* The length of the comment that starts there: 0 if none does, or if it is never closed. */
static size_t
comment_length(const char *text)
{
	if (text[0] == '/' && text[1] == '/')
		return strcspn(text, "\r\n");
	const char *end = text[0] == '/' && text[1] == '*' ? strstr(text + 2, "*/") : NULL;
	return end == NULL ? 0 : (size_t)(end + 2 - text);
}

static void
blank(char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (bytes[i] != '\n')
			bytes[i] = ' ';
}

static int
make_plain(struct document *doc, struct error *err)
{
	char *plain = doc->plain, *comma = NULL, previous = ',';

	if (text_starts_with(plain, BOM))
		blank(plain, strlen(BOM));
	for (size_t at = 0; plain[at += strspn(plain + at, SPACE)] != '\0';) {
		size_t comment = comment_length(plain + at);
		char byte = plain[at];

		if (comment > 0) {
			blank(plain + at, comment);
			continue;
		}
		if (byte == '/' && plain[at + 1] == '*')
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: this comment is never closed", doc->name, line_of(doc, at));
		if (comma != NULL && (byte == '}' || byte == ']'))
			*comma = ' ';
		comma = byte == ',' && strchr("[{,:", previous) == NULL ? plain + at : NULL;
		previous = byte;
		at += json_token_length(plain + at);
	}
	return 0;
}

static json_t *
document_load(struct document *doc, struct error *err)
{
	const char *nul = memchr(doc->text, '\0', doc->length);
	json_error_t why;

	if (nul != NULL) {
		error_set(err, ERR_BAD_REQUEST,
		    "%s:%d: there is a NUL byte; save the file as UTF-8", doc->name,
		    line_of(doc, (size_t)(nul - doc->text)));
		return NULL;
	}
	doc->plain = xstrndup(doc->text, doc->length);
	if (make_plain(doc, err) == -1)
		return NULL;
	if (strspn(doc->plain, SPACE) == doc->length)
		return xcheck(json_object());

	json_repair_surrogates(doc->plain);
	json_t *value = json_load_exactly(doc->plain, doc->length, JSON_REJECT_DUPLICATES, &why);
	if (value == NULL) {
		char *cause = text_escaped(why.text, sizeof(why.text));

		error_set(err, ERR_BAD_REQUEST, "%s:%d: %s", doc->name, why.line, cause);
		free(cause);
	}
	return value;
}

json_t *
jsonc_parse(const char *name, const char *bytes, size_t length, struct error *err)
{
	struct document doc = { name, length > 0 ? bytes : "", NULL, length };
	json_t *value = document_load(&doc, err);

	free(doc.plain);
	return value;
}

/* From here on, the plain text is known to be valid. */

static size_t
pass_space(const struct document *doc, size_t at)
{
	return at + strspn(doc->plain + at, SPACE);
}

static size_t
pass_value(const struct document *doc, size_t at)
{
	int depth = 0;

	if (strchr("{[\"", doc->plain[at]) == NULL)
		return at + strcspn(doc->plain + at, SPACE ",]}");
	do {
		char byte = doc->plain[at];

		depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
		at += json_token_length(doc->plain + at);
	} while (depth > 0);
	return at;
}

/* Without a match, `member` is the last one; its `key` is 0 if the object is empty. */
static bool
find_member(const struct document *doc, size_t object, const char *key, struct member *member)
{
	bool found = false;

	*member = (struct member){ .end = object + 1 };
	for (size_t at = pass_space(doc, object + 1); !found && doc->plain[at] != '}';) {
		size_t key_end = at + json_token_length(doc->plain + at);
		json_t *name = json_loadb(doc->plain + at, key_end - at, JSON_DECODE_ANY, NULL);

		found = text_equal(json_string_value(name), key);
		json_decref(name);
		member->key = at;
		member->value = pass_space(doc, pass_space(doc, key_end) + 1);
		member->end = pass_value(doc, member->value);
		at = pass_space(doc, member->end);
		if (doc->plain[at] == ',')
			at = pass_space(doc, at + 1);
	}
	return found;
}

static size_t
line_start(const struct document *doc, size_t at)
{
	const char *newline = memrchr(doc->text, '\n', at);

	return newline == NULL ? 0 : (size_t)(newline + 1 - doc->text);
}

static char *
indent_of_line(const struct document *doc, size_t at)
{
	const char *line = doc->text + line_start(doc, at);

	return xstrndup(line, strspn(line, " \t"));
}

struct style {
	const char *newline;
	char *step; /* one level of indentation */
};

static struct style
style_of(const struct document *doc)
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
has_comma_between(const struct document *doc, size_t from, size_t to)
{
	while (from < to && doc->text[from] != ',') {
		size_t comment = comment_length(doc->text + from);

		from += comment > 0 ? comment : 1;
	}
	return from < to;
}

/* The new member goes last, after any comment on the old last one. */
static void
write_with_member(struct buf *out, const struct document *doc, const struct style *style,
    size_t object, const struct member *last, const char *const *keys, const json_t *value)
{
	size_t brace = pass_space(doc, last->end), place = brace;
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
write_first_value(struct buf *out, const struct document *doc, const struct style *style,
    const char *const *keys, const json_t *value)
{
	json_t *nested = nest(keys, value);

	buf_puts(out, doc->text);
	if (doc->length > 0 && !text_equal(doc->text, BOM) && !text_ends_with(doc->text, "\n"))
		buf_puts(out, style->newline);
	write_value(out, nested, style, "");
	buf_puts(out, style->newline);
	json_decref(nested);
}

static int
write_edited(struct buf *out, const struct document *doc, const struct style *style,
    const char *const *keys, const json_t *value, struct error *err)
{
	struct member member = { .value = pass_space(doc, 0) };

	if (member.value == doc->length) {
		write_first_value(out, doc, style, keys, value);
		return 0;
	}
	for (; *keys != NULL; keys++) {
		size_t object = member.value;

		if (doc->plain[object] != '{')
			return error_set(err, ERR_BAD_REQUEST,
			    "%s:%d: this value must be an object, to hold \"%s\"", doc->name,
			    line_of(doc, object), *keys);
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
	struct document doc = { name, buf_text(text), NULL, text->length };
	struct buf edited = { 0 };
	json_t *old = document_load(&doc, err);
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
