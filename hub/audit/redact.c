#include "hub/audit/redact.h"

#include <string.h>

#include "lib/regex.h"
#include "lib/text.h"

#define MASK "***"
#define MAX_DEPTH 16
#define BYTES_PER_VALUE 16

#define SECRET_WORD \
	"(?:passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)"

/*
 * A value ends at the first character that a shell would act on, so that a mask can never hide a
 * command from the record. Each pattern keeps its group 1, and masks the rest of its match.
 */
#define PLAIN "[^\\s\"'`$;&|<>()\\\\]"
#define VALUE "(?:(?<=\")[^\"`$\\\\;&|\\n]++(?=\")|(?<=')[^'`$;&|\\n]++(?=')|" PLAIN "++)"

static const char secrets_pattern[] =
    "(?|(" SECRET_WORD "[\\w-]{0,40}+[\"']?+(?:=|: ?+)[\"']?+)" VALUE "|(--[\\w-]{0,20}" SECRET_WORD
    " ++[\"']?+)(?!-)" VALUE "|(authorization: ?+(?:\\w++ )?|\\bbearer )" PLAIN "{4,}+"
    "|(://[^\\s/:@]{1,100}+:)[^\\s/@\"'`$;&|<>()]++(?=@)"
    "|((?:\\bcurl\\b.{0,200}? -u|--user) ?+[\"']?+[\\w.@-]{1,100}+:)" PLAIN "++"
    "|(\\b(?-i:sbx_|gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|npm_|hf_|AKIA|ASIA|AIza|eyJ))[\\w.-]{16,}+"
    "|(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\\s?+)(?:[A-Za-z0-9+/=]{16,}+\\s?+)++)";

static const char names_pattern[] = SECRET_WORD "|authorization|cookie";

static const struct regex *
compiled(struct regex **slot, const char *pattern)
{
	struct error err;

	if (*slot == NULL)
		*slot = xcheck(regex_compile(pattern, REGEX_IGNORE_CASE, &err));
	return *slot;
}

json_t *
redact_secrets(const char *bytes, size_t length)
{
	static struct regex *secrets;
	struct buf clean = { 0 }, masked = { 0 };

	if (length > 0 && memchr(bytes, '\0', length) == NULL && utf8_valid(bytes, length) &&
	    regex_search(compiled(&secrets, secrets_pattern), bytes, length) == REGEX_NO_MATCH)
		return xcheck(json_stringn_nocheck(bytes, length));
	utf8_repair(&clean, bytes, length);
	for (size_t i = 0; i < clean.length; i++)
		if (clean.data[i] == '\0')
			clean.data[i] = '?';
	/* If the search gives up, a complete record matters more than a masked one. */
	bool found = regex_replace(compiled(&secrets, secrets_pattern), buf_text(&clean),
			 clean.length, "$1" MASK, &masked) == REGEX_MATCH;
	json_t *text = json_text(buf_text(found ? &masked : &clean));

	buf_free(&clean);
	buf_free(&masked);
	return text;
}

static void
spend(struct redaction *redaction, size_t bytes)
{
	redaction->bytes_left -= bytes < redaction->bytes_left ? bytes : redaction->bytes_left;
}

static json_t *
redact_string(const char *bytes, size_t length, struct redaction *redaction)
{
	size_t room = redaction->max_string_bytes < redaction->bytes_left
	    ? redaction->max_string_bytes
	    : redaction->bytes_left;
	size_t kept = utf8_cut(bytes, length, room);
	json_t *(*to_json)(const char *, size_t) = redaction->mask ? redact_secrets : json_bytes;
	struct buf text = { 0 };

	spend(redaction, kept);
	if (kept == length)
		return to_json(bytes, length);
	buf_append(&text, bytes, kept);
	buf_printf(&text, " … [%zu more bytes]", length - kept);
	redaction->cut = true;
	json_t *value = to_json(text.data, text.length);
	buf_free(&text);
	return value;
}

/* A number may have any length. One that does not fit is cut as text, never rounded. */
static json_t *
redact_long_number(const json_t *number, struct redaction *redaction)
{
	char *text = json_format(number);
	size_t length = strlen(text);
	bool fits = length <= redaction->max_string_bytes && length <= redaction->bytes_left;
	json_t *kept =
	    fits ? json_incref((json_t *)number) : redact_string(text, length, redaction);

	spend(redaction, fits ? length : 0);
	free(text);
	return kept;
}

static json_t *
redact_member(const char *name, const json_t *value, struct redaction *redaction, int depth)
{
	static struct regex *names;
	const char *key;
	json_t *item;
	size_t index;

	spend(redaction, BYTES_PER_VALUE);
	if (json_is_string(value)) {
		if (redaction->mask &&
		    regex_search(compiled(&names, names_pattern), name, strlen(name)) ==
			REGEX_MATCH)
			return json_string(MASK);
		return redact_string(
		    json_string_value(value), json_string_length(value), redaction);
	}
	if (json_is_number(value) && !json_is_integer(value) && !json_is_real(value))
		return redact_long_number(value, redaction);
	if (!json_is_object(value) && !json_is_array(value))
		return json_incref((json_t *)value);

	json_t *copy = json_is_object(value) ? json_object() : json_array();
	json_array_foreach(value, index, item) {
		if (redaction->bytes_left == 0 || depth == MAX_DEPTH)
			break;
		json_array_append_new(copy, redact_member(name, item, redaction, depth + 1));
	}
	json_object_foreach((json_t *)value, key, item) {
		if (strlen(key) >= redaction->bytes_left || depth == MAX_DEPTH)
			break;
		spend(redaction, strlen(key));
		json_object_set_new(copy, key, redact_member(key, item, redaction, depth + 1));
	}
	redaction->cut |= json_array_size(copy) < json_array_size(value) ||
	    json_object_size(copy) < json_object_size(value);
	return copy;
}

json_t *
redact_value(const json_t *value, struct redaction *redaction)
{
	return redact_member("", value, redaction, 0);
}
