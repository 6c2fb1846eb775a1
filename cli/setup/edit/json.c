#include "cli/setup/edit/json.h"

#include <string.h>

#include "lib/format/jsonc_edit.h"
#include "lib/text.h"

#define MAX_KEYS 7
/* A note on a file that held no value, with its text. Each other note is named "/KEY/KEY/". */
#define NO_VALUE "no_value"

/* The value that the first `depth` keys lead to. */
struct place {
	const char *keys[MAX_KEYS + 1];
	char *note;
	struct jsonc_span span;
};

/* The caller frees place->note either way. */
static bool
place_find(struct place *place, const struct draft *file, const char *const *keys, size_t depth)
{
	struct buf note = { 0 };

	*place = (struct place){ 0 };
	buf_putc(&note, '/');
	for (size_t i = 0; i < depth && i < MAX_KEYS; i++) {
		place->keys[i] = keys[i];
		buf_printf(&note, "%s/", keys[i]);
	}
	place->note = buf_take(&note);
	return jsonc_find(&file->text, place->keys, &place->span);
}

static size_t
count_keys(const char *const *keys)
{
	size_t count = 0;

	while (keys[count] != NULL)
		count++;
	return count;
}

json_t *
draft_json_parse(const struct draft *file, struct error *err)
{
	return jsonc_parse(file->path, buf_text(&file->text), file->text.length, err);
}

/* Notes the text of the object or the array that is about to be added to, if it is empty. */
static void
note_empty(struct draft *file, const char *const *keys, size_t given)
{
	for (size_t depth = count_keys(keys); depth-- > 0;) {
		struct place place;
		bool found = place_find(&place, file, keys, depth);
		size_t length = place.span.end - place.span.start;

		if (found && place.span.is_empty && (depth == 0 || depth > given || length > 2))
			json_object_set_new(file->notes, place.note,
			    json_bytes(file->text.data + place.span.start, length));
		free(place.note);
		if (found)
			return;
	}
	if (file->text.length > 0 || file->must_stay)
		json_object_set_new(
		    file->notes, NO_VALUE, json_bytes(buf_text(&file->text), file->text.length));
}

int
draft_json_set(struct draft *file, const char *const *keys, size_t given, const json_t *value,
    struct error *err)
{
	note_empty(file, keys, given);
	return jsonc_set(file->path, &file->text, keys, value, err);
}

static void
splice(struct buf *text, size_t start, size_t end, const char *replacement)
{
	struct buf edited = { 0 };

	buf_append(&edited, text->data, start);
	buf_printf(&edited, "%s%s", replacement, text->data + end);
	buf_free(text);
	*text = edited;
}

static bool
equal_but_for_last_blanks(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t length = text_trim_end(a, a_length);

	return length == text_trim_end(b, b_length) && memcmp(a, b, length) == 0;
}

/* Whether an empty object or array still has those comments in it, and no others. */
static bool
has_inside_of(const struct draft *file, struct jsonc_span span, const char *old)
{
	return strlen(old) >= 2 &&
	    equal_but_for_last_blanks(file->text.data + span.start + 1, span.end - span.start - 2,
		old + 1, strlen(old) - 2);
}

/* The file holds an empty object that setup made. A comment that the person added keeps it. */
static void
remove_root(struct draft *file, struct jsonc_span span)
{
	const char *old = json_get_or_empty(file->notes, NO_VALUE);

	if (file->must_stay && json_object_get(file->notes, NO_VALUE) == NULL)
		return; /* no client takes an empty file for JSON */
	if (text_is_blank(file->text.data + span.end) &&
	    equal_but_for_last_blanks(file->text.data, span.start, old, strlen(old)))
		splice(&file->text, 0, file->text.length, old);
	json_object_del(file->notes, NO_VALUE);
}

/* Returns whether the place is gone. */
static bool
remove_if_made(struct draft *file, const struct place *place, bool is_given)
{
	const char *old = json_get_text(file->notes, place->note);

	if (old != NULL || is_given) {
		if (has_inside_of(file, place->span, old != NULL ? old : "{}"))
			splice(&file->text, place->span.start, place->span.end,
			    old != NULL ? old : "{}");
		json_object_del(file->notes, place->note);
		return false;
	}
	if (!has_inside_of(file, place->span, "{}"))
		return false;
	if (place->keys[0] == NULL)
		remove_root(file, place->span);
	else
		jsonc_remove(&file->text, place->keys);
	return true;
}

void
draft_json_remove(struct draft *file, const char *const *keys, size_t given)
{
	bool is_gone = true;

	jsonc_remove(&file->text, keys);
	for (size_t depth = count_keys(keys); is_gone && depth-- > 0;) {
		struct place place;

		is_gone = place_find(&place, file, keys, depth) && place.span.is_empty &&
		    remove_if_made(file, &place, depth > 0 && depth <= given);
		free(place.note);
	}
}
