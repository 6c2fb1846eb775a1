#include "protocol/secrets/secret_value.h"

#include <ctype.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/regex.h"

/* clang-format off */
#define SHELL "(?:source|(?:ba|da|z|k|fi)?sh)\\b"
#define RUNNER "(?:eval|trap|alias|watch|xargs|su|tmux|screen|ssh)\\b"
#define SCRIPT "[ \\t]++(?!-|/dev/|/proc/)[\\w.~/-]*?[./]\\w"

/* What runs quoted text, and the syntax in which quotes do not simply pair up. */
static const char unsure_pattern[] =
	"(?s)^(?=.*?\\|\\s*+(?:[\\w/]*/)?(?:" RUNNER "|" SHELL "))"
	"|(?<![\\w.-])(?:" RUNNER "|" SHELL "(?!" SCRIPT "))"
	"|(?<![^\\s;&|()])#|<<|\\$(?:'|\\((?![\\w %+./:=-]*+\\))|\\{(?!\\w++\\}))|`";
/* clang-format on */

static bool
is_one_of(char byte, const char *set)
{
	return byte != '\0' && strchr(set, byte) != NULL;
}

static char
byte_at(const struct quoted_text *text, size_t at)
{
	return *(at < text->length ? text->bytes + at : "");
}

void
quoted_text_init(struct quoted_text *text, const char *bytes, size_t length, bool may_run)
{
	static struct regex *unsure;
	struct error err;
	char quote = 0;

	*text = (struct quoted_text){ bytes, length, may_run, xcalloc(length + 2, 1), length };
	for (size_t i = 0; i < length; i++) {
		if (bytes[i] == '\\' && quote != '\'')
			text->quotes[++i] = quote;
		else if (bytes[i] == quote)
			quote = 0;
		else if (quote == 0 && is_one_of(bytes[i], "'\""))
			quote = bytes[i];
		text->quotes[i + 1] = quote;
	}
	if (!may_run)
		return;
	if (unsure == NULL)
		unsure = xcheck(regex_compile(unsure_pattern, 0, &err));
	enum regex_result found = regex_search(unsure, bytes, length);

	if (found != REGEX_NO_MATCH)
		text->sure_until =
		    found == REGEX_MATCH ? pcre2_get_ovector_pointer(unsure->match)[0] : 0;
}

void
quoted_text_clear(struct quoted_text *text)
{
	free(text->quotes);
}

size_t
quoted_text_command_end(const struct quoted_text *text, size_t at)
{
	char outer = text->quotes[at];

	for (; at < text->length; at++)
		if (text->quotes[at] == outer && is_one_of(text->bytes[at], ";&|\n") &&
		    text->bytes[at - 1] != '\\')
			break;
	return at;
}

/* Whether a command could start at this byte of a value, which may have quotes of its own. */
static bool
could_run(const struct quoted_text *text, size_t start, size_t at, bool is_quoted)
{
	char byte = text->bytes[at], quote = text->quotes[at];
	bool is_literal = is_quoted && quote != 0 && start <= text->sure_until;

	if (!text->may_run)
		return byte == '\n';
	if (byte == '`' || (byte == '$' && byte_at(text, at + 1) == '('))
		return !is_literal || quote != '\'';
	return byte == '\n' || (!is_literal && is_one_of(byte, ";&|<>()"));
}

struct span
secret_value_clip(const struct quoted_text *text, struct span span)
{
	size_t end = span.start;

	while (end < span.end && !could_run(text, span.start, end, true))
		end++;
	return (struct span){ span.start, end };
}

/* The length of the quote at that place, which may be escaped as in "{\"a\": 1}", or 0. */
static size_t
quote_length(const struct quoted_text *text, size_t at)
{
	size_t escape = byte_at(text, at) == '\\' && text->quotes[at] == '"';

	return is_one_of(byte_at(text, at + escape), escape ? "\"" : "'\"") ? escape + 1 : 0;
}

/* An object or a list in JSON. */
static size_t
end_of_brackets(const struct quoted_text *text, size_t start)
{
	size_t at = start;
	int depth = 0;

	do {
		depth += is_one_of(text->bytes[at], "{[") - is_one_of(text->bytes[at], "}]");
		at++;
	} while (depth > 0 && at < text->length &&
	    !(text->may_run && could_run(text, start, at, text->quotes[start] != 0)));
	return at;
}

/* Up to the quote that closes the one at `open`, or to where a command could start. */
static size_t
end_of_quoted(const struct quoted_text *text, size_t start, size_t open)
{
	size_t length = quote_length(text, open), at = open + length;
	char quote = text->bytes[at - 1], outer = text->quotes[open];
	/* The quote may close a string instead, as in grep "token=" FILE. */
	bool opens = quote != outer || length == 2;

	if (!opens && isspace((unsigned char)byte_at(text, at)))
		return at;
	for (; at < text->length && !could_run(text, start, at, opens); at++) {
		if (at + length <= text->length &&
		    memcmp(text->bytes + at, text->bytes + open, length) == 0)
			break;
		if (text->bytes[at] == outer && text->may_run)
			break;
		if (text->bytes[at] == '\\' && quote == '"' &&
		    is_one_of(byte_at(text, at + 1), "\\\""))
			at++;
	}
	return at;
}

/* A word of the shell's, which may be put together from quoted parts. */
static size_t
end_of_word(const struct quoted_text *text, size_t start)
{
	bool is_nested = text->quotes[start] != 0 && text->may_run;
	size_t at = start;

	while (at < text->length && !is_one_of(text->bytes[at], " \t\r") &&
	    !could_run(text, start, at, false)) {
		size_t length = quote_length(text, at);

		if (length > 0 && at > start &&
		    (is_nested || text->quotes[at] != 0 || is_one_of(byte_at(text, at + 1), " \n")))
			break;
		if (length > 0) {
			at = end_of_quoted(text, start, at);
			length = quote_length(text, at);
			if (is_nested || length == 0 ||
			    is_one_of(byte_at(text, at + length), ",}]"))
				break;
			at += length;
		} else {
			at += text->bytes[at] == '\\' && !is_nested && start <= text->sure_until &&
				is_one_of(byte_at(text, at + 1), " ;&|<>()$`'\"\\")
			    ? 2
			    : 1;
		}
	}
	return at;
}

static bool
names_variable(const struct quoted_text *text, struct span span)
{
	size_t at = span.start + 1;

	if (byte_at(text, span.start) != '$' ||
	    (text->quotes[span.start] == '\'' && span.start <= text->sure_until))
		return false;
	while (at < span.end &&
	    (isalpha((unsigned char)text->bytes[at]) || is_one_of(text->bytes[at], "_{}")))
		at++;
	return at == span.end;
}

struct span
secret_value_at(const struct quoted_text *text, size_t at)
{
	size_t quote = quote_length(text, at);

	if (is_one_of(byte_at(text, at), "{[") && is_one_of(text->bytes[at - 1], ": ") &&
	    (text->quotes[at] != 0 || is_one_of(byte_at(text, at + 1), "\"' \n") || !text->may_run))
		return (struct span){ at, end_of_brackets(text, at) };
	struct span span = { at + quote, end_of_word(text, at) };

	if (quote > 0 && span.end > span.start && text->bytes[span.end - 1] == text->bytes[at])
		span.end--;
	if (names_variable(text, span))
		span.end = span.start;
	return span;
}
