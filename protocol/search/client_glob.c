#include "protocol/search/client_glob.h"

#include <string.h>

#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/search/search_glob.h"

#define MAX_READINGS 64

struct client_glob {
	struct search_glob *readings[MAX_READINGS]; /* in lower case */
	size_t count;
	struct search_glob *negated; /* a single one that starts with ! */
	char *base;
	bool has_slash, selects_all, excludes_none;
};

static void
add_reading(struct client_glob *glob, const char *text)
{
	struct error ignored;

	if (*text == '\0' || *text == '!')
		return;
	char *lower = text_to_lower(xstrdup(text));
	/* A negated class changes its meaning with the case, and .. leads away from every start. */
	bool is_plain = glob->count < MAX_READINGS && strstr(text, "[!") == NULL &&
	    strstr(text, "[^") == NULL && strstr(text, "../") == NULL;
	struct search_glob *reading = is_plain ? search_glob_new(lower, &ignored) : NULL;

	if (reading != NULL)
		glob->readings[glob->count++] = reading;
	glob->selects_all |= reading == NULL;
	free(lower);
}

/* Claude Code splits at blanks, and at the commas of a word without braces. */
static void
add_pieces(struct client_glob *glob, const char *text)
{
	char *copy = xstrdup(text), *rest = copy;

	for (char *word; (word = strsep(&rest, " \t\n")) != NULL;) {
		const char *separators = strchr(word, '{') == NULL ? "," : "";

		for (char *piece; (piece = strsep(&word, separators)) != NULL;)
			if (!text_equal(piece, text))
				add_reading(glob, piece);
	}
	free(copy);
}

struct client_glob *
client_glob_new(const char *text, const char *base)
{
	struct client_glob *glob = xcalloc(1, sizeof(*glob));
	struct error ignored;

	text = text != NULL ? text : "";
	glob->has_slash = strchr(text, '/') != NULL;
	glob->base = xstrdup(*text == '/' || strstr(text, " /") != NULL ? "/" : base);
	add_reading(glob, text);
	add_pieces(glob, text);
	glob->excludes_none = *text == '!' || glob->count == 0;
	if (*text == '!' && strpbrk(text, "/, \t\n") == NULL)
		glob->negated = search_glob_new(text, &ignored);
	return glob;
}

void
client_glob_free(struct client_glob *glob)
{
	if (glob == NULL)
		return;
	for (size_t i = 0; i < glob->count; i++)
		search_glob_free(glob->readings[i]);
	search_glob_free(glob->negated);
	free(glob->base);
	free(glob);
}

static bool
matches_from_any_folder(const struct client_glob *glob, const char *path)
{
	size_t skipped = path_is_within(path, glob->base) ? strlen(glob->base) : 0;
	char *lower = text_to_lower(xstrdup(path + skipped));
	bool matches = false;

	for (const char *at = lower; at != NULL && !matches;
	     at = glob->has_slash ? strchr(at, '/') : NULL) {
		at += *at == '/';
		for (size_t i = 0; i < glob->count && !matches; i++)
			matches = search_glob_matches(glob->readings[i], at, at);
	}
	free(lower);
	return matches;
}

enum selection
client_glob_select(const struct client_glob *glob, const char *path)
{
	const char *name = strrchr(path, '/') + 1;

	if (glob->selects_all || (glob->count > 0 && matches_from_any_folder(glob, path)))
		return SELECTION_SELECTED;
	if (glob->negated != NULL && !search_glob_matches(glob->negated, name, name))
		return SELECTION_EXCLUDED;
	return glob->excludes_none ? SELECTION_OPEN : SELECTION_EXCLUDED;
}
