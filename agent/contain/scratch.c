#include "agent/contain/scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>

struct scratch {
	pthread_mutex_t mutex;
	char *paths[SCRATCH_MAX_PATHS]; /* oldest first */
	size_t count;
};

struct scratch *
scratch_new(void)
{
	struct scratch *scratch = xmalloc(sizeof(*scratch));

	*scratch = (struct scratch){ .mutex = PTHREAD_MUTEX_INITIALIZER };
	return scratch;
}

void
scratch_free(struct scratch *scratch)
{
	for (size_t i = 0; scratch != NULL && i < scratch->count; i++)
		free(scratch->paths[i]);
	free(scratch);
}

/* The place of the latest that is `path` or lies above it; or -1. */
static ptrdiff_t
find(const struct scratch *scratch, const char *path)
{
	ptrdiff_t at = (ptrdiff_t)scratch->count - 1;

	while (at >= 0 && !path_is_within(path, scratch->paths[at]))
		at--;
	return at;
}

static void
forget(struct scratch *scratch, size_t at)
{
	free(scratch->paths[at]);
	memmove(scratch->paths + at, scratch->paths + at + 1,
	    (--scratch->count - at) * sizeof(*scratch->paths));
}

static bool
makes(const struct change *change, bool exists)
{
	if (change->kind == CHANGE_OPEN)
		return !exists || (change->flags & (O_TRUNC | O_DIRECTORY)) == O_TRUNC;
	return change->kind == CHANGE_RENAME || (change->kind == CHANGE_MAKE_FOLDER && !exists);
}

/* A compiler's passing files are forgotten as they go, or they would push out all others. */
void
scratch_note(struct scratch *scratch, const struct change *change, bool exists)
{
	const char *path = change->at.path;
	bool removes = change->kind == CHANGE_REMOVE || change->kind == CHANGE_REMOVE_FOLDER;

	if (path == NULL || !(removes || makes(change, exists)))
		return;
	pthread_mutex_lock(&scratch->mutex);
	ptrdiff_t at = find(scratch, path);

	if (removes && at >= 0 && strcmp(scratch->paths[at], path) == 0) {
		forget(scratch, (size_t)at);
	} else if (!removes && at < 0) {
		if (scratch->count == SCRATCH_MAX_PATHS)
			forget(scratch, 0);
		scratch->paths[scratch->count++] = xstrdup(path);
	}
	pthread_mutex_unlock(&scratch->mutex);
}

bool
scratch_covers(struct scratch *scratch, const char *path)
{
	pthread_mutex_lock(&scratch->mutex);
	bool covers = find(scratch, path) >= 0;

	pthread_mutex_unlock(&scratch->mutex);
	return covers;
}
