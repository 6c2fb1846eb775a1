#include "agent/sandbox/linux/split.h"

#include <string.h>

unsigned
split_tree_access(const struct plan *plan, const char *path)
{
	unsigned access = plan_access(plan, path);

	if (path_set_has_within(&plan->hidden, path) || strcmp(path, "/") == 0)
		return 0;
	if (path_set_has_within(&plan->guarded, path) || path_set_has_within(&plan->links, path) ||
	    !(path_set_covers(&plan->writable, path) || plan_is_temporary(plan, path, true)))
		access &= ~(unsigned)ACCESS_WRITE;
	return access;
}

void
split_folders(const struct plan *plan, struct path_set *out)
{
	struct path_set above = { 0 };

	path_set_add(&above, "/");
	path_set_add_ancestors(&above, plan->home);
	for (size_t i = 0; i < plan->guarded.count; i++)
		path_set_add_ancestors(&above, plan->guarded.items[i]);
	for (size_t i = 0; i < plan->links.count; i++)
		path_set_add_ancestors(&above, plan->links.items[i]);
	for (size_t i = 0; i < above.count; i++)
		if (split_tree_access(plan, above.items[i]) != plan_access(plan, above.items[i]))
			path_set_add(out, above.items[i]);
	path_set_clear(&above);
}
