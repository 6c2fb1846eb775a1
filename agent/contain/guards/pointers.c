#include "agent/contain/guards/pointers.h"

#include <fcntl.h>
#include <string.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/roles.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define DOT_GIT_PREFIX "gitdir: "

/* The path in a file's text, as a new string; or NULL. */
static char *
spelling_in(const char *name, const struct buf *text)
{
	const char *start = buf_text(text), *end = start + text->length;

	if (strlen(start) != text->length)
		return NULL;
	if (name[0] == '.') {
		if (!text_starts_with(start, DOT_GIT_PREFIX))
			return NULL;
		start += strlen(DOT_GIT_PREFIX);
	}
	while (end > start && (end[-1] == '\n' || end[-1] == '\r'))
		end--;
	return xstrndup(start, (size_t)(end - start));
}

/* As text alone. ".." may only lead, since a name before it could become a link. */
static char *
join_plainly(const char *folder, const char *spelling)
{
	struct buf path = { 0 };
	bool named = spelling[0] == '/';

	buf_puts(&path, named ? "" : folder);
	for (const char *at = spelling + named; *at != '\0'; at += *at == '/') {
		size_t length = strcspn(at, "/");
		const char *slash = strrchr(buf_text(&path), '/');

		if (length > strspn(at, ".")) {
			buf_printf(&path, "/%.*s", (int)length, at);
			named = true;
		} else if (length == 2 && !named && slash != NULL) {
			buf_truncate(&path, (size_t)(slash - path.data));
		} else {
			buf_free(&path);
			return NULL;
		}
		at += length;
	}
	char *real = path.length == 0 ? NULL : path_resolve(path.data);
	if (!text_equal(real, path.data)) {
		free(real);
		real = NULL;
	}
	buf_free(&path);
	return real;
}

/* Whether it lies in the .git of `folder` or of one above, which cannot move without it. */
static bool
is_anchored(const struct reach *reach, const char *folder, const char *target)
{
	const char *dot_git = strstr(target, "/.git/");

	if (reach->git_directory != NULL && path_is_within(target, reach->git_directory))
		return true;
	if (dot_git == NULL)
		return false;
	size_t length = (size_t)(dot_git - target);
	return strncmp(folder, target, length) == 0 &&
	    (folder[length] == '/' || folder[length] == '\0');
}

static bool
is_git_directory(const struct reach *reach, const char *path)
{
	char *config = path_join(path, "config");
	bool guarded = reach_region(reach, config) == REGION_WORKSPACE &&
	    role_of(reach, config).kind == ROLE_CONFIG;

	free(config);
	return guarded;
}

static bool
leads_well(const struct reach *reach, const char *folder, const char *name, const char *target)
{
	if (name[0] == '.')
		return is_anchored(reach, folder, target) && is_git_directory(reach, target);
	if (strcmp(name, "commondir") == 0) {
		const char *rest = path_is_within(folder, target) ? folder + strlen(target) : "";

		return text_starts_with(rest, "/worktrees/") &&
		    strchr(rest + strlen("/worktrees/"), '/') == NULL &&
		    is_git_directory(reach, target);
	}
	/* `git worktree remove` deletes the folder that this names, and `repair` writes there. */
	enum region region = reach_region(reach, target);
	return strcmp(name, "gitdir") == 0 && text_ends_with(target, "/.git") &&
	    (region == REGION_SCRATCH ||
		(region == REGION_WORKSPACE && !role_of(reach, target).is_own));
}

bool
pointer_is_safe(
    const struct reach *reach, const char *folder, const char *name, const struct buf *text)
{
	char *spelling = spelling_in(name, text);
	char *target = spelling == NULL ? NULL : join_plainly(folder, spelling);
	bool safe = target != NULL && leads_well(reach, folder, name, target);

	free(spelling);
	free(target);
	/* An empty one is about to be written, or is uv's, so that git looks no further. */
	return safe || text->length == 0;
}

bool
pointer_to_submodule_is_safe(
    const struct reach *reach, const char *git_directory, const char *value)
{
	char *target = join_plainly(git_directory, value);
	bool safe = target != NULL && strstr(git_directory, "/modules/") != NULL &&
	    !text_equal(git_directory, reach->git_directory) &&
	    path_is_within(target, reach->root) && strcmp(target, reach->root) != 0 &&
	    role_of(reach, target).kind == ROLE_NONE;

	free(target);
	return safe;
}

char *
pointer_read(const char *folder, const char *name)
{
	char *path = path_join(folder, name), *spelling = NULL, *target = NULL;
	struct buf text = { 0 };

	if (entry_read(AT_FDCWD, path, POINTER_MAX_BYTES, &text) == 0)
		spelling = spelling_in(name, &text);
	if (spelling != NULL)
		target = path_follow(folder, spelling, NULL, NULL);
	buf_free(&text);
	free(spelling);
	free(path);
	return target;
}
