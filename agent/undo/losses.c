#include "agent/undo/losses.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_SIGNS 2000
#define ANY_NEW_FILE "any"        /* a file is gone, and what was made of it cannot be recognized */
#define ANY_NEW_ARCHIVE "archive" /* build output is gone, or a loss would go unseen */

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

/* Whether the name of the file, or of a folder above it, matches one of the patterns. */
static bool
has_name(const char *path, const char *const *patterns, size_t count)
{
	for (const char *name = path; *name != '\0'; name += *name == '/') {
		for (size_t i = 0; i < count; i++)
			if (fnmatch(patterns[i], name, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
				return true;
		name = strchrnul(name, '/');
	}
	return false;
}

static bool
is_build_output(const char *path, const struct item_state *state)
{
	static const char *const patterns[] = { "dist", "build", "_build", "target", "obj",
		"coverage", ".coverage", "htmlcov", "cache", ".*cache", ".gradle", ".nuxt",
		".svelte-kit", ".turbo", "*.[oa]", "*.so", "*.class", "*.pyc", "*.egg-info",
		"*.tsbuildinfo" };

	return state->kind == ITEM_IGNORED && has_name(path, patterns, COUNT_OF(patterns));
}

static bool
is_archive(const char *path)
{
	static const char *const patterns[] = { "*.tar", "*.t[gx]z", "*.[gx]z", "*.bz2", "*.zst",
		"*.lz4", "*.zip", "*.7z" };

	return has_name(path, patterns, COUNT_OF(patterns));
}

/*
 * Builds remove their output all the time, which must not stop an undo of all else. Among so many
 * files, an equal size means nothing.
 */
static void
add_build_output(json_t *losses, const struct item_state *lost)
{
	json_object_set_new(losses, ANY_NEW_ARCHIVE, json_true());
	if (json_object_size(losses) >= MAX_SIGNS / 2)
		return;
	add_sign(losses, sign_of_time(lost).text);
	if (lost->size <= SNAPSHOT_SMALL_BYTES)
		add_sign(losses, sign_of_contents(lost).text);
}

static void
compare(
    void *arg, const char *path, const struct item_state *before, const struct item_state *after)
{
	const struct search *search = arg;
	bool is_same_file = before->inode == after->inode;
	bool is_unlisted = (before->marks & MARK_UNLISTED) != 0;

	if (!is_same_file && !item_is_covered(after))
		json_object_set_new(search->come, sign_of_file(after).text, json_true());
	if (is_unlisted && !is_build_output(path, before))
		json_object_set_new(search->losses, ANY_NEW_ARCHIVE, json_true());
	if ((before->marks & MARK_PRECIOUS) == 0 ||
	    (is_same_file && (before->kind == ITEM_GIT || item_is_untouched(before, after))))
		return;
	if (is_build_output(path, before)) {
		add_build_output(search->losses, before);
		return;
	}
	losses_add(search->losses, before);
	if (is_unlisted || after->size <= before->size / 2) /* all or most of it is gone */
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
losses_may_survive_in(const json_t *losses, const struct item *before, const struct item *after)
{
	const struct item_state *old = &before->state, *made = &after->state;
	/* Files that were merely written in the same tick of the clock have the same time too. */
	bool has_given_time = made->modified_ns != made->changed_ns;

	if (made->kind != ITEM_FILE || made->size == 0 ||
	    memcmp(old->hash, made->hash, sizeof(made->hash)) == 0)
		return false;
	if (json_object_get(losses, sign_of_contents(made).text) != NULL ||
	    (has_given_time && json_object_get(losses, sign_of_time(made).text) != NULL))
		return true;

	bool is_made_by_command =
	    (made->marks & MARK_WRITTEN) == 0 && (old->kind != ITEM_FILE || old->size == 0);
	return is_made_by_command &&
	    (json_object_get(losses, ANY_NEW_FILE) != NULL ||
		(json_object_get(losses, ANY_NEW_ARCHIVE) != NULL && is_archive(after->path)));
}
