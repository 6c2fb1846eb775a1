#include "lib/format/git_config.h"

#include <string.h>

#include "lib/text.h"

struct reader {
	const char *at, *end;
	bool ended;
	struct buf key, value;
	size_t section_length; /* of `key`, with its dot */
};

/* The end of the text reads as a line end, as CRLF does. */
static char
next(struct reader *reader)
{
	if (reader->at == reader->end) {
		reader->ended = true;
		return '\n';
	}
	if (reader->at[0] == '\r' && reader->end - reader->at > 1 && reader->at[1] == '\n')
		reader->at++;
	return *reader->at++;
}

/* git has its own classes, which no locale changes. */
static bool
is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static char
lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool
is_letter(char c)
{
	return lower(c) >= 'a' && lower(c) <= 'z';
}

static bool
is_in_name(char c)
{
	return is_letter(c) || (c >= '0' && c <= '9') || c == '-';
}

static void
skip_line(struct reader *reader)
{
	while (next(reader) != '\n')
		continue;
}

/* `c` is the space after the section's name. */
static bool
read_subsection(struct reader *reader, char c)
{
	for (; is_space(c); c = next(reader))
		if (c == '\n')
			return false;
	if (c != '"')
		return false;
	buf_putc(&reader->key, '.');
	while ((c = next(reader)) != '"') {
		if (c == '\\')
			c = next(reader);
		if (c == '\n')
			return false;
		buf_putc(&reader->key, c);
	}
	return next(reader) == ']';
}

static bool
read_section(struct reader *reader)
{
	char c;

	buf_truncate(&reader->key, 0);
	while (is_in_name(c = next(reader)) || c == '.')
		buf_putc(&reader->key, lower(c));
	if ((c != ']' && !(is_space(c) && read_subsection(reader, c))) || reader->key.length == 0)
		return false;
	buf_putc(&reader->key, '.');
	reader->section_length = reader->key.length;
	return true;
}

static bool
read_escape(struct reader *reader)
{
	static const char written[] = "tbn\\\"", meant[] = "\t\b\n\\\"";
	char c = next(reader);
	const char *known = strchr(written, c);

	if (known != NULL)
		buf_putc(&reader->value, meant[known - written]);
	return known != NULL || c == '\n';
}

static bool
read_value(struct reader *reader)
{
	bool quoted = false;
	size_t spaces = 0;

	buf_truncate(&reader->value, 0);
	for (char c; (c = next(reader)) != '\n';) {
		if (!quoted && is_space(c)) {
			spaces += reader->value.length > 0;
			continue;
		}
		if (!quoted && (c == '#' || c == ';')) {
			skip_line(reader);
			break;
		}
		for (; spaces > 0; spaces--)
			buf_putc(&reader->value, ' ');
		if (c == '"')
			quoted = !quoted;
		else if (c != '\\')
			buf_putc(&reader->value, c);
		else if (!read_escape(reader))
			return false;
	}
	return !quoted;
}

/* `c` is its first letter. */
static bool
read_setting(struct reader *reader, char c, struct git_config *config)
{
	buf_truncate(&reader->key, reader->section_length);
	for (; is_in_name(c); c = next(reader))
		buf_putc(&reader->key, lower(c));
	while (c == ' ' || c == '\t')
		c = next(reader);
	if (reader->key.length > GIT_CONFIG_KEY_MAX_BYTES ||
	    (c != '\n' && (c != '=' || !read_value(reader))))
		return false;
	/* The room doubles whenever the count is a power of two. */
	if ((config->count & (config->count - 1)) == 0)
		config->settings = xreallocarray(
		    config->settings, config->count * 2 + 1, sizeof(*config->settings));
	config->settings[config->count++] = (struct git_setting){ xstrdup(buf_text(&reader->key)),
		c == '=' ? xstrdup(buf_text(&reader->value)) : NULL };
	return true;
}

bool
git_config_parse(const char *text, size_t length, struct git_config *config)
{
	struct reader reader = { .at = text, .end = text + length };
	bool valid = length <= GIT_CONFIG_MAX_BYTES && memchr(text, '\0', length) == NULL;

	*config = (struct git_config){ 0 };
	if (length >= strlen(UTF8_BOM))
		reader.at += utf8_bom_length(text);
	while (valid && !reader.ended) {
		char c = next(&reader);

		if (c == '#' || c == ';')
			skip_line(&reader);
		else if (c == '[')
			valid = read_section(&reader);
		else if (!is_space(c))
			valid = is_letter(c) && read_setting(&reader, c, config);
	}
	buf_free(&reader.key);
	buf_free(&reader.value);
	if (!valid)
		git_config_clear(config);
	return valid;
}

void
git_config_clear(struct git_config *config)
{
	for (size_t i = 0; i < config->count; i++) {
		free(config->settings[i].key);
		free(config->settings[i].value);
	}
	free(config->settings);
	*config = (struct git_config){ 0 };
}
