#include "protocol/secrets/assignments.h"

#include <ctype.h>
#include <string.h>

#include "protocol/secrets/looks.h"
#include "protocol/secrets/names.h"

#define NAME_MAX_BYTES 80
#define VALUE_MAX_BYTES 4096
/* A longer value that is no secret is not searched for further names, which bounds the work. */
#define NESTING_MAX_BYTES 128

enum style {
	STYLE_VARIABLE, /* NAME=value */
	STYLE_TIGHT,    /* name=value, --name=value */
	STYLE_ARGUMENT, /* --name value */
	STYLE_LOOSE,    /* name = value, name: value */
};

struct assignment {
	struct span name, value;
	enum style style;
	char quote; /* around the value, or 0 */
};

/* clang-format off */

/* Unquoted, these are expressions, types or the names of other things. */
static const char code_pattern[] =
	"^[!&*@:$+-]*+[a-z_][\\w$]*+(?:(?:\\??\\.|->|::)[a-z_$#][\\w$]*+)*+[(\\[<{]"
	"|^[!&*@:$]*+[a-z_][\\w$]*+(?:(?:\\??\\.|->|::)[a-z_$#][\\w$]*+)++!?$"
	"|^[(\\[{<>|`/\\\\=~^$]|^[!&*@:+-]++[a-z_]\\w*+$|^0x[\\da-f]{1,16}$|^[a-z]{1,2}[\"']"
	"|^(?-i:[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++)$|^(?:u?int|[uif]|float|bytes?|sha|base|utf|vec|key|token|secret|password)\\d{1,3}$";

/* What tests and examples write in code, and a name that is given as a value. */
static const char dummy_pattern[] =
	"test|dummy|fake|mock|example|sample|foo|invalid|wrong|^(?:my|some|new|old|bad)[_-]|^[\\w.]++://|^[\\^~]?v?\\d++\\.\\d"
	"|^(?-i:[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++)$|^sha\\d++[:-]|\\\\[dswbux]|\\(\\?|\\[\\^|%[sdv]|\\{\\w*+\\}";
static const char label_pattern[] = "pass|pwd|secret|token|key|auth|credential|[ ./:]";

/* clang-format on */

static bool
is_one_of(char byte, const char *set)
{
	return byte != '\0' && strchr(set, byte) != NULL;
}

static bool
is_in_name(char byte)
{
	return isalnum((unsigned char)byte) || byte == '_' || byte == '-' || byte == '.';
}

static size_t
skip(const char *text, size_t at, size_t end, const char *set)
{
	while (at < end && is_one_of(text[at], set))
		at++;
	return at;
}

/* The name before a separator, past the blanks and quotes of `"name" :` and `['name'] =`. */
static struct span
name_before(const char *text, size_t floor, size_t separator)
{
	size_t end = separator;

	while (end > floor && (text[end - 1] == ' ' || text[end - 1] == '\t'))
		end--;
	for (int i = 0; i < 3 && end > floor && is_one_of(text[end - 1], "\"'\\]"); i++)
		end--;
	size_t start = end;

	while (start > floor && end - start < NAME_MAX_BYTES && is_in_name(text[start - 1]))
		start--;
	/* A line that a diff removes. */
	if (end - start > 1 && text[start] == '-' && text[start + 1] != '-')
		start++;
	return (struct span){ start, end };
}

static size_t
end_of_quoted(const char *text, size_t at, size_t end, char quote, bool is_escaped)
{
	for (; at < end && text[at] != quote && text[at] != '\n' && text[at] != '\r'; at++) {
		if (text[at] != '\\' || at + 1 == end || !is_one_of(text[at + 1], "\\\"'"))
			continue;
		if (is_escaped && text[at + 1] == quote)
			break;
		at++;
	}
	return at;
}

static size_t
end_of_word(const char *text, const struct assignment *found, size_t floor, size_t end)
{
	/* In a query or a connection string, the next pair follows at once. */
	bool is_listed = found->name.start > floor && is_one_of(text[found->name.start - 1], "?&;");
	size_t start = found->value.start, at = start;

	while (at < end && (unsigned char)text[at] > ' ' && !is_one_of(text[at], "\"'`") &&
	    !(text[at] == ';' && found->style != STYLE_VARIABLE) &&
	    !(is_listed && is_one_of(text[at], "&;#")) &&
	    !(text[at] == '\\' && at + 1 < end && is_one_of(text[at + 1], "nr\"")))
		at++;
	while (at > start && is_one_of(text[at - 1], ",;:.)}]"))
		at--;
	return at;
}

/* In settings a value may have blanks, and goes on to a comment or the end of its line. */
static size_t
end_of_setting(const char *text, size_t start, size_t end)
{
	size_t at = start;

	while (at < end && text[at] != '\n' && text[at] != '\r' &&
	    !(text[at] == '#' && at > start && isblank((unsigned char)text[at - 1])))
		at++;
	while (at > start && isblank((unsigned char)text[at - 1]))
		at--;
	return at;
}

static bool
starts_line(const char *text, size_t floor, size_t at)
{
	while (at > floor && is_one_of(text[at - 1], " \t+-"))
		at--;
	return at == floor || text[at - 1] == '\n';
}

static void
read_value(const char *text, struct span within, enum printed_source source, size_t at,
    struct assignment *found)
{
	size_t end = within.end - at > VALUE_MAX_BYTES ? at + VALUE_MAX_BYTES : within.end;
	bool is_escaped = at + 1 < end && text[at] == '\\' && text[at + 1] == '"';

	at += is_escaped;
	if (at < end && is_one_of(text[at], "\"'"))
		found->quote = text[at++];
	found->value.start = at;
	if (found->quote != 0)
		found->value.end = end_of_quoted(text, at, end, found->quote, is_escaped);
	else if (source != SOURCE_UNKNOWN && found->style != STYLE_ARGUMENT &&
	    starts_line(text, within.start, found->name.start))
		found->value.end = end_of_setting(text, at, end);
	else
		found->value.end = end_of_word(text, found, within.start, end);
}

static bool
has_lower_case(const char *text, struct span span)
{
	for (size_t i = span.start; i < span.end; i++)
		if (islower((unsigned char)text[i]))
			return true;
	return false;
}

/* Returns where the value starts, or 0 if the = or : at that place assigns nothing. */
static size_t
read_separator(const char *text, struct span within, size_t at, struct assignment *found)
{
	size_t next = at + 1;

	if (next == within.end || text[next] == text[at] || text[next] == '/')
		if (text[at] == ':' || next == within.end || text[next] == '=')
			return 0;
	found->name = name_before(text, within.start, at);
	if (text[at] == '=' && found->name.end == at && !is_one_of(text[next], " \t>")) {
		found->style = has_lower_case(text, found->name) ? STYLE_TIGHT : STYLE_VARIABLE;
		return next;
	}
	found->style = STYLE_LOOSE;
	next += text[next] == (text[at] == '=' ? '>' : '=');
	return skip(text, next, within.end, " \t");
}

/* The same for a long option at that place, also in a list such as ["--token", "value"]. */
static size_t
read_option(const char *text, struct span within, size_t at, struct assignment *found)
{
	size_t end = at;

	if (at + 2 >= within.end || text[at + 1] != '-' || !isalpha((unsigned char)text[at + 2]) ||
	    (at > within.start && is_in_name(text[at - 1])))
		return 0;
	while (end < within.end && is_in_name(text[end]))
		end++;
	found->name = (struct span){ at, end };
	found->style = STYLE_ARGUMENT;
	bool is_listed =
	    end + 1 < within.end && is_one_of(text[end], "\"'") && text[end + 1] == ',';
	size_t next = is_listed ? skip(text, end + 2, within.end, " \t\r\n")
				: skip(text, end, within.end, " ");

	if (next == end || next + 1 >= within.end || text[next + is_listed] == '-')
		return 0;
	return next;
}

/* How a value must look at least, in text that may be code. */
static enum looks
least_looks(const struct assignment *found, enum secret_name name)
{
	if (found->style == STYLE_VARIABLE)
		return name == NAME_SURE ? LOOKS_WORD : LOOKS_MIXED;
	if (found->style == STYLE_LOOSE && name == NAME_SURE)
		return found->quote != 0 ? LOOKS_PHRASE : LOOKS_MIXED;
	if (found->style == STYLE_LOOSE || found->quote != 0)
		return name == NAME_SURE ? LOOKS_PHRASE : LOOKS_RANDOM;
	return name == NAME_SURE ? LOOKS_WORD : LOOKS_MIXED;
}

/* Whether a word that could be an identifier stands where no code would have one. */
static bool
is_outside_code(const char *text, struct span within, const struct assignment *found)
{
	size_t start = found->name.start, end = found->value.end;

	/* In prose, the sentence would go on. */
	if (found->style == STYLE_ARGUMENT && end < within.end && text[end] != '\n' &&
	    (within.end - end < 2 || memcmp(text + end, " -", 2) != 0))
		return false;
	if (end < within.end && is_one_of(text[end], ",)}]"))
		return false;
	if (text[start] == '-')
		return has_lower_case(text, found->value);
	if (end < within.end && text[end] == ';')
		return start > within.start && text[start - 1] == ';' &&
		    isupper((unsigned char)text[start]);
	return found->style == STYLE_VARIABLE;
}

static bool
is_identifier(const char *value, size_t length)
{
	static struct pattern identifier;

	/* Digits that end a short word make a password, as in hunter2. */
	return pattern_matches(&identifier,
	    "^(?-i:[A-Za-z]++(?:\\d++(?:[A-Z][a-z]{2,}+)++)?|[A-Za-z_$][\\w$]*?(?:_|[a-z][A-Z])[\\w$]*?(?<!\\d\\d))$",
	    value, length);
}

static bool
is_secret(const char *text, struct span within, enum printed_source source,
    const struct assignment *found, enum secret_name name)
{
	static struct pattern syntax, code, dummy, label;
	const char *value = text + found->value.start;
	size_t length = found->value.end - found->value.start;
	enum looks looks = looks_of(value, length);

	if (source != SOURCE_UNKNOWN)
		return looks >= (name == NAME_SURE ? LOOKS_COMMON : LOOKS_WORD) &&
		    (found->quote != 0 || found->style != STYLE_LOOSE ||
			!is_one_of(*value, "{[|>"));
	if (looks < least_looks(found, name))
		return false;
	if (found->quote == 0) {
		if (found->style != STYLE_VARIABLE && text[found->name.start] != '-' &&
		    pattern_matches(&syntax, "[][(){},<>]|===", value, length))
			return false;
		/* A JWT has dots, as a member of an object has. */
		if (pattern_matches(&code, code_pattern, value, length) &&
		    (looks != LOOKS_RANDOM || memchr(value, '(', length) != NULL))
			return false;
		if (looks != LOOKS_RANDOM && is_identifier(value, length) &&
		    !is_outside_code(text, within, found))
			return false;
	} else if (memchr(value, ' ', length) != NULL &&
	    (found->style != STYLE_VARIABLE || *value == ' ')) {
		return false;
	}
	if (found->style == STYLE_VARIABLE || (found->style != STYLE_LOOSE && found->quote == 0))
		return true;
	return !pattern_matches(&dummy, dummy_pattern, value, length) &&
	    (looks > LOOKS_PHRASE || !pattern_matches(&label, label_pattern, value, length));
}

void
assignments_mark(const char *text, struct span within, enum printed_source source, bool *hidden)
{
	for (size_t at = within.start; at < within.end; at++) {
		if (text[at] != '=' && text[at] != ':' && text[at] != '-')
			continue;
		struct assignment found = { 0 };
		size_t start =
		    (text[at] == '-' ? read_option : read_separator)(text, within, at, &found);
		size_t length = found.name.end - found.name.start;
		enum secret_name name = start > 0 && length > 1 && length <= NAME_MAX_BYTES
		    ? secret_name_of(text + found.name.start, length)
		    : NAME_ORDINARY;

		if (name == NAME_ORDINARY)
			continue;
		read_value(text, within, source, start, &found);
		length = found.value.end - found.value.start;
		if (is_secret(text, within, source, &found, name))
			memset(hidden + found.value.start, true, length);
		else if (length <= NESTING_MAX_BYTES)
			continue;
		at = found.value.end - 1;
	}
}
