#include "agent/undo/losses.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_SIGNS 2000
#define ANY_NEW_FILE "any" /* a file is gone, and what was made of it cannot be recognized */

struct sign {
	char text[40];
};

struct search {
	json_t *losses;
	json_t *gone, *come; /* sets of files, to tell which were only moved */
};

/* A large file that is not covered has no hash, and another is unlikely to have its size. */
static struct sign
sign_of_contents(const struct item_state *state)
{
	uint64_t hash = 0;
	struct sign sign;

	if (state->size <= SNAPSHOT_SMALL_BYTES)
		memcpy(&hash, state->hash, sizeof(hash));
	snprintf(sign.text, sizeof(sign.text), "%" PRIx64 ":%" PRIx64, state->size, hash);
	return sign;
}

/* mv, gzip and their like pass a file's time on. */
static struct sign
sign_of_time(const struct item_state *state)
{
	struct sign sign;

	snprintf(sign.text, sizeof(sign.text), "%" PRId64, state->modified_ns);
	return sign;
}

static struct sign
sign_of_file(const struct item_state *state)
{
	struct sign sign;

	snprintf(sign.text, sizeof(sign.text), "%" PRIx64 ":%" PRIx64, state->inode, state->size);
	return sign;
}

static void
add_sign(json_t *losses, const char *sign)
{
	json_object_set_new(
	    losses, json_object_size(losses) < MAX_SIGNS ? sign : ANY_NEW_FILE, json_true());
}

void
losses_add_unknown(json_t *losses)
{
	add_sign(losses, ANY_NEW_FILE);
}

void
losses_add(json_t *losses, const struct item_state *lost)
{
	if (lost->size == 0 || lost->kind == ITEM_FOLDER)
		return;
	add_sign(losses, sign_of_contents(lost).text);
	add_sign(losses, sign_of_time(lost).text);
}

static void
compare(void *arg, const char *path UNUSED, const struct item_state *before,
    const struct item_state *after)
{
	const struct search *search = arg;
	bool is_same_file = before->inode == after->inode;

	if (!is_same_file && !item_is_covered(after))
		json_object_set_new(search->come, sign_of_file(after).text, json_true());
	if ((before->marks & MARK_PRECIOUS) == 0 ||
	    (is_same_file && (before->kind == ITEM_GIT || item_is_untouched(before, after))))
		return;
	losses_add(search->losses, before);
	if (after->size <= before->size / 2) /* all or most of it is gone */
		json_object_set_new(search->gone, sign_of_file(before).text, json_true());
}

void
losses_find(json_t *losses, const struct snapshot *start, const struct snapshot *end)
{
	struct search search = { losses, json_object(), json_object() };
	const char *file;
	json_t *value;

	snapshot_join(start, end, compare, &search);
	json_object_foreach(search.gone, file, value)
		if (json_object_get(search.come, file) == NULL)
			losses_add_unknown(losses);
	json_decref(search.gone);
	json_decref(search.come);
}

bool
losses_may_survive_in(
    const json_t *losses, const struct item_state *before, const struct item_state *after)
{
	if (after->kind != ITEM_FILE || after->size == 0 || (after->marks & MARK_WRITTEN) != 0 ||
	    memcmp(before->hash, after->hash, sizeof(after->hash)) == 0)
		return false;
	return json_object_get(losses, sign_of_contents(after).text) != NULL ||
	    json_object_get(losses, sign_of_time(after).text) != NULL ||
	    ((before->kind != ITEM_FILE || before->size == 0) &&
		json_object_get(losses, ANY_NEW_FILE) != NULL);
}
