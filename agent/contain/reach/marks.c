#include "agent/contain/reach/marks.h"

#include <string.h>

#include "lib/os/path.h"

void
marks_set(struct marks *marks, const char *path, enum exposure exposure, enum region region)
{
	size_t at = 0;

	while (at < marks->count && strcmp(marks->items[at].path, path) != 0)
		at++;
	if (at == marks->count) {
		marks->items = xreallocarray(marks->items, ++marks->count, sizeof(struct mark));
		marks->items[at] = (struct mark){ .path = xstrdup(path), .length = strlen(path) };
	}
	marks->items[at].exposure = exposure;
	marks->items[at].region = region;
}

void
marks_remove_within(struct marks *marks, const char *folder)
{
	size_t kept = 0;

	for (size_t i = 0; i < marks->count; i++)
		if (i > 0 && path_is_within(marks->items[i].path, folder))
			free(marks->items[i].path);
		else
			marks->items[kept++] = marks->items[i];
	marks->count = kept;
}

void
marks_copy(struct marks *to, const struct marks *from)
{
	*to = (struct marks){ xcalloc(from->count, sizeof(struct mark)), from->count };
	for (size_t i = 0; i < from->count; i++) {
		to->items[i] = from->items[i];
		to->items[i].path = xstrdup(from->items[i].path);
	}
}

void
marks_clear(struct marks *marks)
{
	for (size_t i = 0; i < marks->count; i++)
		free(marks->items[i].path);
	free(marks->items);
	*marks = (struct marks){ 0 };
}

void
marks_finish(struct marks *marks)
{
	for (size_t i = 0; i < marks->count; i++)
		marks->items[i].is_whole = !marks_restrict(marks, marks->items[i].path);
}

const struct mark *
marks_find(const struct marks *marks, const char *path)
{
	const struct mark *nearest = &marks->items[0];
	size_t length = strlen(path);

	for (const struct mark *mark = nearest + 1; mark < marks->items + marks->count; mark++)
		if (mark->length > nearest->length && mark->length <= length &&
		    (path[mark->length] == '/' || path[mark->length] == '\0') &&
		    memcmp(path, mark->path, mark->length) == 0)
			nearest = mark;
	return nearest;
}

bool
marks_restrict(const struct marks *marks, const char *folder)
{
	size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

	for (const struct mark *mark = marks->items; mark < marks->items + marks->count; mark++)
		if (mark->exposure != OPENS_ALL && mark->length >= length &&
		    (mark->path[length] == '/' || mark->path[length] == '\0') &&
		    memcmp(mark->path, folder, length) == 0)
			return true;
	return false;
}

bool
mark_is_closed(const struct mark *mark)
{
	return mark->exposure == OPENS_NOTHING || mark->exposure == OPENS_SECRET;
}

bool
mark_is_writable(const struct mark *mark)
{
	return mark->region == REGION_SCRATCH || mark->region == REGION_WORKSPACE;
}
