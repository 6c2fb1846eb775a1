#include "agent/sandbox/path_set.h"

#include <string.h>

#include "lib/alloc.h"

bool
path_set_has(const struct path_set *set, const char *path)
{
	for (size_t i = 0; i < set->count; i++)
		if (strcmp(set->items[i], path) == 0)
			return true;
	return false;
}

void
path_set_add(struct path_set *set, const char *path)
{
	if (path_set_has(set, path))
		return;
	set->items = xreallocarray(set->items, set->count + 1, sizeof(char *));
	set->items[set->count++] = xstrdup(path);
}

void
path_set_copy(struct path_set *to, const struct path_set *from)
{
	*to = (struct path_set){ xcalloc(from->count + 1, sizeof(char *)), from->count };
	for (size_t i = 0; i < from->count; i++)
		to->items[i] = xstrdup(from->items[i]);
}

void
path_set_clear(struct path_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->items[i]);
	free(set->items);
	*set = (struct path_set){ 0 };
}

bool
path_set_covers(const struct path_set *set, const char *path)
{
	for (size_t i = 0; i < set->count; i++)
		if (path_is_within(path, set->items[i]))
			return true;
	return false;
}

const char *
path_set_first_within(const struct path_set *set, const char *folder)
{
	for (size_t i = 0; i < set->count; i++)
		if (path_is_within(set->items[i], folder))
			return set->items[i];
	return NULL;
}

void
path_set_add_ancestors(struct path_set *set, const char *path)
{
	for (const char *slash = path; slash != NULL && slash[1] != '\0';
	     slash = strchr(slash + 1, '/')) {
		char *ancestor = xstrndup(path, slash == path ? 1 : (size_t)(slash - path));

		path_set_add(set, ancestor);
		free(ancestor);
	}
}

void
path_set_collect(const char *path, void *set)
{
	path_set_add(set, path);
}
