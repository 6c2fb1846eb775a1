#include "hub/audit/redact.h"

#include <string.h>
#include <strings.h>

#include "lib/text.h"
#include "protocol/secrets/secrets.h"

#define MAX_DEPTH 16
#define BYTES_PER_VALUE 16
/* How far past a cut to look for what shows that a secret has begun before it. */
#define LOOK_AHEAD_BYTES KIB(1)
#define MAX_WORDS_BEFORE_BYTES 512

/* Appends the bytes of valid text from `start` to `end`. */
static void
append_masked(
    struct buf *out, const char *text, size_t length, size_t start, size_t end, bool may_run)
{
	bool *hidden = secrets_find(text, length, may_run);

	if (hidden == NULL)
		buf_append(out, text + start, end - start);
	for (size_t i = start; hidden != NULL && i < end; i++) {
		if (!hidden[i])
			buf_putc(out, text[i]);
		else if (i == start || !hidden[i - 1])
			buf_puts(out, REDACT_MASK);
	}
	free(hidden);
}

static void
append_clean(struct buf *out, const char *bytes, size_t length)
{
	size_t start = out->length;

	utf8_repair(out, bytes, length);
	for (char *nul; (nul = memchr(out->data + start, '\0', out->length - start)) != NULL;
	     start = (size_t)(nul - out->data))
		*nul = '?';
}

/* Appends the first `kept` bytes, masked as they would be in all of the text, after `before`. */
static void
append_start(struct buf *out, const char *before, const char *bytes, size_t length, size_t kept,
    bool may_run)
{
	size_t seen = utf8_cut(bytes, length, kept + LOOK_AHEAD_BYTES);
	struct buf clean = { 0 };

	if (kept == 0)
		return;
	if (*before == '\0' && memchr(bytes, '\0', seen) == NULL && utf8_valid(bytes, seen)) {
		append_masked(out, bytes, seen, 0, kept, may_run);
		return;
	}
	buf_puts(&clean, before);
	append_clean(&clean, bytes, kept);
	size_t end = clean.length;

	append_clean(&clean, bytes + kept, seen - kept);
	append_masked(out, clean.data, clean.length, strlen(before), end, may_run);
	buf_free(&clean);
}

static json_t *
take_string(struct buf *text)
{
	json_t *string = xcheck(json_stringn_nocheck(buf_text(text), text->length));

	buf_free(text);
	return string;
}

json_t *
redact_start(const char *bytes, size_t length, size_t max)
{
	struct buf text = { 0 };

	append_start(&text, "", bytes, length, utf8_cut(bytes, length, max), true);
	return take_string(&text);
}

json_t *
redact_secrets(const char *bytes, size_t length)
{
	return redact_start(bytes, length, length);
}

json_t *
redact_part(const char *line, size_t length, size_t start, size_t end)
{
	struct buf text = { 0 };

	append_masked(&text, line, length, start, end, true);
	return json_take_buf(&text);
}

/* Where a value stands. */
struct place {
	int depth;
	bool is_secret, may_run;
	const char *before; /* in a list, the words before it, which may be a program's */
};

static void
spend(struct redaction *redaction, size_t bytes)
{
	redaction->bytes_left -= bytes < redaction->bytes_left ? bytes : redaction->bytes_left;
}

static json_t *
redact_string(const char *bytes, size_t length, struct place place, struct redaction *redaction)
{
	size_t room = redaction->max_string_bytes < redaction->bytes_left
	    ? redaction->max_string_bytes
	    : redaction->bytes_left;
	size_t kept = utf8_cut(bytes, length, room);
	struct buf text = { 0 };

	spend(redaction, kept);
	if (redaction->mask)
		append_start(&text, place.before, bytes, length, kept, place.may_run);
	else
		utf8_repair(&text, bytes, kept);
	if (kept < length)
		buf_printf(&text, " … [%zu more bytes]", length - kept);
	redaction->cut |= kept < length;
	return take_string(&text);
}

/* A number may have any length. One that does not fit is cut as text, never rounded. */
static json_t *
redact_long_number(const json_t *number, struct place place, struct redaction *redaction)
{
	char *text = json_format(number);
	size_t length = strlen(text);
	bool fits = length <= redaction->max_string_bytes && length <= redaction->bytes_left;
	json_t *kept =
	    fits ? json_incref((json_t *)number) : redact_string(text, length, place, redaction);

	spend(redaction, fits ? length : 0);
	free(text);
	return kept;
}

static json_t *redact_member(const json_t *value, struct place place, struct redaction *redaction);

static bool
is_one_of(const char *name, const char *const *names)
{
	while (*names != NULL && strcasecmp(name, *names) != 0)
		names++;
	return *names != NULL;
}

#define ONE_OF(name, ...) is_one_of(name, (const char *const[]){ __VA_ARGS__, NULL })

/* As the first of a pair, such as ["Cookie", "a=1"] or {"name": "DB_PASS", "value": "a"}. */
static bool
names_secret(const json_t *name)
{
	const char *text = json_string_value(name);

	return text != NULL && json_string_length(name) < 100 &&
	    text[strcspn(text, " =:/")] == '\0' && *text != '-' && secrets_in_name(text);
}

static json_t *
redact_array(const json_t *array, struct place place, struct redaction *redaction)
{
	json_t *copy = json_array(), *item;
	struct buf words = { 0 };
	size_t index;

	json_array_foreach(array, index, item) {
		if (redaction->bytes_left == 0 || place.depth > MAX_DEPTH)
			break;
		place.before = buf_text(&words);
		place.is_secret = redaction->mask && index == 1 && json_array_size(array) == 2 &&
		    names_secret(json_array_get(array, 0));
		json_array_append_new(copy, redact_member(item, place, redaction));
		if (!redaction->mask || !json_is_string(item))
			continue;
		if (words.length > MAX_WORDS_BEFORE_BYTES)
			buf_truncate(&words, 0);
		buf_printf(&words, "%s ",
		    json_string_length(item) <= MAX_WORDS_BEFORE_BYTES ? json_string_value(item)
								       : "…");
	}
	buf_free(&words);
	redaction->cut |= json_array_size(copy) < json_array_size(array);
	return copy;
}

static bool
names_secret_file(const json_t *object)
{
	const char *key;
	json_t *item;

	json_object_foreach((json_t *)object, key, item)
		if (json_is_string(item) &&
		    ONE_OF(key, "path", "file", "file_path", "filepath", "filename") &&
		    json_string_length(item) <= KIB(4) && secrets_in_file(json_string_value(item)))
			return true;
	return false;
}

static bool
is_secret_member(const json_t *object, const char *key, const struct redaction *redaction)
{
	if (ONE_OF(key, "content", "contents", "text", "data", "edits", "old_text", "new_text",
		"old_string", "new_string"))
		return redaction->mask_contents || names_secret_file(object);
	if (ONE_OF(key, "value"))
		return names_secret(json_object_get(object, "name")) ||
		    names_secret(json_object_get(object, "key"));
	return secrets_in_name(key);
}

static json_t *
redact_object(const json_t *object, struct place place, struct redaction *redaction)
{
	json_t *copy = json_object(), *item;
	const char *key;

	place.before = "";
	json_object_foreach((json_t *)object, key, item) {
		if (strlen(key) >= redaction->bytes_left || place.depth > MAX_DEPTH)
			break;
		spend(redaction, strlen(key));
		place.is_secret = redaction->mask && is_secret_member(object, key, redaction);
		place.may_run =
		    ONE_OF(key, "command", "commands", "cmd", "script", "code", "text", "input");
		json_object_set_new(copy, key, redact_member(item, place, redaction));
	}
	redaction->cut |= json_object_size(copy) < json_object_size(object);
	return copy;
}

static json_t *
redact_member(const json_t *value, struct place place, struct redaction *redaction)
{
	spend(redaction, BYTES_PER_VALUE);
	place.depth++;
	if (place.is_secret && !json_is_null(value) && !json_is_boolean(value))
		return json_string(REDACT_MASK);
	if (json_is_string(value))
		return redact_string(
		    json_string_value(value), json_string_length(value), place, redaction);
	if (json_is_array(value))
		return redact_array(value, place, redaction);
	if (json_is_object(value))
		return redact_object(value, place, redaction);
	if (json_is_number(value) && !json_is_integer(value) && !json_is_real(value))
		return redact_long_number(value, place, redaction);
	return json_incref((json_t *)value);
}

json_t *
redact_value(const json_t *value, struct redaction *redaction)
{
	return redact_member(value, (struct place){ .before = "" }, redaction);
}
