#include "agent/contain/guards/watch.h"

#include <signal.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/text.h"

static void
retire(const struct watch *watch, struct watched *watched)
{
	audit_disarm(watch->reach, watch->refusals, watched->path, watched->subjects);
	free(watched->path);
}

struct watched *
watch_find(const struct watch *watch, const char *path, size_t length, unsigned subjects)
{
	for (size_t i = watch->count; i-- > 0;) {
		struct watched *watched = &watch->folders[i];

		if ((watched->subjects & subjects) && strncmp(watched->path, path, length) == 0 &&
		    watched->path[length] == '\0')
			return watched;
	}
	return NULL;
}

struct watched *
watch_add(struct watch *watch, const char *path, size_t length, unsigned subjects)
{
	struct watched *old = watch_find(watch, path, length, ~0U), added = { 0 };

	if (watch->folders == NULL)
		watch->folders = xcalloc(WATCH_MAX, sizeof(*watch->folders));
	if (old != NULL) {
		added = *old;
	} else {
		added.path = xstrndup(path, length);
		if (watch->count == WATCH_MAX)
			retire(watch, old = watch->folders);
	}
	if (old != NULL)
		memmove(
		    old, old + 1, (size_t)(watch->folders + --watch->count - old) * sizeof(*old));
	added.subjects |= subjects;
	watch->folders[watch->count] = added;
	watch->pending++;
	return &watch->folders[watch->count++];
}

bool
watch_is_in_new_checkout(const struct watch *watch, const char *path, bool disposable)
{
	for (size_t i = 0; i < watch->count; i++) {
		const struct watched *watched = &watch->folders[i];
		size_t length = strlen(watched->path);

		if (watched->maker == 0 || (disposable && !watched->is_disposable))
			continue;
		if (text_ends_with(watched->path, "/.git"))
			length -= strlen("/.git");
		else if (!(watched->subjects & AUDIT_DOT_GIT))
			continue;
		if (strncmp(path, watched->path, length) == 0 && path[length] == '/' &&
		    (length > strlen(watch->reach->root) ||
			!path_is_within(path, watch->reach->root)))
			return true;
	}
	return false;
}

void
watch_review(struct watch *watch)
{
	double now = clock_steady_s();

	/* The pending stay, and stay last. */
	for (size_t i = watch->count; i-- > 0;) {
		struct watched *watched = &watch->folders[i];
		unsigned subjects = watched->subjects;

		if (watch->is_awaited)
			subjects &= ~(unsigned)AUDIT_REBASE;
		watched->is_disposable &= now - watched->made_at < DISPOSABLE_S;
		if (watched->is_disposable || audit_passes(watch->reach, watched->path, subjects))
			continue;
		if (watch->count - i <= watch->pending) {
			audit_disarm(watch->reach, watch->refusals, watched->path, subjects);
		} else {
			retire(watch, watched);
			memmove(watched, watched + 1, (--watch->count - i) * sizeof(*watched));
		}
	}
}

void
watch_settle(struct watch *watch, bool for_good)
{
	size_t kept = 0;

	for (size_t i = 0; i < watch->count; i++) {
		struct watched watched = watch->folders[i];
		bool in_use = watch->count - i <= watch->pending ||
		    ((watched.subjects & AUDIT_REPOSITORY) && watched.maker != 0 &&
			kill(watched.maker, 0) == 0);

		if (for_good || !in_use) {
			retire(watch, &watched);
			continue;
		}
		audit_disarm(watch->reach, watch->refusals, watched.path, watched.subjects);
		watched.is_disposable = false;
		watch->folders[kept++] = watched;
	}
	watch->count = kept;
	if (kept == 0) {
		free(watch->folders);
		watch->folders = NULL;
	}
}
