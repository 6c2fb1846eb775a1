#include "protocol/secrets/looks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/alloc.h"

#define RANDOM_MIN_BYTES 12
#define TELLING_MIN_BYTES 6

/* clang-format off */
static const char switch_pattern[] = "^(?:[01]|true|false|yes|no|on|off|none|null|nil|undefined)?$";

static const char placeholder_pattern[] =
	"^(?:(?-i:\\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++|\\d))|%\\w++%|%[sdvqr]|<.*>|\\{[\\w.]*+\\}|\\[[a-z_ -]*+\\]|\\W{1,5}"
	"|[x0_.*-]++|todo|tbd|(?:op|vault|env|file):.*)$"
	"|^(?:\\$[{(]|\\{\\{|<%)|[$#]\\{\\w[^}]{0,100}+\\}|\\$\\([a-z]++ |\\{\\{ ?[\\w.]++ ?\\}\\}|%\\(\\w++\\)s|\\[masked:|xxxxx|\\*\\*\\*|\\.\\.\\.$"
	"|(?<![a-z0-9])(?:your(?![a-z]*+\\d)|(?:change|replace)[_ -]?(?:me|it|this)(?![a-z0-9])|placeholder|redacted"
	"|(?:key|token|password|secret|goes)[_ -]here$)";

static const char common_pattern[] =
	"^(?:(?:my|some|the|a|test|dev|db)[_-]?)?(?:pass(?:w(?:or)?d|phrase)?|pwd|secret|(?:api|access|auth|secret)?[_-]?(?:key|token)"
	"|user(?:name)?|value|string)$"
	"|^(?:postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbitmq|elastic|admin|root|guest|test(?:ing)?|dev(?:elopment)?"
	"|production|staging|local(?:host)?|docker|default|example|sample|dummy|database|required|optional|include|enabled"
	"|disabled|foobar|x-oauth-basic|x-access-token|oauth2|anonymous)$";
/* clang-format on */

static bool
is_vowel(char letter)
{
	return strchr("aeiouy", letter | 0x20) != NULL;
}

/* Whether a person might have written these letters as a word. */
static bool
can_be_said(const char *word, size_t length)
{
	size_t vowels = 0, consonants_in_row = 0, rare = 0;

	for (size_t i = 0; i < length; i++) {
		vowels += is_vowel(word[i]);
		rare += strchr("jqxz", word[i] | 0x20) != NULL;
		consonants_in_row = is_vowel(word[i]) ? 0 : consonants_in_row + 1;
		if (consonants_in_row > 4)
			return false;
	}
	return length >= 3 && vowels * 5 >= length && rare * 4 <= length;
}

/* The length of the number, the Word or the ACRONYM with which a run starts. */
static size_t
part_length(const unsigned char *run, size_t length)
{
	int (*continues)(int) = isdigit(run[0])                ? isdigit
	    : isupper(run[0]) && length > 1 && isupper(run[1]) ? isupper
							       : islower;
	size_t end = 1;

	while (end < length && continues(run[end]))
		end++;
	return end - (continues == isupper && end < length && islower(run[end]));
}

/* Identifiers consist mostly of words, and what is drawn of many short parts. */
static bool
is_random(const char *run, size_t length)
{
	size_t in_words = 0, parts = 0, numbers = 0;

	for (size_t at = 0, part; at < length; at += part, parts++) {
		part = part_length((const unsigned char *)run + at, length - at);
		if (isdigit((unsigned char)run[at]))
			numbers++;
		else if (can_be_said(run + at, part))
			in_words += part == 3 ? 2 : part;
	}
	if (numbers >= 3)
		return in_words * 4 < length * 3;
	return numbers < parts && in_words * 2 < length &&
	    (parts >= (numbers > 0 ? 4U : 6U) || length >= 2 * RANDOM_MIN_BYTES);
}

bool
looks_find_random(const char *text, struct span within, struct span *run)
{
	for (size_t at = within.start; at < within.end; at++) {
		size_t start = at;

		while (at < within.end && isalnum((unsigned char)text[at]))
			at++;
		if (at - start >= RANDOM_MIN_BYTES && is_random(text + start, at - start)) {
			*run = (struct span){ start, at };
			return true;
		}
	}
	return false;
}

/* A key in base64 may start with a slash too, but not with a folder of this machine. */
static bool
is_path(const char *value, size_t length)
{
	size_t start =
	    length > 2 && (value[0] == '~' || value[0] == '.') ? 1 + (value[1] == '.') : 0;

	if (length < 2 || value[start] != '/' || start > 0)
		return start > 0 && value[start] == '/';
	const char *slash = memchr(value + 1, '/', length - 1);
	char *top = xstrndup(value, slash != NULL ? (size_t)(slash - value) : length);
	bool exists = top[1] != '\0' && access(top, F_OK) == 0;

	free(top);
	return exists;
}

enum looks
looks_of(const char *value, size_t length)
{
	static struct pattern switches, placeholder, common;
	size_t letters = 0, digits = 0, joints = 0;
	struct span run;

	if (pattern_matches(&switches, switch_pattern, value, length) || is_path(value, length))
		return LOOKS_SETTING;
	if (pattern_matches(&placeholder, placeholder_pattern, value, length))
		return LOOKS_PLACEHOLDER;
	if (length < TELLING_MIN_BYTES || pattern_matches(&common, common_pattern, value, length))
		return LOOKS_COMMON;
	if (looks_find_random(value, (struct span){ 0, length }, &run))
		return LOOKS_RANDOM;
	for (size_t i = 0; i < length; i++) {
		letters += isalpha((unsigned char)value[i]) || (value[i] & 0x80) != 0;
		digits += isdigit((unsigned char)value[i]) != 0;
		joints += value[i] != '\0' && strchr("_-./:, '", value[i]) != NULL;
	}
	if (letters == length || digits == length)
		return LOOKS_WORD;
	return letters == 0 || letters + joints == length ? LOOKS_PHRASE : LOOKS_MIXED;
}
