#include "agent/sandbox/plan.h"

#include <stdatomic.h>

#include "lib/alloc.h"

/* Disks and other people's terminals are here. The harmless devices are granted by name. */
#define DEVICES "/dev"

#define CONTAINED_CACHES "signalbox/contained"

/* The first one is empty. */
struct guard_note {
	struct guard_note *_Atomic next;
	char *path;
	bool is_link;
};

void
plan_init(struct plan *plan, const char *root, const char *home)
{
	const char *caches = getenv("XDG_CACHE_HOME");
	char *contained = caches != NULL && caches[0] == '/'
	    ? xasprintf("%s/" CONTAINED_CACHES, caches)
	    : xasprintf("%s/.cache/" CONTAINED_CACHES, home);

	*plan = (struct plan){
		.root = path_follow("/", root, NULL, NULL),
		.home = path_follow("/", home, NULL, NULL),
		.contained_caches = path_follow("/", contained, NULL, NULL),
	};
	plan->first_guard = plan->last_guard = xcalloc(1, sizeof(struct guard_note));
	path_set_add(&plan->writable, plan->root);
	free(contained);
}

void
plan_copy(struct plan *to, const struct plan *from)
{
	*to =
	    (struct plan){ xstrdup(from->root), xstrdup(from->home), xstrdup_or_null(from->tmpdir),
		    xstrdup(from->contained_caches), .last_guard = from->last_guard };
	path_set_copy(&to->writable, &from->writable);
	path_set_copy(&to->temporary, &from->temporary);
	path_set_copy(&to->guarded, &from->guarded);
	path_set_copy(&to->hidden, &from->hidden);
	path_set_copy(&to->links, &from->links);
}

void
plan_clear(struct plan *plan)
{
	free(plan->root);
	free(plan->home);
	free(plan->tmpdir);
	free(plan->contained_caches);
	path_set_clear(&plan->writable);
	path_set_clear(&plan->temporary);
	path_set_clear(&plan->guarded);
	path_set_clear(&plan->hidden);
	path_set_clear(&plan->links);
	for (struct guard_note *note = plan->first_guard, *next; note != NULL; note = next) {
		next = atomic_load(&note->next);
		free(note->path);
		free(note);
	}
}

char *
plan_follow_trusted(const struct plan *plan, const char *path)
{
	struct path_set links = { 0 };
	char *real = path_follow(plan->root, path, path_set_collect, &links);

	for (size_t i = 0; i < links.count && real != NULL; i++) {
		if (plan_access(plan, links.items[i]) & ACCESS_WRITE) {
			free(real);
			real = NULL;
		}
	}
	path_set_clear(&links);
	return real;
}

static void
add_guard(struct plan *plan, const char *path, bool is_link)
{
	struct path_set *set = is_link ? &plan->links : &plan->guarded;

	if (path_set_has(set, path))
		return;
	struct guard_note *note = xmalloc(sizeof(*note));

	*note = (struct guard_note){ .path = xstrdup(path), .is_link = is_link };
	atomic_store(&plan->last_guard->next, note);
	plan->last_guard = note;
	path_set_add(set, path);
}

static void
on_guarded_link(const char *link, void *plan)
{
	add_guard(plan, link, true);
}

void
plan_guard(struct plan *plan, const char *path, bool hide)
{
	char *real = path_follow(plan->root, path, on_guarded_link, plan);

	add_guard(plan, real, false);
	if (hide)
		path_set_add(&plan->hidden, real);
	free(real);
}

bool
plan_guards(const struct plan *plan, const char *path)
{
	for (const struct guard_note *note = plan->last_guard;
	     (note = atomic_load(&note->next)) != NULL;)
		if (!note->is_link && path_is_within(path, note->path))
			return true;
	return path_set_covers(&plan->guarded, path);
}

bool
plan_pins(const struct plan *plan, const char *path)
{
	for (const struct guard_note *note = plan->last_guard;
	     (note = atomic_load(&note->next)) != NULL;)
		if (path_is_within(note->path, path))
			return true;
	return path_set_first_within(&plan->links, path) != NULL ||
	    path_set_first_within(&plan->guarded, path) != NULL;
}

bool
plan_is_temporary(const struct plan *plan, const char *path, bool tree)
{
	bool meets_home =
	    path_is_within(path, plan->home) || (tree && path_is_within(plan->home, path));

	for (size_t i = 0; i < plan->temporary.count; i++) {
		const char *folder = plan->temporary.items[i];

		if (path_is_within(path, folder) &&
		    (!meets_home || path_is_within(folder, plan->home)))
			return true;
	}
	return false;
}

unsigned
plan_access(const struct plan *plan, const char *path)
{
	bool writable =
	    path_set_covers(&plan->writable, path) || plan_is_temporary(plan, path, false);

	if (path_set_covers(&plan->hidden, path) || (!writable && path_is_within(path, DEVICES)))
		return 0;
	if (!writable || path_set_covers(&plan->guarded, path))
		return ACCESS_READ;
	return ACCESS_READ | ACCESS_WRITE;
}
