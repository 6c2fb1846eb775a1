#include "agent/mask/values.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "lib/buf.h"
#include "protocol/secrets/looks.h"
#include "protocol/secrets/secrets.h"

/* Every place in a text is looked up by the few bytes that start there: its gram. */
#define GRAM_BYTES 6
#define BUCKET_BITS 14
#define CHAIN_MAX 32
#define GRAMS_MAX 131072
#define VALUE_MAX_BYTES 512 /* a longer one is kept as several */
#define PIECE_MIN_BYTES 10
#define PIECE_MIN_LETTERS 5
#define CUT_MIN_BYTES 4
#define DISTINCT_MIN_BYTES 12 /* a shorter value may by chance be a part of a word */
#define LINE_REACH_BYTES 120

struct value {
	uint32_t start; /* in `bytes` */
	uint16_t length, context;
	uint16_t pieces_from; /* its length, if it is only found whole */
	unsigned options;
};

struct gram {
	uint32_t next; /* in its bucket; as there, one more than the index, or 0 */
	uint16_t value, offset;
};

struct values {
	struct buf bytes;
	struct value *all;
	size_t count;
	struct gram *grams;
	size_t gram_count;
	uint32_t buckets[1 << BUCKET_BITS];
};

struct search {
	const struct values *values;
	const char *text;
	size_t length;
	bool *hidden;
};

struct values *
values_new(void)
{
	return xcalloc(1, sizeof(struct values));
}

void
values_free(struct values *values)
{
	if (values == NULL)
		return;
	buf_free(&values->bytes);
	free(values->all);
	free(values->grams);
	free(values);
}

static size_t
bucket_of(const char *gram)
{
	uint32_t first;
	uint16_t rest;

	memcpy(&first, gram, sizeof(first));
	memcpy(&rest, gram + sizeof(first), sizeof(rest));
	return (
	    size_t)((((uint64_t)first << 16 | rest) * 0x9e3779b97f4a7c15U) >> (64 - BUCKET_BITS));
}

static size_t
chain_length(const struct values *values, const char *gram)
{
	size_t count = 0;

	for (uint32_t i = values->buckets[bucket_of(gram)]; i != 0; i = values->grams[i - 1].next)
		count++;
	return count;
}

/* For an array that doubles whenever its count is a power of two. */
static void *
with_room(void *array, size_t count, size_t size)
{
	return (count & (count - 1)) == 0 ? xreallocarray(array, MAX(2 * count, 1), size) : array;
}

static void
add_gram(struct values *values, const char *text, size_t offset)
{
	uint32_t *bucket = &values->buckets[bucket_of(text + offset)];

	values->grams = with_room(values->grams, values->gram_count, sizeof(*values->grams));
	values->grams[values->gram_count++] =
	    (struct gram){ *bucket, (uint16_t)values->count, (uint16_t)offset };
	*bucket = (uint32_t)values->gram_count;
}

static bool
has(const struct values *values, const char *text, const struct value *wanted)
{
	for (size_t at = 0; at + GRAM_BYTES <= wanted->length; at++)
		for (uint32_t i = values->buckets[bucket_of(text + at)]; i != 0;
		     i = values->grams[i - 1].next) {
			const struct value *value = &values->all[values->grams[i - 1].value];

			if (value->length == wanted->length && value->context == wanted->context &&
			    value->options == wanted->options &&
			    memcmp(values->bytes.data + value->start, text, value->length) == 0)
				return true;
		}
	return false;
}

static bool
add_one(struct values *values, const char *text, struct value value)
{
	size_t share = value.options & VALUE_IS_BULK ? 2 : 1, rarest = 0, shortest = CHAIN_MAX;
	struct span random;

	if (has(values, text, &value))
		return true;
	for (size_t at = 0; at + GRAM_BYTES <= value.length && shortest > 0; at++)
		if (chain_length(values, text + at) < shortest) {
			shortest = chain_length(values, text + at);
			rarest = at;
		}
	if (shortest == CHAIN_MAX || values->count >= VALUES_MAX / share ||
	    values->bytes.length + value.length > VALUES_MAX_BYTES / share)
		return false;
	value.start = (uint32_t)values->bytes.length;
	value.pieces_from = value.length;
	add_gram(values, text, rarest);
	if ((value.options & VALUE_IN_PIECES) && values->gram_count < GRAMS_MAX / share &&
	    looks_find_random(text, (struct span){ value.context, value.length }, &random))
		value.pieces_from = (uint16_t)random.start;
	/* Each piece that is long enough holds one of these. */
	for (size_t at = value.pieces_from; at + GRAM_BYTES <= value.length;
	     at += PIECE_MIN_BYTES - GRAM_BYTES + 1)
		if (at != rarest && chain_length(values, text + at) < CHAIN_MAX / 2)
			add_gram(values, text, at);
	buf_append(&values->bytes, text, value.length);
	values->all = with_room(values->all, values->count, sizeof(*values->all));
	values->all[values->count++] = value;
	return true;
}

bool
values_add(struct values *values, const char *text, size_t length, size_t context, unsigned options)
{
	if (length > VALUE_MAX_BYTES)
		return values_add(values, text, length / 2, context, options) &&
		    values_add(values, text + length / 2, length - length / 2, 0, options);
	return length < GRAM_BYTES ||
	    add_one(values, text,
		(struct value){
		    .length = (uint16_t)length, .context = (uint16_t)context, .options = options });
}

static bool
splits_word(const struct search *search, size_t at)
{
	return at > 0 && at < search->length && isalnum((unsigned char)search->text[at - 1]) &&
	    isalnum((unsigned char)search->text[at]);
}

/* The word is alone on its line, or that has another secret, or ends with it after one's name. */
static bool
is_telling(const struct search *search, struct span word)
{
	struct span line = word;

	while (line.start > 0 && search->text[line.start - 1] != '\n' &&
	    word.start - line.start < LINE_REACH_BYTES)
		line.start--;
	while (line.end < search->length && search->text[line.end] != '\n' &&
	    search->text[line.end] != '\r' && line.end - word.end < LINE_REACH_BYTES)
		line.end++;
	if ((line.start == word.start && line.end == word.end) ||
	    memchr(search->hidden + line.start, true, line.end - line.start) != NULL)
		return true;
	if (line.end - word.end > strlen("\" },"))
		return false;
	char *before = xstrndup(search->text + line.start, word.start - line.start);
	size_t length = strlen(before);

	while (length > 0 && !isalnum((unsigned char)before[length - 1]))
		before[--length] = '\0';
	bool is_named = secrets_in_name(before);

	free(before);
	return is_named;
}

static bool
is_varied(const char *text, size_t length)
{
	size_t letters = 0;

	for (size_t i = 0; i < length && letters < PIECE_MIN_LETTERS; i++)
		letters += memchr(text, text[i], i) == NULL;
	return letters == PIECE_MIN_LETTERS;
}

static bool
counts_whole(const struct search *search, const struct value *value, struct span found)
{
	if (value->length - value->context < DISTINCT_MIN_BYTES &&
	    (splits_word(search, found.start) || splits_word(search, found.end)))
		return false;
	return !(value->options & VALUE_IS_WORD) || is_telling(search, found);
}

/* Returns how far the text goes on as that gram's value does. */
static size_t
try_gram(const struct search *search, const struct gram *gram, size_t at)
{
	const struct value *value = &search->values->all[gram->value];
	const char *bytes = search->values->bytes.data + value->start, *text = search->text;
	struct span found = { at, at }, own = { gram->offset, gram->offset };

	for (; own.end < value->length && found.end < search->length &&
	     text[found.end] == bytes[own.end];
	     own.end++)
		found.end++;
	if (own.end - own.start < GRAM_BYTES ||
	    (own.end < value->length && value->pieces_from == value->length))
		return at;
	for (; own.start > 0 && found.start > 0 && text[found.start - 1] == bytes[own.start - 1];
	     own.start--)
		found.start--;
	size_t from = MAX(own.start, value->pieces_from);

	if (own.start == 0 && own.end == value->length
		? counts_whole(search, value, found)
		: own.end >= from + PIECE_MIN_BYTES && is_varied(bytes + from, own.end - from)) {
		found.start += value->context > own.start ? value->context - own.start : 0;
		memset(search->hidden + found.start, true, found.end - found.start);
		return found.end;
	}
	return at;
}

void
values_mark(const struct values *values, const char *text, size_t length, bool *hidden)
{
	const struct search search = { values, text, length, hidden };
	struct {
		size_t value, end;
	} last = { 0 };

	for (size_t at = 0; values->count > 0 && at + GRAM_BYTES <= length; at++)
		for (uint32_t i = values->buckets[bucket_of(text + at)]; i != 0;
		     i = values->grams[i - 1].next) {
			const struct gram *gram = &values->grams[i - 1];

			/* The other grams of what has just been found would only find it again. */
			if (gram->value == last.value && at + GRAM_BYTES <= last.end)
				continue;
			size_t end = try_gram(&search, gram, at);

			if (end > at) {
				last.value = gram->value;
				last.end = end;
			}
		}
}

void
values_mark_cut(const struct values *values, const char *text, size_t length, size_t end,
    size_t start, bool *hidden)
{
	for (size_t i = 0; i < values->count; i++) {
		const struct value *value = &values->all[i];
		const char *bytes = values->bytes.data + value->start;

		if (value->options != VALUE_IN_PIECES || value->context > 0)
			continue;
		for (size_t part = CUT_MIN_BYTES; part < value->length; part++) {
			if (part <= end && memcmp(text + end - part, bytes, part) == 0)
				memset(hidden + end - part, true, part);
			if (part <= length - start &&
			    memcmp(text + start, bytes + value->length - part, part) == 0)
				memset(hidden + start, true, part);
		}
	}
}
