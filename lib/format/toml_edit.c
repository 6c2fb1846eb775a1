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
end_line(struct edit *edit)
{
	if (edit->out.length > 0 && !text_ends_with(edit->out.data, "\n"))
		buf_puts(&edit->out, edit->newline);
}

static void
write_pair(struct edit *edit, const char *key, const json_t *value)
{
	end_line(edit);
	buf_printf(&edit->out, "%s = ", key);
	write_value(&edit->out, value);
	end_line(edit);
}

static void
replace_table(struct edit *edit)
{
	const char *key;
	json_t *value;
	size_t copied = 0;

	for (size_t i = 0; i < edit->toml.count; i++) {
		const struct toml_part *part = &edit->toml.parts[i];

		if (part->kind != TOML_INLINE_PAIR && shared_keys(edit, part) == edit->depth) {
			buf_append(&edit->out, edit->text + copied, part->start - copied);
			copied = part->end;
		}
	}
	buf_puts(&edit->out, edit->text + copied);
	end_line(edit);
	if (edit->out.length > 0 && !text_ends_with(edit->out.data, "\n\n") &&
	    !text_ends_with(edit->out.data, "\n\r\n"))
		buf_puts(&edit->out, edit->newline);
	for (size_t i = 0; i < edit->depth; i++)
		buf_printf(&edit->out, "%c%s", i == 0 ? '[' : '.', edit->keys[i]);
	buf_printf(&edit->out, "]%s", edit->newline);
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

/* It does not if the place lies in an inline table, say, to which nothing outside may add. */
static bool
reads_back(const struct edit *edit)
{
	struct error ignored;
	json_t *root = toml_parse("", edit->out.data, edit->out.length, &ignored), *found = root;

	for (size_t i = 0; i < edit->depth; i++)
		found = json_object_get(found, edit->keys[i]);
	bool same = json_equal(found, edit->value);
	json_decref(root);
	return same;
}

int
toml_set(const char *name, struct buf *text, const char *const *keys, const json_t *value,
    struct error *err)
{
	struct edit edit = { .text = buf_text(text), .keys = keys, .value = value };

	if (toml_load(name, edit.text, text->length, &edit.toml, err) == -1)
		return -1;
	edit.newline = strstr(edit.text, "\r\n") != NULL ? "\r\n" : "\n";
	while (keys[edit.depth] != NULL)
		edit.depth++;
	if (json_is_object(value))
		replace_table(&edit);
	bool done = (json_is_object(value) || set_pair(&edit)) && reads_back(&edit);
	toml_clear(&edit.toml);
	if (!done) {
		buf_free(&edit.out);
		return error_set(err, ERR_BAD_REQUEST,
		    "%s: %s is not written as a [table], so nothing can be added to it", name,
		    keys[0]);
	}
	buf_free(text);
	*text = edit.out;
	return 0;
}
