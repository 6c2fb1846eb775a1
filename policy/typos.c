/* Slips in the text of a regex. */
#include "policy/typos.h"

#include <unictype.h>

#include "lib/text.h"
#include "policy/shell/names.h"

#define TOP_FOLDERS "bin boot dev etc home lib media mnt opt proc root run sbin srv sys tmp usr var"
#define FILE_ENDINGS "env envrc netrc npmrc pem key crt p12 json yaml yml toml sql db sh txt csv"
#define FIRST_CJK_MARK 0x3000
#define MASK '#'

static const char *
skip_escape(const char *at)
{
	for (at += 1 + (at[1] != '\0'); utf8_is_continuation(*at);)
		at++;
	return at;
}

static const char *
skip_class(const char *at)
{
	at += 1 + (at[1] == '^');
	for (at += *at == ']'; *at != '\0' && *at != ']';)
		if (text_starts_with(at, "[:") && strstr(at, ":]") != NULL)
			at = strstr(at, ":]") + 2;
		else
			at = *at == '\\' ? skip_escape(at) : at + 1;
	return at + (*at == ']');
}

/* A copy of the same length with its escapes and [classes] masked, for those are written on
 * purpose. */
static char *
mask_escapes(const char *regex)
{
	char *bare = xstrdup(regex);

	for (const char *at = regex; (at = strpbrk(at, "\\[")) != NULL;) {
		const char *end = *at == '\\' ? skip_escape(at) : skip_class(at);

		memset(bare + (at - regex), MASK, (size_t)(end - at));
		at = end;
	}
	return bare;
}

/* Word processors and web pages put these in place of ASCII's blank, quotes and hyphen. */
static const char *
describe_lookalike(uint32_t character, char before, char after, enum regex_subject subject)
{
	bool in_command = subject == SUBJECT_COMMAND;

	if (character < 0x80)
		return NULL;
	if (uc_is_property_white_space(character))
		return character != FIRST_CJK_MARK || in_command
		    ? "a no-break or other special space"
		    : NULL;
	/* Emoji and some scripts need these. */
	if (uc_is_property_default_ignorable_code_point(character))
		return (before & 0x80) == 0 ? "an invisible character" : NULL;
	if (uc_is_property_quotation_mark(character) && character < FIRST_CJK_MARK &&
	    (before == '\0' || after == '\0' || (in_command && is_one_of(before, " (|^"))))
		return "a curly quote, which YAML does not take for a quote";
	if (uc_is_property_dash(character) && after != ' ' &&
	    (in_command || is_one_of(before, " +*(|-")))
		return "a dash that is no hyphen";
	return NULL;
}

static int
check_characters(const char *regex, const char *bare, enum regex_subject subject, struct error *err)
{
	size_t length = strlen(regex);
	char before = '\0';

	for (size_t at = 0, size; at < length; at += size) {
		uint32_t character;

		size = utf8_decode(regex + at, length - at, &character);
		const char *what = describe_lookalike(character, before, regex[at + size], subject);
		/* A web page changes the blank in [ \t] too. */
		if (what != NULL && (bare[at] != MASK || uc_is_property_white_space(character)))
			return error_set(err, ERR_BAD_REQUEST,
			    "the regex holds U+%04X, %s; type it again in plain characters and 'straight quotes', or write \\x{%x} if you mean it",
			    character, what, character);
		before = regex[at + size - 1];
	}
	return 0;
}

/* Whether a command's regex that lies between slashes is a folder, such as /etc/ or /\.ssh/. */
static bool
names_folder(const char *inner, size_t length)
{
	const char *first = inner + strspn(inner, "(?:");

	return text_starts_with(first, "\\.") ||
	    name_in_n(TOP_FOLDERS, first, strspn(first, LOWER)) ||
	    (memchr(inner, '/', length) != NULL && strpbrk(inner, " \\") == NULL);
}

/* As in /\.env/ or /(id_rsa|\.pem)/. */
static bool
names_file(const char *regex, const char *close)
{
	const char *dot = strrchr(regex, '.'), *end = close - (close[-1] == ')');

	return dot != NULL && dot < end &&
	    name_in_n(FILE_ENDINGS, dot + 1, (size_t)(end - dot - 1));
}

/* As in JavaScript's /^rm/i. */
static bool
is_between_slashes(const char *regex, enum regex_subject subject)
{
	const char *close = strrchr(regex, '/');

	if (*regex != '/' || close <= regex + 1 || close[1 + strspn(close + 1, "gimsux")] != '\0')
		return false;
	if (regex[1] == '^' || text_starts_with(regex, "/(^") || close[-1] == '$' ||
	    name_in("i g gi ig", close + 1) || strstr(regex, "\\/") != NULL ||
	    names_file(regex, close))
		return true;
	return subject == SUBJECT_COMMAND
	    ? !names_folder(regex + 1, (size_t)(close - regex - 1))
	    : subject == SUBJECT_NAME || subject == SUBJECT_ASSIGNMENT;
}

/* As in '"rm -rf"', Markdown's `rm -rf` or Python's r'rm -rf'. An argument may well hold quotes. */
static bool
is_between_quotes(const char *regex, enum regex_subject subject)
{
	const char *open = regex + (*regex == 'r');

	return is_one_of(*open, "'\"`") && strchr(open + 1, *open) == strchr(open, '\0') - 1 &&
	    (open[1] == '^' ||
		(subject != SUBJECT_ARGUMENT && (is_letter(open[1]) || open[1] == '\\')));
}

/* After (?x), (?m) or \Q, text may stand around ^ and $. */
static bool
has_plain_anchors(const char *regex)
{
	for (const char *at = regex; (at = strstr(at, "(?")) != NULL; at += 2)
		if (strcspn(at + 2, "xm") < strspn(at + 2, LOWER UPPER))
			return false;
	return strstr(regex, "\\Q") == NULL;
}

/* As in HEAD^, !^rm or rm $HOME. */
static bool
has_text_beyond_anchor(const char *bare)
{
	for (const char *at = bare; (at = strpbrk(at, "^$")) != NULL; at++) {
		if (*at == '$' && (is_name_char(at[1]) || is_one_of(at[1], " {")))
			return true;
		if (*at == '^' && at > bare &&
		    (is_name_char(at[-1]) || is_one_of(at[-1], " /'\"`") || (at[-1] & 0x80) != 0 ||
			(at == bare + 1 && *bare == '!')))
			return true;
	}
	return false;
}

/* In agent_* the star repeats the underscore. */
static bool
has_wildcard(const char *bare)
{
	for (const char *star = bare; (star = strchr(star, '*')) != NULL; star++)
		if (star > bare && (is_name_char(star[-1]) || star[-1] == '-'))
			return true;
	return false;
}

static bool
has_blank_around_name(const char *bare)
{
	return *bare == ' ' || text_ends_with(bare, " ") || strstr(bare, " |") != NULL ||
	    strstr(bare, "| ") != NULL || strstr(bare, ", ") != NULL;
}

/* Not in C:\\data, nor in the \\. that stands for any escaped character. */
static bool
has_doubled_backslash(const char *regex, enum regex_subject subject)
{
	for (const char *at = regex; (at = strstr(at, "\\\\")) != NULL; at += 2)
		if (is_one_of(at[2], "bsSwd") ||
		    (at[2] == '.' && (subject == SUBJECT_PATH || is_name_char(at[3]))))
			return strstr(regex, ":\\\\") == NULL;
	return false;
}

static const char *
describe_slip(const char *regex, const char *bare, enum regex_subject subject)
{
	bool is_plain = has_plain_anchors(regex);

	if (is_between_slashes(regex, subject))
		return "stands between slashes, which would have to match too; remove them, or write the first as [/] if you mean a folder";
	if (is_between_quotes(regex, subject))
		return "stands between quotes that would have to match too; put it in one pair of single quotes";
	if (is_plain && has_text_beyond_anchor(bare))
		return "has text before a ^ or after a $, where none can match; remove it, or write \\^ or \\$ for the character itself";
	if (subject == SUBJECT_NAME && has_wildcard(bare))
		return "has a * that only repeats the character before it; write .* for any text";
	if (subject == SUBJECT_NAME && is_plain && has_blank_around_name(bare))
		return "has a blank that would be part of the name; write several names as a|b, or [ ] if you mean it";
	if (subject == SUBJECT_PATH &&
	    (text_starts_with(regex, "^./") || text_starts_with(regex, "^\\./")))
		return "starts with ./, which no path does; remove that";
	if (has_doubled_backslash(regex, subject))
		return "has a doubled backslash, which matches a backslash; write one inside single quotes, or [\\\\] if you mean it";
	return NULL;
}

int
typos_check_regex(const char *regex, enum regex_subject subject, struct error *err)
{
	char *bare = mask_escapes(regex);
	const char *cause = describe_slip(regex, bare, subject);
	int status = check_characters(regex, bare, subject, err);

	if (status == 0 && cause != NULL)
		status = error_set(err, ERR_BAD_REQUEST, "the regex %s", cause);
	free(bare);
	return status;
}
