#include "lib/format/toml.h"

#include <string.h>

#include "lib/regex.h"
#include "lib/text.h"

#define MAX_DEPTH 64
#define DIGITS "0123456789"
#define TIME "\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)?"
#define NUMBER_OR_DATE                                                               \
	"^([+-]?(inf|nan|(0|[1-9](_?\\d)*)(\\.\\d(_?\\d)*)?([eE][+-]?\\d(_?\\d)*)?)" \
	"|0x[[:xdigit:]](_?[[:xdigit:]])*|0o[0-7](_?[0-7])*|0b[01](_?[01])*"         \
	"|\\d{4}-\\d\\d-\\d\\d([Tt ]" TIME "([Zz]|[+-]\\d\\d:\\d\\d)?)?|" TIME ")$"

/* How a table or an array came to be, which decides what may add to it. */
enum origin {
	ORIGIN_IMPLIED, /* by a header below it */
	ORIGIN_HEADER,
	ORIGIN_DOTTED,
	ORIGIN_VALUE,
};

struct parser {
	const char *name, *text, *at;
	struct toml *toml;
	json_t *origins; /* by address */
	struct regex *number_or_date;
	struct error *err;
};

static json_t *read_value(struct parser *parser, const json_t *path);

static int
fail(const struct parser *parser, const char *cause)
{
	int line = 1;

	for (const char *byte = parser->text; byte < parser->at; byte++)
		line += *byte == '\n';
	return error_set(parser->err, ERR_BAD_REQUEST, "%s:%d: %s", parser->name, line, cause);
}

static size_t
offset(const struct parser *parser)
{
	return (size_t)(parser->at - parser->text);
}

static bool
take(struct parser *parser, const char *token)
{
	bool found = text_starts_with(parser->at, token);

	if (found)
		parser->at += strlen(token);
	return found;
}

static void
skip_blanks(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
}

static bool
take_newline(struct parser *parser)
{
	return take(parser, "\n") || take(parser, "\r\n");
}

static bool
take_line_end(struct parser *parser)
{
	skip_blanks(parser);
	if (*parser->at == '#')
		parser->at += strcspn(parser->at, "\r\n");
	return take_newline(parser);
}

static void
skip_lines(struct parser *parser)
{
	while (take_line_end(parser))
		continue;
}

static void
set_origin(struct parser *parser, const json_t *value, enum origin origin)
{
	char address[32];

	snprintf(address, sizeof(address), "%p", (const void *)value);
	json_object_set_new(parser->origins, address, json_integer(origin));
}

static enum origin
origin_of(const struct parser *parser, const json_t *value)
{
	char address[32];

	snprintf(address, sizeof(address), "%p", (const void *)value);
	return (enum origin)json_get_integer(parser->origins, address, ORIGIN_VALUE);
}

static int
read_escape(struct parser *parser, struct buf *out)
{
	static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
	char letter = *parser->at, digits[9] = { 0 };
	const char *simple = letter == '\0' ? NULL : strchr(letters, letter);
	size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;

	if (simple != NULL) {
		buf_putc(out, meanings[simple - letters]);
	} else {
		if (count == 0 || strspn(parser->at + 1, DIGITS "abcdefABCDEF") < count)
			return fail(parser, "this backslash starts no valid escape");
		unsigned long code = strtoul(memcpy(digits, parser->at + 1, count), NULL, 16);
		if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
			return fail(parser, "this escape is no Unicode character");
		utf8_append(out, (uint32_t)code);
	}
	parser->at += 1 + count;
	return 0;
}

static int
read_characters(struct parser *parser, char quote, bool multiline, struct buf *out)
{
	for (;;) {
		size_t quotes = strspn(parser->at, (const char[]){ quote, '\0' });
		size_t closing = multiline ? 3 : 1;

		if (quotes >= closing) {
			/* Up to two quotes of the contents may stand before the closing three. */
			size_t own = !multiline ? 0 : quotes < 5 ? quotes - closing : 2;

			buf_append(out, parser->at, own);
			parser->at += own + closing;
			return 0;
		}
		if (*parser->at == '\0' || (!multiline && strchr("\r\n", *parser->at) != NULL))
			return fail(parser, "a string is never closed");
		if (quote == '\'' || !take(parser, "\\"))
			buf_putc(out, *parser->at++);
		else if (multiline && strspn(parser->at + strspn(parser->at, " \t"), "\r\n") > 0)
			parser->at += strspn(parser->at, " \t\r\n");
		else if (read_escape(parser, out) == -1)
			return -1;
	}
}

static json_t *
read_string(struct parser *parser, bool is_key)
{
	char quote = *parser->at++;
	bool multiline = !is_key && take(parser, (const char[]){ quote, quote, '\0' });
	struct buf contents = { 0 };
	json_t *string = NULL;

	if (multiline)
		take_newline(parser);
	if (read_characters(parser, quote, multiline, &contents) == 0)
		string = json_bytes(contents.data, contents.length);
	buf_free(&contents);
	return string;
}

/* Appends the parts of a dotted key to `path`. */
static int
read_key(struct parser *parser, json_t *path)
{
	do {
		skip_blanks(parser);
		size_t bare = strspn(parser->at, TOML_BARE_KEY);
		if (bare == 0 && *parser->at != '"' && *parser->at != '\'')
			return fail(parser, "a key is expected here");
		json_t *key = bare > 0 ? json_bytes(parser->at, bare) : read_string(parser, true);
		if (key == NULL)
			return -1;
		json_array_append_new(path, key);
		if (json_array_size(path) > MAX_DEPTH)
			return fail(parser, "it is nested more than 64 deep");
		parser->at += bare;
		skip_blanks(parser);
	} while (take(parser, "."));
	return 0;
}

static const char *
key_at(const json_t *path, size_t index)
{
	return json_string_value(json_array_get(path, index));
}

/* The member `key` of `table`; if there is none, a new table, or array, of that origin. */
static json_t *
member_or_new(
    struct parser *parser, json_t *table, const char *key, bool is_array, enum origin origin)
{
	json_t *member = json_object_get(table, key);

	if (member == NULL) {
		member = xcheck(is_array ? json_array() : json_object());
		set_origin(parser, member, origin);
		json_object_set_new(table, key, member);
	}
	return member;
}

static void
add_part(struct parser *parser, struct toml_part part)
{
	struct toml *toml = parser->toml;

	/* Doubles whenever the count reaches a power of two. */
	if ((toml->count & (toml->count - 1)) == 0)
		toml->parts = xreallocarray(toml->parts, 2 * toml->count + 1, sizeof(part));
	json_incref(part.path);
	toml->parts[toml->count++] = part;
}

/* Reads the rest of a pair whose keys, from `first` on, are in part->path. */
static int
assign(struct parser *parser, json_t *table, size_t first, struct toml_part *part)
{
	size_t last = json_array_size(part->path) - 1;

	if (!take(parser, "="))
		return fail(parser, "a key must be followed by =");
	for (size_t i = first; i < last; i++) {
		table = member_or_new(parser, table, key_at(part->path, i), false, ORIGIN_DOTTED);
		if (origin_of(parser, table) == ORIGIN_IMPLIED)
			set_origin(parser, table, ORIGIN_DOTTED);
		if (origin_of(parser, table) != ORIGIN_DOTTED)
			return fail(parser, "this key adds to something that is already defined");
	}
	if (json_object_get(table, key_at(part->path, last)) != NULL)
		return fail(parser, "this key is defined twice");
	skip_blanks(parser);
	part->value_start = offset(parser);
	json_t *value = read_value(parser, part->path);
	part->value_end = offset(parser);
	return value == NULL ? -1 : json_object_set_new(table, key_at(part->path, last), value);
}

static int
read_pair(struct parser *parser, json_t *table, const json_t *table_path, enum toml_part_kind kind)
{
	struct toml_part part = { .kind = kind, .path = json_copy((json_t *)table_path) };
	int status = read_key(parser, part.path);

	if (status == 0)
		status = assign(parser, table, json_array_size(table_path), &part);
	if (status == 0)
		add_part(parser, part);
	json_decref(part.path);
	return status;
}

static int
read_element(struct parser *parser, json_t *array, const json_t *array_path)
{
	if (json_array_size(array_path) >= MAX_DEPTH)
		return fail(parser, "it is nested more than 64 deep");
	json_t *path = json_copy((json_t *)array_path);
	json_array_append_new(path, json_null());
	json_t *element = read_value(parser, path);
	json_decref(path);
	return element == NULL ? -1 : json_array_append_new(array, element);
}

/* The rest of an array or an inline table. Takes `container`. */
static json_t *
read_items(struct parser *parser, json_t *container, const json_t *path)
{
	bool is_array = json_is_array(container);
	const char *closer = is_array ? "]" : "}";

	for (skip_lines(parser); !take(parser, closer); skip_lines(parser)) {
		int status = is_array ? read_element(parser, container, path)
				      : read_pair(parser, container, path, TOML_INLINE_PAIR);

		skip_lines(parser);
		if (status == 0 && !take(parser, ",") && *parser->at != *closer)
			status = fail(parser, "a comma or a closing bracket is expected here");
		if (status == -1) {
			json_decref(container);
			return NULL;
		}
	}
	return container;
}

static json_t *
read_value(struct parser *parser, const json_t *path)
{
	if (*parser->at == '"' || *parser->at == '\'')
		return read_string(parser, false);
	if (take(parser, "["))
		return read_items(parser, xcheck(json_array()), path);
	if (take(parser, "{"))
		return read_items(parser, xcheck(json_object()), path);
	if (take(parser, "true"))
		return json_true();
	if (take(parser, "false"))
		return json_false();

	size_t length = strspn(parser->at, TOML_BARE_KEY "+.: ");
	while (length > 0 && parser->at[length - 1] == ' ')
		length--;
	if (regex_search(parser->number_or_date, parser->at, length) != REGEX_MATCH) {
		fail(parser, "a value is expected here; text needs quotes");
		return NULL;
	}
	parser->at += length;
	return json_bytes(parser->at - length, length);
}

/* The table that a header opens, or NULL if it may not. */
static json_t *
open_table(struct parser *parser, const json_t *path, bool is_array)
{
	size_t last = json_array_size(path) - 1;
	json_t *table = parser->toml->root;

	for (size_t i = 0; i < last; i++) {
		table = member_or_new(parser, table, key_at(path, i), false, ORIGIN_IMPLIED);
		if (origin_of(parser, table) == ORIGIN_VALUE)
			return NULL;
		if (json_is_array(table))
			table = json_array_get(table, json_array_size(table) - 1);
	}
	table = member_or_new(parser, table, key_at(path, last), is_array, ORIGIN_IMPLIED);
	if (origin_of(parser, table) != ORIGIN_IMPLIED || json_is_array(table) != is_array)
		return NULL;
	if (is_array) {
		json_array_append_new(table, json_object());
		table = json_array_get(table, json_array_size(table) - 1);
	}
	set_origin(parser, table, ORIGIN_HEADER);
	return table;
}

static int
read_header(struct parser *parser, json_t **table, json_t **path)
{
	bool is_array = take(parser, "[");

	json_decref(*path);
	*path = xcheck(json_array());
	if (read_key(parser, *path) == -1)
		return -1;
	if (!take(parser, is_array ? "]]" : "]"))
		return fail(parser, "this header is never closed");
	if ((*table = open_table(parser, *path, is_array)) == NULL)
		return fail(parser, "this table, or one above it, is already defined");
	add_part(parser, (struct toml_part){ .kind = TOML_HEADER, .path = *path });
	if (is_array)
		json_array_append_new(*path, json_null());
	return 0;
}

static int
read_document(struct parser *parser)
{
	json_t *table = parser->toml->root, *path = xcheck(json_array());
	int status = 0;

	take(parser, UTF8_BOM);
	while (status == 0) {
		size_t start = offset(parser);

		if (take_line_end(parser))
			continue;
		if (*parser->at == '\0')
			break;
		status = take(parser, "[") ? read_header(parser, &table, &path)
					   : read_pair(parser, table, path, TOML_PAIR);
		if (status == 0 && !take_line_end(parser) && *parser->at != '\0')
			status = fail(parser, "the line should end here");
		if (status == 0) {
			parser->toml->parts[parser->toml->count - 1].start = start;
			parser->toml->parts[parser->toml->count - 1].end = offset(parser);
		}
	}
	json_decref(path);
	return status;
}

static int
check_characters(struct parser *parser, size_t length)
{
	for (size_t at = 0, size; at < length; at += size) {
		uint32_t code;

		size = utf8_decode(parser->text + at, length - at, &code);
		if (size == 0 || code == 0x7f ||
		    (code < ' ' && code != '\t' && code != '\n' &&
			!text_starts_with(parser->text + at, "\r\n"))) {
			parser->at += at;
			return fail(
			    parser, "there is a control character, or text that is not UTF-8");
		}
	}
	return 0;
}

int
toml_load(const char *name, const char *text, size_t length, struct toml *toml, struct error *err)
{
	struct buf copy = { 0 };

	buf_append(&copy, text, length);
	*toml = (struct toml){ .root = xcheck(json_object()) };
	struct parser parser = { name, buf_text(&copy), buf_text(&copy), toml,
		xcheck(json_object()), xcheck(regex_compile(NUMBER_OR_DATE, 0, err)), err };
	int status = check_characters(&parser, length);

	if (status == 0)
		status = read_document(&parser);
	if (status == -1)
		toml_clear(toml);
	json_decref(parser.origins);
	regex_free(parser.number_or_date);
	buf_free(&copy);
	return status;
}

void
toml_clear(struct toml *toml)
{
	for (size_t i = 0; i < toml->count; i++)
		json_decref(toml->parts[i].path);
	free(toml->parts);
	json_decref(toml->root);
	*toml = (struct toml){ 0 };
}

json_t *
toml_parse(const char *name, const char *text, size_t length, struct error *err)
{
	struct toml toml;

	if (toml_load(name, text, length, &toml, err) == -1)
		return NULL;
	json_t *root = json_incref(toml.root);
	toml_clear(&toml);
	return root;
}
