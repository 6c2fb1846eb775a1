#include "agent/contain/reach/settings.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "protocol/secrets/pattern.h"
#include "protocol/secrets/secrets.h"

/* clang-format off */

/* More than a variable's name would tell: a lost setting costs less here than a leak. */
static const char secret_key[] =
	"token|passw|passphrase|secret|credential|cookie|header|auth(?!or(?!iz))|api.?key"
	"|(?:^|[\\W_])(?:key|pass|pwd?|otp|pat)\\W*$|smtppass|(?-i:[a-z](?:Pass|Pwd?|Key))$";

static const char cache_key[] =
	"^(?:cache|cache-?dir|cache-?folder|store-?dir|global-?folder|localRepository)$";

/* All that is in these may be a credential, whatever its name. */
static const char secret_section[] =
	"^\\[+\\s*(?:credential|http-basic|pypi-token|env\\b|sendemail|github|gitlab)";
static const char secret_element[] = "^(?:servers?|properties|apikeys)$";

/* Builds name their own properties, such as a repository's password, as they like. */
static const char gradle_key[] = "^(?:org\\.gradle|kotlin|android|systemProp)\\.";

/* A member of a table or an attribute list that stands on one line. */
static const char inner_secret[] =
	"(?:token|passw\\w*|secret|auth\\w*|api.?key)[\"']?\\s*(?:[=:]\\s|=|value\\s*=)|\\bbearer\\s"
	"|://[^\\s/:]*+:(?!\\d+/)[^\\s@]*+@";

static const char included_key[] = "^path$";
static const char harmless_file_key[] =
	"^(?:excludesfile|attributesfile|template|templatedir|hookspath|ignorerevsfile"
	"|cafile|cainfo|sslcainfo|cert)$";

/* clang-format on */

#define MATCHES(name, text) pattern_matches(&name##_pattern, name, text, strlen(text))

static struct pattern secret_key_pattern, cache_key_pattern, secret_section_pattern,
    secret_element_pattern, gradle_key_pattern, inner_secret_pattern, included_key_pattern,
    harmless_file_key_pattern;

/* A new string. A user's name alone stays where it cannot be a token, as in ssh://git@host. */
static char *
without_logins(const char *text, size_t length)
{
	char *copy = xstrndup(text, length);

	for (char *at = copy; (at = strstr(at, "://")) != NULL;) {
		bool is_ssh = at - copy >= 3 && strncmp(at - 3, "ssh", 3) == 0;

		at += strlen("://");
		char *end = memrchr(at, '@', strcspn(at, " \t\r\n\"'</"));
		if (end != NULL && (!is_ssh || memchr(at, ':', (size_t)(end - at)) != NULL))
			memmove(at, end + 1, strlen(end));
	}
	return copy;
}

static bool
holds_secret(const char *text)
{
	return secrets_in_variable("", text) || MATCHES(inner_secret, text);
}

static bool
is_dropped_key(const char *key)
{
	if (strcasecmp(key, "signingkey") == 0)
		return false;
	return MATCHES(secret_key, key) || MATCHES(cache_key, key) || secrets_in_variable(key, "?");
}

/* A new string: what stands before "=" or ": ", or else the first word. */
static char *
key_of(const char *line)
{
	line += strspn(line, " \t-\"'");
	if (text_starts_with(line, "export "))
		line += strlen("export ");
	size_t length = strcspn(line, "= \t\r\n");
	while (length > 0 && strchr(":\"'", line[length - 1]) != NULL)
		length--;
	return xstrndup(line, length);
}

static size_t
line_length(const char *text)
{
	size_t length = strcspn(text, "\n");

	return length + (text[length] == '\n');
}

/* With the lines that a backslash, an open bracket or a long string joins to it. */
static size_t
statement_length(const char *text)
{
	const char *at = text + strspn(text, " \t");
	int depth = 0;

	if (*at == '#' || *at == ';' || *at == '[')
		return line_length(text);
	for (at += strcspn(at, "=\n"); *at != '\0' && (*at != '\n' || depth > 0); at++) {
		const char *end;

		if (*at == '\\' && at[1] != '\0')
			at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
		else if (text_starts_with(at, "\"\"\"") || text_starts_with(at, "'''"))
			at = (end = strstr(at + 3, *at == '"' ? "\"\"\"" : "'''")) != NULL
			    ? end + 2
			    : at + strlen(at) - 1;
		else if (*at == '[' && (depth > 0 || at[-1] == ' ' || at[-1] == '='))
			depth++;
		else if (*at == ']' && depth > 0)
			depth--;
	}
	return (size_t)(at - text) + (*at == '\n');
}

/* In YAML and in Python's INI, what is indented further belongs to the line before. */
static const char *
skip_indented(const char *text, size_t indent)
{
	while (*text != '\0' && (strspn(text, " \t") > indent || *text == '\n'))
		text += line_length(text);
	return text;
}

static void
filter_lines(struct buf *out, const char *text, bool is_gradle)
{
	bool in_secret_section = false;

	while (*text != '\0') {
		size_t length = statement_length(text), indent = strspn(text, " \t");
		char *line = without_logins(text, length), *key = key_of(line);
		char first = text[indent];
		bool drop = first == '#' || first == ';';

		text += length;
		if (first == '[') {
			drop = in_secret_section =
			    MATCHES(secret_section, line + indent) || holds_secret(line);
			/* Git lets a setting follow on the same line. */
			if (!drop && MATCHES(secret_key, line + strcspn(line, "]")))
				memcpy(strchr(line, ']'), "]\n", sizeof("]\n"));
		} else if (!drop && *key != '\0') {
			drop = in_secret_section || is_dropped_key(key) || holds_secret(line) ||
			    (is_gradle && !MATCHES(gradle_key, key));
			if (drop && !in_secret_section)
				text = skip_indented(text, indent);
		}
		if (!drop)
			buf_puts(out, line);
		free(key);
		free(line);
	}
}

static const char *
past(const char *text, const char *ending)
{
	const char *found = strstr(text, ending);

	return found != NULL ? found + strlen(ending) : text + strlen(text);
}

/* Returns where it stopped, which is after the whole element if that is left out. */
static const char *
filter_tag(struct buf *out, const char *text)
{
	const char *end = past(text, ">");
	char *name = xstrndup(text + 1, strcspn(text + 1, " \t\r\n/>"));
	char *tag = without_logins(text, (size_t)(end - text));

	if (*name == '\0' ||
	    !(MATCHES(secret_element, name) || is_dropped_key(name) || holds_secret(tag))) {
		buf_puts(out, tag);
	} else if (!text_ends_with(tag, "/>")) {
		char *closing = xasprintf("</%s", name);

		do
			end = past(end, closing);
		while (*end != '\0' && *end != '>' && !isspace((unsigned char)*end));
		end = past(end, ">");
		free(closing);
	}
	free(tag);
	free(name);
	return end;
}

static void
filter_xml(struct buf *out, const char *text)
{
	while (*text != '\0') {
		bool is_data = text_starts_with(text, "<![CDATA[");

		if (text_starts_with(text, "<!--")) {
			text = past(text, "-->");
		} else if (*text == '<' && !is_data) {
			text = filter_tag(out, text);
		} else {
			size_t length =
			    is_data ? (size_t)(past(text, "]]>") - text) : strcspn(text, "<");
			char *content = without_logins(text, length);

			if (!holds_secret(content))
				buf_puts(out, content);
			free(content);
			text += length;
		}
	}
}

void
settings_filter(struct buf *out, const char *path, const char *text)
{
	text += utf8_bom_length(text);
	if (*text_skip_blanks(text) == '<')
		filter_xml(out, text);
	else
		filter_lines(out, text, text_ends_with(path, "/gradle.properties"));
}

/* A new string: what follows "=", without its quotes or a comment. */
static char *
value_of(const char *line)
{
	const char *value = line + strcspn(line, "=\n");

	if (*value != '=')
		return xstrdup("");
	value += 1 + strspn(value + 1, " \t");
	if (*value == '"')
		return xstrndup(value + 1, strcspn(value + 1, "\"\n"));
	return xstrndup(value, text_trim_end(value, strcspn(value, "#;\n")));
}

void
settings_references(
    const char *text, void (*found)(void *arg, const char *path, bool is_settings), void *arg)
{
	bool includes = false;

	for (; *text != '\0'; text += line_length(text)) {
		const char *line = text + strspn(text, " \t");

		if (*line == '[') {
			includes = strncasecmp(line, "[include", strlen("[include")) == 0;
			line += strcspn(line, "]\n");
			line += *line == ']';
		}
		char *key = key_of(line), *value = value_of(line);

		if (includes && *value != '\0' && MATCHES(included_key, key))
			found(arg, value, true);
		else if ((*value == '/' || *value == '~') && MATCHES(harmless_file_key, key))
			found(arg, value, false);
		free(value);
		free(key);
	}
}
