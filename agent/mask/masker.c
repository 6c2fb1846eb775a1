#include "agent/mask/masker.h"

#include <ctype.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/format/json.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/secrets/looks.h"
#include "protocol/secrets/printed.h"

#define LABEL "masked:"
#define LABEL_BYTES (sizeof(LABEL) - 1)
#define ID_BYTES 8
#define MASK_BYTES (LABEL_BYTES + ID_BYTES + 2)
#define KEY_LETTERS 26

#define SEEN_MIN_BYTES 16
#define SEEN_MAX_PER_TEXT 256
#define SCREEN_MIN_COLUMNS 40
#define ESCAPE_MAX_BYTES 64
/* As text_note_omitted() writes it. */
#define CUT_START "\n[… "
#define CUT_END " bytes left out …]\n"
#define CUTS_MAX 4
#define CUT_WORD_MAX_BYTES 256

struct masker {
	char *key;
	struct values *known;
	struct values *seen; /* what its form has given away once; it starts again when full */
};

struct mask {
	char text[MASK_BYTES + 1];
};

struct masker *
masker_new(void)
{
	struct masker *masker = xmalloc(sizeof(*masker));

	*masker = (struct masker){ secret_new("", KEY_LETTERS), values_new(), values_new() };
	return masker;
}

void
masker_free(struct masker *masker)
{
	if (masker == NULL)
		return;
	values_free(masker->known);
	values_free(masker->seen);
	free(masker->key);
	free(masker);
}

struct values *
masker_values(struct masker *masker)
{
	return masker->known;
}

static struct mask
mask_of(const struct masker *masker, const char *secret, size_t length)
{
	uint8_t digest[SHA256_DIGEST_LENGTH];
	struct mask mask;
	SHA2_CTX hash;

	SHA256Init(&hash);
	SHA256Update(&hash, (const uint8_t *)masker->key, KEY_LETTERS);
	SHA256Update(&hash, (const uint8_t *)secret, length);
	SHA256Final(digest, &hash);
	snprintf(mask.text, sizeof(mask.text), "[" LABEL "%02x%02x%02x%02x]", digest[0], digest[1],
	    digest[2], digest[3]);
	return mask;
}

/* Moves `run` on to the next one of hidden bytes. */
static bool
next_run(const bool *hidden, size_t length, struct span *run)
{
	const bool *start = memchr(hidden + run->end, true, length - run->end);

	if (start == NULL)
		return false;
	run->start = run->end = (size_t)(start - hidden);
	while (run->end < length && hidden[run->end])
		run->end++;
	return true;
}

/* Then it stays masked when it is printed by itself, or an edit takes its name away. */
static void
remember(struct masker *masker, const char *secret, size_t length)
{
	if (values_add(masker->seen, secret, length, 0, VALUE_IS_BULK))
		return;
	values_free(masker->seen);
	masker->seen = values_new();
	values_add(masker->seen, secret, length, 0, VALUE_IS_BULK);
}

static bool
is_in_token(char byte)
{
	return isalnum((unsigned char)byte) || byte == '+' || byte == '/' || byte == '_' ||
	    byte == '-';
}

/* What a cut has left of a secret has no form, so any random word that touches it is hidden. */
static void
mark_cuts(const struct masker *masker, const char *text, size_t length, bool *hidden)
{
	const char *at = text, *end = text + length;

	for (int i = 0; i < CUTS_MAX; i++) {
		const char *last = memmem(at, (size_t)(end - at), CUT_END, strlen(CUT_END));

		if (last == NULL)
			return;
		const char *first = memrchr(at, '\n', (size_t)(last - at));

		at = last + strlen(CUT_END);
		if (first == NULL || !text_starts_with(first, CUT_START))
			continue;
		struct span head = { (size_t)(first - text), (size_t)(first - text) };
		struct span tail = { (size_t)(at - text), (size_t)(at - text) }, random;

		values_mark_cut(masker->known, text, length, head.end, tail.start, hidden);
		while (head.start > 0 && head.end - head.start < CUT_WORD_MAX_BYTES &&
		    is_in_token(text[head.start - 1]))
			head.start--;
		while (tail.end < length && tail.end - tail.start < CUT_WORD_MAX_BYTES &&
		    is_in_token(text[tail.end]))
			tail.end++;
		if (looks_find_random(text, head, &random))
			memset(hidden + head.start, true, head.end - head.start);
		if (looks_find_random(text, tail, &random))
			memset(hidden + tail.start, true, tail.end - tail.start);
	}
}

static void
mark_plain(struct masker *masker, const char *text, size_t length, bool *hidden)
{
	struct span run = { 0 }, random;

	printed_mark(text, (struct span){ 0, length }, SOURCE_UNKNOWN, hidden);
	for (int i = 0; i < SEEN_MAX_PER_TEXT && next_run(hidden, length, &run); i++)
		if (run.end - run.start >= SEEN_MIN_BYTES && looks_find_random(text, run, &random))
			remember(masker, text + run.start, run.end - run.start);
	values_mark(masker->seen, text, length, hidden);
	values_mark(masker->known, text, length, hidden);
	mark_cuts(masker, text, length, hidden);
}

/* Searches the text as it reads without its `skipped` bytes. Inside a secret they are hidden too.
 */
static void
mark_without(
    struct masker *masker, const struct masker_text *text, bool *skipped_take, bool *hidden)
{
	char *plain = xmalloc(text->length + 1);
	size_t length = 0;

	for (size_t i = 0; i < text->length; i++)
		if (!skipped_take[i])
			plain[length++] = text->bytes[i];
	plain[length] = '\0';
	bool *found = xcalloc(length + 1, sizeof(*found));

	mark_plain(masker, plain, length, found);
	for (size_t i = 0, at = 0; i < text->length; i++)
		hidden[i] |= skipped_take[i] ? at > 0 && found[at - 1] && found[at] : found[at++];
	free(found);
	free(plain);
	free(skipped_take);
}

/* The sequences that set a colour, with which grep splits whatever holds a match. */
static bool *
find_escapes(const struct masker_text *text)
{
	bool *escapes = xcalloc(text->length, sizeof(*escapes));
	const char *end = text->bytes + text->length;

	for (const char *at = text->bytes; (at = memchr(at, '\x1b', (size_t)(end - at))) != NULL;
	     at++) {
		size_t length = 2, max = MIN((size_t)(end - at), ESCAPE_MAX_BYTES);

		if (max <= length || (at[1] != '[' && at[1] != '('))
			continue;
		while (length < max && at[length] >= ' ' && at[length] <= '?')
			length++;
		if (length < max && at[length] >= '@' && at[length] <= '~')
			memset(escapes + (at - text->bytes), true, length + 1);
	}
	return escapes;
}

/* The ends of the rows that fill the screen. */
static bool *
find_wraps(const struct masker_text *text)
{
	bool *wraps = xcalloc(text->length + 1, sizeof(*wraps));
	size_t widest = SCREEN_MIN_COLUMNS;

	for (int pass = 0; pass < 2; pass++)
		for (size_t at = 0, columns = 0; at < text->length; at++) {
			if (text->bytes[at] != '\n') {
				columns += !utf8_is_continuation(text->bytes[at]);
				widest = MAX(widest, columns);
				continue;
			}
			wraps[at] = columns == widest;
			columns = 0;
		}
	return wraps;
}

/* A new array that says for each byte whether a mask covers it. */
static bool *
find_secrets(struct masker *masker, const struct masker_text *text)
{
	bool *hidden = xcalloc(text->length + 1, sizeof(*hidden));
	const char *bytes = text->bytes;

	if (memchr(bytes, '\x1b', text->length) != NULL)
		mark_without(masker, text, find_escapes(text), hidden);
	else
		mark_plain(masker, bytes, text->length, hidden);
	if (text->is_screen)
		mark_without(masker, text, find_wraps(text), hidden);
	/* A piece of a secret may end inside a character. */
	for (struct span run = { 0 }; next_run(hidden, text->length, &run);) {
		while (run.start > 0 && utf8_is_continuation(bytes[run.start]))
			run.start--;
		while (run.end < text->length && utf8_is_continuation(bytes[run.end]))
			run.end++;
		for (size_t i = run.start; i < run.end; i++)
			hidden[i] = bytes[i] != '\n' && bytes[i] != '\r';
	}
	return hidden;
}

size_t
masker_copy(struct masker *masker, const struct masker_text *text, const char *original, size_t end,
    struct buf *out, bool *has_secret)
{
	bool *hidden = find_secrets(masker, text);
	size_t copied = text->start;

	for (struct span run = { copied, copied };
	     next_run(hidden, text->length, &run) && run.start < end; copied = run.end) {
		if (run.end > end && run.start > text->start) {
			end = run.start;
			break;
		}
		buf_append(out, original + copied, run.start - copied);
		buf_puts(out, mask_of(masker, text->bytes + run.start, run.end - run.start).text);
		*has_secret = true;
	}
	end = MAX(end, copied);
	buf_append(out, original + copied, end - copied);
	free(hidden);
	return end;
}

bool
masker_apply(struct masker *masker, const struct masker_text *text, struct buf *out)
{
	bool *hidden = find_secrets(masker, text);
	size_t copied = text->start;

	for (struct span run = { copied, copied }; next_run(hidden, text->length, &run);
	     copied = run.end) {
		buf_append(out, text->bytes + copied, run.start - copied);
		buf_puts(out, mask_of(masker, text->bytes + run.start, run.end - run.start).text);
	}
	if (copied > text->start)
		buf_append(out, text->bytes + copied, text->length - copied);
	free(hidden);
	return copied > text->start;
}

/* The label of the first mask, or NULL. */
static const char *
find_label(const char *at, const char *end)
{
	for (; (at = memmem(at, (size_t)(end - at), LABEL, LABEL_BYTES)) != NULL; at++) {
		const char *id = at + LABEL_BYTES, *after = id;

		while (after < end && after - id <= ID_BYTES && isxdigit((unsigned char)*after))
			after++;
		if (after - id == ID_BYTES)
			return at;
	}
	return NULL;
}

bool
masker_finds_mask(const char *bytes, size_t length)
{
	return find_label(bytes, bytes + length) != NULL;
}

/*
 * A new object from each mask that the file would show to its secret, or to false if two have it.
 * What only looks like a mask there is text, and leads to true.
 */
static json_t *
secrets_of_file(struct masker *masker, const struct buf *file)
{
	const char *bytes = buf_text(file), *end = bytes + file->length;
	bool *hidden = find_secrets(masker, &(struct masker_text){ bytes, file->length });
	json_t *secrets = json_object();

	for (const char *at = bytes; (at = find_label(at, end)) != NULL; at++)
		json_object_setn_new(secrets, at, MASK_BYTES - 2, json_true());
	for (struct span run = { 0 }; next_run(hidden, file->length, &run);) {
		struct mask mask = mask_of(masker, bytes + run.start, run.end - run.start);
		json_t *secret = json_bytes(bytes + run.start, run.end - run.start);
		const json_t *other = json_object_getn(secrets, mask.text + 1, MASK_BYTES - 2);

		json_object_setn(secrets, mask.text + 1, MASK_BYTES - 2,
		    other == NULL || json_is_true(other) || json_equal(other, secret)
			? secret
			: json_false());
		json_decref(secret);
	}
	free(hidden);
	return secrets;
}

int
masker_restore(struct masker *masker, const struct buf *file, const char *bytes, size_t length,
    struct buf *out, struct error *err)
{
	json_t *secrets = secrets_of_file(masker, file);
	const char *copied = bytes, *end = bytes + length, *at = bytes;

	for (; (at = find_label(at, end)) != NULL; at++) {
		const json_t *secret = json_object_getn(secrets, at, MASK_BYTES - 2);
		const char *after = at + MASK_BYTES - 2;

		if (json_is_true(secret))
			continue;
		if (!json_is_string(secret) || at == copied || at[-1] != '[' || after == end ||
		    *after != ']')
			break;
		buf_append(out, copied, (size_t)(at - 1 - copied));
		buf_append(out, json_string_value(secret), json_string_length(secret));
		copied = after + 1;
	}
	json_decref(secrets);
	if (at != NULL)
		return error_set(err, ERR_FAILED,
		    "nothing was written: [%.*s] is a mask, and stands for no secret that this file now holds. A secret cannot be copied to another file; read this one again, or refer to the secret by a variable's name, or ask the user to put it in",
		    (int)MASK_BYTES - 2, at);
	buf_append(out, copied, (size_t)(end - copied));
	return 0;
}
