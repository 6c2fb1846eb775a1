#include "policy/context/paths.h"

#include <fnmatch.h>

#include "lib/text.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"

struct place
place_of_call(struct trial *trial)
{
	const struct policy_question *question = &trial->question;

	if (question->root == NULL)
		return (struct place){ .path = "." };
	if (question->tool == NULL || tool_param(question->tool, PARAM_TERMINAL) == NULL)
		return (struct place){ .path = question->root };

	const char *cwd = trial_fact(trial, FACT_CWD) != NULL
	    ? json_get_text(question->facts, FACT_CWD)
	    : question->root;
	return (
	    struct place){ .path = text_starts_with(cwd, "/") ? cwd : NULL, .from_terminal = true };
}

const char *
place_use(struct trial *trial, const struct place *place)
{
	if (place->from_terminal && json_object_get(trial->facts, FACT_CWD) == NULL) {
		json_t *known = trial_fact(trial, FACT_CWD);
		trial_rely(trial, FACT_CWD, NULL,
		    known != NULL ? json_incref(known) : json_text(trial->question.root));
	}
	return place->path;
}

static bool
is_unknown_home(const struct trial *trial, const char *text)
{
	return trial->question.home == NULL && text[0] == '~' &&
	    (text[1] == '/' || text[1] == '\0');
}

struct place
place_join(struct trial *trial, const struct place *place, const char *text)
{
	if (text[0] == '/' || is_unknown_home(trial, text))
		return (struct place){ .path = strlen(text) < PATH_MAX_BYTES ? text : NULL };
	if (place->path == NULL || strcmp(text, ".") == 0)
		return *place;

	size_t folder = strlen(place->path), rest = strlen(text);
	folder -= place->path[folder - 1] == '/';
	trial->fuel -= (long)folder / 8;
	if (folder + rest + 1 >= PATH_MAX_BYTES || trial->fuel < 0)
		return (struct place){ 0 };

	char *joined = arena_alloc(&trial->arena, folder + rest + 2);
	stpcpy(stpcpy(stpncpy(joined, place->path, folder), "/"), text);
	return (struct place){ .path = joined, .from_terminal = place->from_terminal };
}

static const char *
tidy(struct trial *trial, const char *text)
{
	bool in_home = is_unknown_home(trial, text), rooted = in_home || text[0] == '/';
	char *out = arena_alloc(&trial->arena, strlen(text) + 3);
	size_t length = 0;

	if (in_home)
		out[length++] = *text++;
	/* Each component goes in with a slash before it. What lies below `floor` stays. */
	for (size_t floor = length, size; *text != '\0'; text += size + (text[size] == '/')) {
		size = strcspn(text, "/");
		bool up = size == 2 && text[0] == '.' && text[1] == '.';

		if (up && length > floor) {
			while (out[--length] != '/')
				;
		} else if (size > 0 && !(size == 1 && text[0] == '.') &&
		    !(up && rooted && !in_home)) {
			out[length++] = '/';
			memcpy(out + length, text, size);
			length += size;
			floor = up ? length : floor;
		}
	}
	out[length] = '\0';
	if (length == 0)
		return rooted ? "/" : ".";
	return rooted ? out : out + 1;
}

struct place
place_tidy(struct trial *trial, struct place place)
{
	if (place.path != NULL)
		place.path = tidy(trial, place.path);
	return place;
}

/* `tidied` is the answer where there are no links. */
static const char *
follow(struct trial *trial, const struct place *place, const char *tidied)
{
	if (!trial->looks_at_paths || trial->question.root == NULL || place->path[0] != '/')
		return tidied;

	json_t *leads = json_object_get(trial->matches, place->path);
	if (leads == NULL) {
		leads = json_object_get(trial_fact(trial, FACT_PATHS), place->path);
		trial_rely(trial, FACT_PATHS, place->path,
		    leads != NULL ? json_incref(leads) : json_text(tidied));
	}
	if (leads == NULL)
		return tidied;
	return text_starts_with(json_string_value(leads), "/") ? json_string_value(leads) : NULL;
}

struct place
place_follow(struct trial *trial, struct place place)
{
	if (place.path != NULL && trial->looks_at_paths)
		place_use(trial, &place);
	if (place.path != NULL)
		place.path = follow(trial, &place, tidy(trial, place.path));
	return place;
}

const char *
path_expand_home(struct trial *trial, const char *text)
{
	if (text[0] != '~' || is_unknown_home(trial, text))
		return text;
	if (text[1] != '/' && text[1] != '\0')
		return NULL;
	return arena_printf(&trial->arena, "%s%s", trial->question.home, text + 1);
}

/* What follows `folder` in `path`, which is "" or starts with a slash; NULL if it is not below. */
static const char *
below(const char *folder, const char *path)
{
	if (folder == NULL)
		return NULL;

	size_t length = strlen(folder);
	length -= length > 0 && folder[length - 1] == '/';
	if (strncmp(path, folder, length) != 0 || (path[length] != '/' && path[length] != '\0'))
		return NULL;
	return path + length;
}

/* A tidy path relative to the workspace, or NULL if it lies outside. */
static const char *
inside(const struct trial *trial, const char *path)
{
	if (path[0] != '/')
		return below("..", path) != NULL || is_unknown_home(trial, path) ? NULL : path;

	const char *rest = below(trial->question.root, path);
	if (rest == NULL)
		return NULL;
	return rest[0] == '\0' || rest[1] == '\0' ? "." : rest + 1;
}

struct path *
paths_resolve(struct trial *trial, const struct place *place, const char *text)
{
	struct path *path = ARENA_NEW(&trial->arena, struct path);

	*path = (struct path){ .name = text, .outside = true };
	if (place == NULL)
		return path;

	struct place joined = place_join(trial, place, text);
	if (place_use(trial, &joined) == NULL)
		return path;

	const char *written = tidy(trial, joined.path);
	path->real = follow(trial, &joined, written);
	if (path->real != NULL) {
		const char *relative = inside(trial, path->real);
		path->outside = relative == NULL;
		path->name = relative != NULL ? relative : path->real;
	}
	if (!text_equal(path->real, written))
		path->written = inside(trial, written) != NULL ? inside(trial, written)
		    : path->outside                            ? written
							       : NULL;
	return path;
}

bool
path_is_harmless_device(const char *text)
{
	return text_starts_with(text, "/dev/") &&
	    name_in("null zero random urandom stdin stdout stderr", text + strlen("/dev/"));
}

static bool
found_in(struct trial *trial, const struct pattern *pattern, const char *text)
{
	return text != NULL && pattern_found(pattern, text, strlen(text), &trial->budget);
}

/* Tries `word` in place of each component of the glob that can stand for it. */
static bool
found_with_word(
    struct trial *trial, const struct pattern *pattern, const char *glob, const char *word)
{
	bool found = false;

	for (const char *at = glob; *at != '\0' && !found;) {
		size_t length = strcspn(at, "/");
		char *component = xstrndup(at, length);

		if (strpbrk(component, "*?[") != NULL &&
		    fnmatch(component, word, FNM_PERIOD) == 0) {
			char *sample =
			    xasprintf("%.*s%s%s", (int)(at - glob), glob, word, at + length);
			found = found_in(trial, pattern, sample);
			free(sample);
		}
		free(component);
		at += length + (at[length] == '/');
	}
	return found;
}

/* Whether a glob could match a name that the regex spells out. */
static bool
could_match(struct trial *trial, const struct pattern *pattern, const char *glob)
{
	struct buf word = { 0 };
	bool found = false;

	for (const char *at = pattern_text(pattern); !found; at++) {
		bool escaped = at[0] == '\\' && at[1] != '\0';

		at += escaped;
		if (escaped ? is_one_of(*at, ".-") : is_name_char(*at) || *at == '-') {
			buf_putc(&word, *at);
			continue;
		}
		found = word.length > 0 && found_with_word(trial, pattern, glob, buf_text(&word));
		buf_truncate(&word, 0);
		if (*at == '\0')
			break;
	}
	buf_free(&word);
	return found;
}

bool
path_matches(struct trial *trial, const struct path *path, const struct pattern *pattern, bool wary)
{
	if (path->real == NULL && !wary)
		return false;
	if (found_in(trial, pattern, path->name) ||
	    (wary && found_in(trial, pattern, path->written)))
		return true;
	if (wary && path->guessed && could_match(trial, pattern, path->name))
		return true;

	const char *rest = path->real != NULL ? below(trial->question.home, path->real) : NULL;
	return rest != NULL && strchr(pattern_text(pattern), '~') != NULL &&
	    found_in(trial, pattern, arena_printf(&trial->arena, "~%s", rest));
}
