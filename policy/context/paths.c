#include "policy/context/paths.h"

#include <fnmatch.h>

#include "lib/text.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"
#include "protocol/secrets/credentials.h"
#include "protocol/secrets/secrets.h"

#define TOOL_FOLDERS \
	".cargo .rustup .nvm .pyenv .rbenv .sdkman .volta .asdf .bun .deno .npm .m2 .gradle go"

struct workdir
paths_start_dir(struct eval *eval)
{
	const struct policy_question *question = &eval->question;

	if (question->root == NULL)
		return (struct workdir){ .path = "." };
	if (tool_param(question->tool, PARAM_TERMINAL) == NULL)
		return (struct workdir){ .path = question->root };

	const char *cwd = json_object_get(question->facts, FACT_CWD) != NULL
	    ? json_get_text(question->facts, FACT_CWD)
	    : question->root;
	return (struct workdir){ .path = text_starts_with(cwd, "/") ? cwd : NULL,
		.from_terminal = true };
}

const char *
paths_use_dir(struct eval *eval, const struct workdir *dir)
{
	if (dir->from_terminal && json_object_get(eval->facts, FACT_CWD) == NULL)
		eval_rely_on(eval, FACT_CWD, NULL, json_text(eval->question.root));
	return dir->path;
}

static bool
is_unknown_home(const struct eval *eval, const char *text)
{
	return eval->question.home == NULL && text[0] == '~' && (text[1] == '/' || text[1] == '\0');
}

struct workdir
paths_join(struct eval *eval, const struct workdir *dir, const char *text)
{
	if (text[0] == '/' || is_unknown_home(eval, text))
		return (struct workdir){ .path = strlen(text) < PATH_MAX_BYTES ? text : NULL };
	if (dir->path == NULL || strcmp(text, ".") == 0)
		return *dir;

	size_t folder = strlen(dir->path), rest = strlen(text);
	folder -= dir->path[folder - 1] == '/';
	eval->budget -= (long)folder / 8;
	if (folder + rest + 1 >= PATH_MAX_BYTES || eval->budget < 0)
		return (struct workdir){ 0 };

	char *joined = arena_alloc(&eval->arena, folder + rest + 2);
	stpcpy(stpcpy(stpncpy(joined, dir->path, folder), "/"), text);
	return (struct workdir){ joined, dir->from_terminal, dir->unlikely };
}

static const char *
normalize(struct eval *eval, const char *text)
{
	bool in_home = is_unknown_home(eval, text), rooted = in_home || text[0] == '/';
	char *out = arena_alloc(&eval->arena, strlen(text) + 3);
	size_t length = 0;

	if (in_home)
		out[length++] = *text++;
	/* Each component goes in with a slash before it. What lies below `fixed` stays. */
	for (size_t fixed = length, size; *text != '\0'; text += size + (text[size] == '/')) {
		size = strcspn(text, "/");
		bool up = size == 2 && text[0] == '.' && text[1] == '.';

		if (up && length > fixed) {
			while (out[--length] != '/')
				;
		} else if (size > 0 && !(size == 1 && text[0] == '.') &&
		    !(up && rooted && !in_home)) {
			out[length++] = '/';
			memcpy(out + length, text, size);
			length += size;
			fixed = up ? length : fixed;
		}
	}
	out[length] = '\0';
	if (length == 0)
		return rooted ? "/" : ".";
	return rooted ? out : out + 1;
}

struct workdir
paths_normalize(struct eval *eval, struct workdir dir)
{
	if (dir.path != NULL)
		dir.path = normalize(eval, dir.path);
	return dir;
}

/* `normalized` is the answer where there are no links. */
static const char *
follow(struct eval *eval, const struct workdir *dir, const char *normalized)
{
	if (!eval->looks_at_paths || eval->question.root == NULL || dir->path[0] != '/')
		return normalized;

	json_t *target = json_object_get(eval->matches, dir->path);
	if (target == NULL)
		target = eval_rely_on(eval, FACT_PATHS, dir->path, json_text(normalized));
	if (target == NULL)
		return normalized;
	return text_starts_with(json_string_value(target), "/") ? json_string_value(target) : NULL;
}

struct workdir
paths_follow(struct eval *eval, struct workdir dir)
{
	if (dir.path != NULL && eval->looks_at_paths)
		paths_use_dir(eval, &dir);
	if (dir.path != NULL)
		dir.path = follow(eval, &dir, normalize(eval, dir.path));
	return dir;
}

const char *
paths_expand_home(struct eval *eval, const char *text)
{
	if (text[0] != '~' || is_unknown_home(eval, text))
		return text;
	if (text[1] != '/' && text[1] != '\0')
		return NULL;
	return arena_printf(&eval->arena, "%s%s", eval->question.home, text + 1);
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

/* A normalized path relative to the workspace, or NULL if it lies outside. */
static const char *
inside(const struct eval *eval, const char *path)
{
	if (path[0] != '/')
		return below("..", path) != NULL || is_unknown_home(eval, path) ? NULL : path;

	const char *rest = below(eval->question.root, path);
	if (rest == NULL)
		return NULL;
	return rest[0] == '\0' || rest[1] == '\0' ? "." : rest + 1;
}

/* What follows "~/", or NULL. */
static const char *
from_home(const struct eval *eval, const char *path)
{
	const char *home = eval->question.home != NULL ? eval->question.home : "~";
	const char *rest = path != NULL ? below(home, path) : NULL;

	return rest != NULL && *rest != '\0' ? rest + 1 : NULL;
}

const char *
paths_display(struct eval *eval, const struct path *path)
{
	const char *rest = path->outside ? from_home(eval, path->real) : NULL;

	return rest != NULL ? arena_printf(&eval->arena, "~/%s", rest) : path->name;
}

static bool
is_credentials(const struct eval *eval, const char *path)
{
	const char *rest = from_home(eval, path);

	return rest != NULL &&
	    (credentials_in_home(rest) ||
		(strchr(rest, '/') == NULL && secrets_in_file(rest) &&
		    !secrets_only_if_file(rest)));
}

static bool
holds_credentials(const struct eval *eval, const struct path *path)
{
	const char *root = eval->question.root, *written = path->written;

	/* ~/.netrc may be a link into a repository of dotfiles. */
	bool holds = is_credentials(eval, path->real) ||
	    (written != NULL && written[0] != '/' && text_equal(root, eval->question.home)
		    ? credentials_in_home(written)
		    : is_credentials(eval, written));

	/* A project that is kept in such a folder is still a project. */
	return holds && (path->outside || !is_credentials(eval, root));
}

struct path *
paths_resolve(struct eval *eval, const struct workdir *dir, const char *text)
{
	struct path *path = ARENA_NEW(&eval->arena, struct path);

	*path = (struct path){ .name = text, .outside = true };
	if (dir == NULL)
		return path;

	struct workdir joined = paths_join(eval, dir, text);
	if (paths_use_dir(eval, &joined) == NULL)
		return path;

	const char *written = normalize(eval, joined.path);
	path->unlikely = joined.unlikely;
	path->real = follow(eval, &joined, written);
	if (path->real != NULL) {
		const char *relative = inside(eval, path->real);
		path->outside = relative == NULL;
		path->name = relative != NULL ? relative : path->real;
	}
	if (!text_equal(path->real, written))
		path->written = inside(eval, written) != NULL ? inside(eval, written)
		    : path->outside                           ? written
							      : NULL;
	path->is_credentials = eval->looks_at_paths && holds_credentials(eval, path);
	return path;
}

struct workdir
paths_repository(struct eval *eval, const struct workdir *dir)
{
	const char *root = eval->question.root;

	if (!eval->looks_at_paths || root == NULL || paths_use_dir(eval, dir) == NULL)
		return *dir;

	json_t *top = eval_rely_on(eval, FACT_REPOSITORIES, dir->path, json_text(root));
	if (top == NULL)
		return (struct workdir){ .path = root };
	return (struct workdir){ .path = text_starts_with(json_string_value(top), "/")
		    ? json_string_value(top)
		    : NULL };
}

/* With no agent to ask, the home folder counts as closed but for the usual tools and skills. */
static bool
is_likely_closed(const struct eval *eval, const char *real)
{
	const char *rest = below(eval->question.home != NULL ? eval->question.home : "~", real);

	return rest != NULL &&
	    (*rest == '\0' ||
		(!name_in_n(TOOL_FOLDERS, rest + 1, strcspn(rest + 1, "/")) &&
		    (rest[1] != '.' ||
			(strstr(rest, "/skills/") == NULL && !text_ends_with(rest, "/skills") &&
			    strstr(rest, "/plugins/cache") == NULL))));
}

bool
paths_is_closed(struct eval *eval, const struct path *path)
{
	if (path->is_credentials)
		return true;
	if (path->real == NULL || !path->outside)
		return false;

	const json_t *known =
	    json_object_get(json_object_get(eval->question.facts, FACT_CLOSED), path->real);
	if (known == NULL && (!eval->question.facts_checked || path->real[0] != '/'))
		return is_likely_closed(eval, path->real);
	eval_rely_on(eval, FACT_CLOSED, path->real, json_false());
	return known != NULL && !json_is_false(known);
}

bool
paths_is_guarded(struct eval *eval, const struct path *path)
{
	if (path->real == NULL || path->real[0] != '/' || path->outside)
		return false;

	const json_t *known = eval_rely_on(eval, FACT_GUARDED, path->real, json_false());
	return known != NULL && !json_is_false(known);
}

bool
paths_is_scratch(struct eval *eval, const struct path *path)
{
	return path->real != NULL && path->real[0] == '/' && path->outside &&
	    json_is_true(eval_rely_on(eval, FACT_SCRATCH, path->real, json_false()));
}

bool
paths_is_tracked(struct eval *eval, const struct path *path, bool if_unknown)
{
	if (path->real == NULL || path->real[0] != '/' || path->outside)
		return false;

	const json_t *known = eval_rely_on(eval, FACT_TRACKED, path->real, json_false());
	return known != NULL && (json_is_boolean(known) ? json_is_true(known) : if_unknown);
}

bool
paths_is_harmless_device(const char *text)
{
	return text_starts_with(text, "/dev/") &&
	    name_in("null zero random urandom stdin stdout stderr", text + strlen("/dev/"));
}

static bool
found_in(struct eval *eval, const struct pattern *pattern, const char *text)
{
	return text != NULL && pattern_found(pattern, text, strlen(text), &eval->regex_budget);
}

/* Tries `word` in place of each component of the glob that can stand for it. */
static bool
found_with_word(
    struct eval *eval, const struct pattern *pattern, const char *glob, const char *word)
{
	bool found = false;

	for (const char *at = glob; *at != '\0' && !found;) {
		size_t length = strcspn(at, "/");
		char *component = xstrndup(at, length);

		if (strpbrk(component, "*?[") != NULL &&
		    fnmatch(component, word, FNM_PERIOD) == 0) {
			char *sample =
			    xasprintf("%.*s%s%s", (int)(at - glob), glob, word, at + length);
			found = found_in(eval, pattern, sample);
			free(sample);
		}
		free(component);
		at += length + (at[length] == '/');
	}
	return found;
}

/* Whether a glob could match a name that the regex spells out. */
static bool
could_match(struct eval *eval, const struct pattern *pattern, const char *glob)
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
		found = word.length > 0 && found_with_word(eval, pattern, glob, buf_text(&word));
		buf_truncate(&word, 0);
		if (*at == '\0')
			break;
	}
	buf_free(&word);
	return found;
}

bool
paths_match(
    struct eval *eval, const struct path *path, const struct pattern *pattern, bool any_name)
{
	if (path->real == NULL && !any_name)
		return false;

	const char *from_top = path->real != NULL ? below(eval->question.top, path->real) : NULL;
	if (from_top != NULL)
		return found_in(eval, pattern, *from_top != '\0' ? from_top + 1 : ".");
	if (found_in(eval, pattern, path->name) ||
	    (any_name && found_in(eval, pattern, path->written)))
		return true;
	if (any_name && path->guessed && could_match(eval, pattern, path->name))
		return true;

	const char *rest = path->real != NULL ? below(eval->question.home, path->real) : NULL;
	return rest != NULL && strchr(pattern_text(pattern), '~') != NULL &&
	    found_in(eval, pattern, arena_printf(&eval->arena, "~%s", rest));
}
