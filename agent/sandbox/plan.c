#include "agent/sandbox/plan.h"

#include <string.h>

#include "lib/alloc.h"

/* Disks and other people's terminals are here. The harmless devices are granted by name. */
#define DEVICES "/dev"

void
layout_init(struct layout *layout, const char *root, const char *home)
{
	*layout = (struct layout){
		.root = path_follow("/", root, NULL, NULL),
		.home = path_follow("/", home, NULL, NULL),
	};
	paths_add(&layout->writable, layout->root);
}

void
layout_clear(struct layout *layout)
{
	free(layout->root);
	free(layout->home);
	paths_clear(&layout->writable);
	paths_clear(&layout->temporary);
	paths_clear(&layout->guarded);
	paths_clear(&layout->hidden);
	paths_clear(&layout->links);
}

char *
layout_follow_trusted(const struct layout *layout, const char *path)
{
	struct paths links = { 0 };
	char *real = path_follow(layout->root, path, paths_collect, &links);

	for (size_t i = 0; i < links.count && real != NULL; i++) {
		if (layout_access(layout, links.items[i]) & ACCESS_WRITE) {
			free(real);
			real = NULL;
		}
	}
	paths_clear(&links);
	return real;
}

void
layout_guard(struct layout *layout, const char *path, bool hide)
{
	char *real = path_follow(layout->root, path, paths_collect, &layout->links);

	paths_add(&layout->guarded, real);
	if (hide)
		paths_add(&layout->hidden, real);
	free(real);
}

/* With `tree`, all that lies below `path` must be temporary as well. */
static bool
is_temporary(const struct layout *layout, const char *path, bool tree)
{
	bool meets_home =
	    path_is_within(path, layout->home) || (tree && path_is_within(layout->home, path));

	for (size_t i = 0; i < layout->temporary.count; i++) {
		const char *folder = layout->temporary.items[i];

		if (path_is_within(path, folder) &&
		    (!meets_home || path_is_within(folder, layout->home)))
			return true;
	}
	return false;
}

unsigned
layout_access(const struct layout *layout, const char *path)
{
	bool writable = paths_contain(&layout->writable, path) || is_temporary(layout, path, false);

	if (paths_contain(&layout->hidden, path) || (!writable && path_is_within(path, DEVICES)))
		return 0;
	if (!writable || paths_contain(&layout->guarded, path))
		return ACCESS_READ;
	return ACCESS_READ | ACCESS_WRITE;
}

unsigned
layout_tree_access(const struct layout *layout, const char *path)
{
	unsigned access = layout_access(layout, path);

	if (paths_meet(&layout->hidden, path) || strcmp(path, "/") == 0)
		return 0;
	if (paths_meet(&layout->guarded, path) || paths_meet(&layout->links, path) ||
	    !(paths_contain(&layout->writable, path) || is_temporary(layout, path, true)))
		access &= ~(unsigned)ACCESS_WRITE;
	return access;
}

void
layout_split_folders(const struct layout *layout, struct paths *out)
{
	struct paths above = { 0 };

	paths_add(&above, "/");
	paths_add_ancestors(&above, layout->home);
	for (size_t i = 0; i < layout->guarded.count; i++)
		paths_add_ancestors(&above, layout->guarded.items[i]);
	for (size_t i = 0; i < layout->links.count; i++)
		paths_add_ancestors(&above, layout->links.items[i]);
	for (size_t i = 0; i < above.count; i++)
		if (layout_tree_access(layout, above.items[i]) !=
		    layout_access(layout, above.items[i]))
			paths_add(out, above.items[i]);
	paths_clear(&above);
}
