#include "lib/format/toml_edit.h"

#include <string.h>

#include "lib/format/toml.h"
#include "lib/text.h"

struct edit {
	const char *text;
	const char *newline;
	struct toml toml;
	const char *const *keys;
	size_t depth; /* how many keys */
	const json_t *value;
	struct buf out;
};

/* How many of the edit's keys the part's path starts with. */
static size_t
shared_keys(const struct edit *edit, const struct toml_part *part)
{
	size_t count = 0;

	while (count < edit->depth &&
	    text_equal(json_string_value(json_array_get(part->path, count)), edit->keys[count]))
		count++;
	return count;
}

/* The header or pair of the first `depth` keys. */
static const struct toml_part *
find_part(const struct edit *edit, size_t depth)
{
	for (size_t i = 0; i < edit->toml.count; i++) {
		const struct toml_part *part = &edit->toml.parts[i];

		if (json_array_size(part->path) == depth && shared_keys(edit, part) >= depth)
			return part;
	}
	return NULL;
}

/* JSON's strings and arrays are TOML's too, except that DEL must be escaped. */
static void
write_value(struct buf *out, const json_t *value)
{
	char *text = json_format_as(value, 0);

	for (const char *byte = text; *byte != '\0'; byte++) {
		if (*byte == '\x7f')
			buf_puts(out, "\\u007f");
		else
			buf_putc(out, *byte);
	}
	free(text);
}

static void
write_key(struct buf *out, const char *key)
{
	json_t *quoted = json_text(key);

	if (*key != '\0' && key[strspn(key, TOML_BARE_KEY)] == '\0')
		buf_puts(out, key);
	else
		write_value(out, quoted);
	json_decref(quoted);
}

static bool
is_mid_line(const struct buf *out)
{
	return out->length > utf8_bom_length(buf_text(out)) && !text_ends_with(out->data, "\n");
}

/* Where the last line has no line end, the new last line has none. */
static void
write_line(struct edit *edit, const char *line)
{
	bool mid_line = is_mid_line(&edit->out);

	buf_printf(
	    &edit->out, "%s%s", mid_line ? edit->newline : line, mid_line ? line : edit->newline);
}

static void
write_pair(struct edit *edit, const char *key, const json_t *value)
{
	struct buf line = { 0 };

	write_key(&line, key);
	buf_puts(&line, " = ");
	write_value(&line, value);
	write_line(edit, line.data);
	buf_free(&line);
}

static void
drop_line_end(struct buf *out)
{
	if (text_ends_with(out->data, "\n"))
		buf_truncate(out, out->length - (text_ends_with(out->data, "\r\n") ? 2 : 1));
}

static bool
ends_in_blank_line(const struct buf *out)
{
	const char *text = buf_text(out) + utf8_bom_length(buf_text(out));

	return text_ends_with(text, "\n\n") || text_ends_with(text, "\n\r\n") ||
	    text_equal(text, "\n") || text_equal(text, "\r\n");
}

/* A header takes the blank line before it along, which is the one that append_table() adds. */
static void
write_without(struct edit *edit)
{
	size_t copied = 0;

	for (size_t i = 0; i < edit->toml.count; i++) {
		const struct toml_part *part = &edit->toml.parts[i];

		if (part->kind == TOML_INLINE_PAIR || shared_keys(edit, part) < edit->depth)
			continue;
		buf_append(&edit->out, edit->text + copied, part->start - copied);
		copied = part->end;
		if (part->kind == TOML_HEADER && ends_in_blank_line(&edit->out))
			drop_line_end(&edit->out);
		if (edit->text[copied - 1] != '\n')
			drop_line_end(&edit->out);
	}
	buf_puts(&edit->out, edit->text + copied);
}

static void
append_table(struct edit *edit)
{
	struct buf header = { 0 };
	const char *key;
	json_t *value;

	if (is_mid_line(&edit->out))
		buf_printf(&header, "%s", edit->newline);
	else if (edit->out.length > utf8_bom_length(buf_text(&edit->out)))
		buf_puts(&edit->out, edit->newline);
	for (size_t i = 0; i < edit->depth; i++) {
		buf_putc(&header, i == 0 ? '[' : '.');
		write_key(&header, edit->keys[i]);
	}
	buf_putc(&header, ']');
	write_line(edit, header.data);
	buf_free(&header);
	json_object_foreach((json_t *)edit->value, key, value)
		write_pair(edit, key, value);
}

static bool
set_pair(struct edit *edit)
{
	const struct toml_part *pair = find_part(edit, edit->depth);
	const struct toml_part *table = find_part(edit, edit->depth - 1);

	if (pair != NULL && pair->kind != TOML_HEADER) {
		buf_append(&edit->out, edit->text, pair->value_start);
		write_value(&edit->out, edit->value);
		buf_puts(&edit->out, edit->text + pair->value_end);
		return true;
	}
	if (table == NULL || table->kind != TOML_HEADER)
		return false;
	buf_append(&edit->out, edit->text, table->end);
	write_pair(edit, edit->keys[edit->depth - 1], edit->value);
	buf_puts(&edit->out, edit->text + table->end);
	return true;
}

static json_t *
value_at(json_t *root, const char *const *keys, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		root = json_object_get(root, keys[i]);
	return root;
}

/* It does not if the place lies in an inline table, say, to which nothing outside may add. */
static bool
reads_back(const struct edit *edit)
{
	struct error ignored;
	json_t *root = toml_parse("", buf_text(&edit->out), edit->out.length, &ignored);
	json_t *found = value_at(root, edit->keys, edit->depth);
	bool same =
	    root != NULL && (edit->value == NULL ? found == NULL : json_equal(found, edit->value));

	json_decref(root);
	return same;
}

static int
edit_begin(struct edit *edit, const char *name, const struct buf *text, struct error *err)
{
	edit->text = buf_text(text);
	edit->newline = strstr(edit->text, "\r\n") != NULL ? "\r\n" : "\n";
	while (edit->keys[edit->depth] != NULL)
		edit->depth++;
	return toml_load(name, edit->text, text->length, &edit->toml, err);
}

static int
edit_end(struct edit *edit, bool done, const char *name, struct buf *text, struct error *err)
{
	toml_clear(&edit->toml);
	if (!done) {
		buf_free(&edit->out);
		return error_set(err, ERR_BAD_REQUEST,
		    "%s: %s, or a table in it, is not written as a [table], so it cannot be edited",
		    name, edit->keys[0]);
	}
	buf_free(text);
	*text = edit->out;
	return 0;
}

int
toml_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err)
{
	struct edit edit = { .keys = keys, .value = value };
	bool is_pair = value != NULL && !json_is_object(value);

	if (edit_begin(&edit, name, text, err) == -1)
		return -1;
	if (!is_pair)
		write_without(&edit);
	if (json_is_object(value))
		append_table(&edit);
	return edit_end(&edit, (!is_pair || set_pair(&edit)) && reads_back(&edit), name, text, err);
}

/* Writes the text with `to` for a spelling in `from`, in each part at or below the edit's keys. */
static void
write_respelt(struct edit *edit, const char *const *from, const char *to)
{
	size_t copied = 0;

	for (size_t i = 0; i < edit->toml.count; i++) {
		const struct toml_part *part = &edit->toml.parts[i];

		if (part->kind == TOML_INLINE_PAIR || shared_keys(edit, part) < edit->depth)
			continue;
		for (size_t k = 0; from[k] != NULL && copied <= part->start; k++) {
			size_t end = part->kind == TOML_PAIR ? part->value_start : part->end;
			const char *found = memmem(
			    edit->text + part->start, end - part->start, from[k], strlen(from[k]));

			if (found == NULL)
				continue;
			buf_append(&edit->out, edit->text + copied, found - edit->text - copied);
			if (*found == '\'')
				buf_printf(&edit->out, "'%s'", to);
			else
				write_key(&edit->out, to);
			copied = (size_t)(found - edit->text) + strlen(from[k]);
		}
	}
	buf_puts(&edit->out, edit->text + copied);
}

int
toml_rename(
    const char *name, struct buf *text, const char *const *keys, const char *to, struct error *err)
{
	struct edit edit = { .keys = keys };
	struct buf basic = { 0 };
	struct error ignored;

	if (edit_begin(&edit, name, text, err) == -1)
		return -1;
	const char *from = keys[edit.depth - 1];
	char *literal = xasprintf("'%s'", from);
	write_key(&basic, from);
	write_respelt(&edit, (const char *const[]){ basic.data, literal, NULL }, to);
	free(literal);
	buf_free(&basic);

	json_t *table = value_at(edit.toml.root, keys, edit.depth - 1);
	json_t *edited = toml_parse("", buf_text(&edit.out), edit.out.length, &ignored);
	if (json_object_set(table, to, json_object_get(table, from)) == 0)
		json_object_del(table, from);
	bool done = json_equal(edited, edit.toml.root);
	json_decref(edited);
	return edit_end(&edit, done, name, text, err);
}
