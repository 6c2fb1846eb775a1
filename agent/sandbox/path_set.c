#include "agent/sandbox/path_set.h"

#include <string.h>

#include "lib/alloc.h"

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

void
paths_collect(const char *path, void *paths)
{
	paths_add(paths, path);
}
