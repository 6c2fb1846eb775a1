#include "agent/sandbox/path_set.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/alloc.h"

#define MAX_LINKS 40

bool
paths_add(struct paths *paths, const char *path)
{
	for (size_t i = 0; i < paths->count; i++)
		if (strcmp(paths->items[i], path) == 0)
			return false;
	paths->items = xreallocarray(paths->items, paths->count + 1, sizeof(char *));
	paths->items[paths->count++] = xstrdup(path);
	return true;
}

void
paths_clear(struct paths *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		free(paths->items[i]);
	free(paths->items);
	*paths = (struct paths){ 0 };
}

bool
paths_contain(const struct paths *paths, const char *path)
{
	for (size_t i = 0; i < paths->count; i++)
		if (path_is_within(path, paths->items[i]))
			return true;
	return false;
}

bool
paths_meet(const struct paths *paths, const char *folder)
{
	for (size_t i = 0; i < paths->count; i++)
		if (path_is_within(paths->items[i], folder))
			return true;
	return false;
}

void
paths_add_ancestors(struct paths *paths, const char *path)
{
	for (const char *slash = path; slash != NULL && slash[1] != '\0';
	     slash = strchr(slash + 1, '/')) {
		char *ancestor = xstrndup(path, slash == path ? 1 : (size_t)(slash - path));

		paths_add(paths, ancestor);
		free(ancestor);
	}
}

char *
path_join(const char *folder, const char *name)
{
	return xasprintf("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}

char *
path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash == NULL || slash == path ? xstrdup("/")
					      : xstrndup(path, (size_t)(slash - path));
}

static char *
step(const char *folder, const char *name)
{
	if (strcmp(name, "..") == 0)
		return path_parent(folder);
	return strcmp(name, ".") == 0 ? xstrdup(folder) : path_join(folder, name);
}

static char *
follow(const char *base, const char *path, struct paths *links, int *links_left)
{
	char *names = xstrdup(path), *rest = NULL;
	char *here = xstrdup(path[0] == '/' ? "/" : base);

	for (char *name = strtok_r(names, "/", &rest); name != NULL;
	     name = strtok_r(NULL, "/", &rest)) {
		char target[PATH_MAX];
		char *next = step(here, name);
		ssize_t length = readlink(next, target, sizeof(target) - 1);

		if (length > 0 && (*links_left)-- > 0) {
			target[length] = '\0';
			if (links != NULL)
				paths_add(links, next);
			free(next);
			next = follow(here, target, links, links_left);
		}
		free(here);
		here = next;
	}
	free(names);
	return here;
}

char *
path_follow(const char *base, const char *path, struct paths *links)
{
	int links_left = MAX_LINKS;

	return follow(base, path, links, &links_left);
}
