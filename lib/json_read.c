#include "lib/json_read.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"

#define MAX_DEPTH 64
#define MAX_PLAIN_DIGITS 18

struct reader {
	const char *at, *end;
	char *scratch; /* as long as the input, with each string decoded at its own offset */
	const char *start;
};

static json_t *read_value(struct reader *reader, int depth);

/* The next byte that is not white space, or NUL at the end. */
static char
peek(struct reader *reader)
{
	for (; reader->at < reader->end; reader->at++) {
		char byte = *reader->at;
		if (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r')
			return byte;
	}
	return '\0';
}

static bool
take(struct reader *reader, char byte)
{
	if (peek(reader) != byte)
		return false;
	reader->at++;
	return true;
}

static bool
take_word(struct reader *reader, const char *word)
{
	size_t length = strlen(word);

	if ((size_t)(reader->end - reader->at) < length || memcmp(reader->at, word, length) != 0)
		return false;
	reader->at += length;
	return true;
}

/* The four digits after \u, or -1. */
static long
read_code_unit(struct reader *reader)
{
	char digits[5] = { 0 };

	for (size_t i = 0; i < 4; i++) {
		if (reader->at == reader->end || !isxdigit((unsigned char)*reader->at))
			return -1;
		digits[i] = *reader->at++;
	}
	return strtol(digits, NULL, 16);
}

/* These two write what an escape stands for, and return the end of that, or NULL. */
static char *
read_unicode_escape(struct reader *reader, char *to)
{
	long code = read_code_unit(reader);

	if (code >= 0xd800 && code <= 0xdfff) {
		long low = code < 0xdc00 && take_word(reader, "\\u") ? read_code_unit(reader) : -1;
		if (low < 0xdc00 || low > 0xdfff)
			return NULL;
		code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
	}
	return code != -1 ? to + utf8_encode((uint32_t)code, to) : NULL;
}

static char *
read_escape(struct reader *reader, char *to)
{
	static const char meanings[256] = { ['b'] = '\b',
		['t'] = '\t',
		['n'] = '\n',
		['f'] = '\f',
		['r'] = '\r',
		['"'] = '"',
		['/'] = '/',
		['\\'] = '\\' };

	if (reader->at == reader->end)
		return NULL;
	unsigned char letter = (unsigned char)*reader->at++;
	if (letter == 'u')
		return read_unicode_escape(reader, to);
	*to = meanings[letter];
	return *to != '\0' ? to + 1 : NULL;
}

/* Returns the string, followed by a NUL, or NULL. Decoding never makes it longer. */
static const char *
read_string(struct reader *reader, size_t *length)
{
	if (!take(reader, '"'))
		return NULL;
	char *text = reader->scratch + (reader->at - reader->start), *to = text;

	while (to != NULL) {
		const char *at = reader->at, *end = reader->end;
		while (at < end && (unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
			*to++ = *at++;
		if (at == end || (unsigned char)*at < ' ')
			return NULL;
		reader->at = at + 1;
		if (*at == '"') {
			*to = '\0';
			*length = (size_t)(to - text);
			return text;
		}
		to = read_escape(reader, to);
	}
	return NULL;
}

static json_t *
read_number(struct reader *reader)
{
	const char *first = reader->at;
	json_int_t number = 0;

	while (reader->at < reader->end && reader->at - first < MAX_PLAIN_DIGITS &&
	    isdigit((unsigned char)*reader->at))
		number = number * 10 + (*reader->at++ - '0');
	const char *plain_end = reader->at;
	while (reader->at < reader->end && *reader->at != '\0' &&
	    strchr("0123456789+-.eE", *reader->at) != NULL)
		reader->at++;

	size_t length = (size_t)(reader->at - first);
	if (reader->at == plain_end && (length == 1 || (length > 1 && *first != '0')))
		return json_integer(number);
	return json_loadb(first, length, JSON_DECODE_ANY, NULL);
}

static bool
read_member(struct reader *reader, json_t *object, int depth)
{
	size_t length, members = json_object_size(object);
	const char *key = read_string(reader, &length);

	return key != NULL && strlen(key) == length && take(reader, ':') &&
	    json_object_set_new_nocheck(object, key, read_value(reader, depth)) == 0 &&
	    json_object_size(object) > members;
}

static bool
read_element(struct reader *reader, json_t *array, int depth)
{
	return json_array_append_new(array, read_value(reader, depth)) == 0;
}

static json_t *
read_items(struct reader *reader, json_t *container, char closing, int depth,
    bool (*read_item)(struct reader *, json_t *, int))
{
	if (take(reader, closing))
		return container;
	while (depth < MAX_DEPTH && read_item(reader, container, depth + 1)) {
		if (take(reader, closing))
			return container;
		if (!take(reader, ','))
			break;
	}
	json_decref(container);
	return NULL;
}

static json_t *
read_value(struct reader *reader, int depth)
{
	size_t length;

	if (peek(reader) == '"') {
		const char *text = read_string(reader, &length);
		return text != NULL ? json_stringn_nocheck(text, length) : NULL;
	}
	if (take(reader, '{'))
		return read_items(reader, json_object(), '}', depth, read_member);
	if (take(reader, '['))
		return read_items(reader, json_array(), ']', depth, read_element);
	if (take_word(reader, "true"))
		return json_true();
	if (take_word(reader, "false"))
		return json_false();
	return take_word(reader, "null") ? json_null() : read_number(reader);
}

json_t *
json_read_quickly(const char *bytes, size_t length)
{
	if (length == 0 || !utf8_valid(bytes, length))
		return NULL;
	struct reader reader = { bytes, bytes + length, xmalloc(length), bytes };
	json_t *value = read_value(&reader, 0);

	free(reader.scratch);
	peek(&reader);
	if (reader.at == reader.end)
		return value;
	json_decref(value);
	return NULL;
}
