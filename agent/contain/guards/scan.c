#include "agent/contain/guards/scan.h"

#include <fcntl.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/roles.h"
#include "lib/os/path.h"

#define ALL_OF_A_REPOSITORY (AUDIT_REPOSITORY | AUDIT_REBASE)

struct scan {
	struct watch *watch;
	struct buf from, to; /* of the entry at hand; empty on a side where nothing is guarded */
	bool from_git;       /* the folder is part of a git directory */
	size_t entries_left, arrivals_left;
	char *found;
};

static enum scan_result
found_at(struct scan *scan, const struct buf *path)
{
	scan->found = xstrdup(path->data);
	return SCAN_GUARDED;
}

/* `folder` holds the entry at hand, and would be the first `length` bytes of its path. */
static enum scan_result
audit_arrival(struct scan *scan, int folder, size_t length, unsigned subjects)
{
	char *path = xstrndup(scan->to.data, length);
	const char *item = audit_find(scan->watch->reach, folder, path, subjects);

	if (item != NULL)
		scan->found = path_join(path, item);
	free(path);
	if (item != NULL)
		return SCAN_GUARDED;
	/* One that fell out of the watch would be audited before it is there. */
	if (scan->arrivals_left-- == 0)
		return SCAN_UNFINISHED;
	watch_add(scan->watch, scan->to.data, length, subjects);
	return SCAN_CLEAR;
}

static enum scan_result
check_arrival(struct scan *scan, int folder, size_t length, mode_t type)
{
	struct role role = role_of(scan->watch->reach, scan->to.data);

	if (role.is_head && type != S_IFDIR)
		return audit_arrival(scan, folder, length, ALL_OF_A_REPOSITORY);
	if (role.kind == ROLE_NONE || (role.is_shell && type == S_IFDIR))
		return SCAN_CLEAR;
	if (type == S_IFLNK || role.kind == ROLE_TOOL || role.kind == ROLE_FIXED ||
	    role.kind == ROLE_OURS)
		return found_at(scan, &scan->to);
	if (role.kind == ROLE_DOT_GIT && type != S_IFDIR)
		return audit_arrival(scan, folder, length, AUDIT_DOT_GIT);
	if (role.kind == ROLE_POINTER)
		return audit_arrival(scan, folder, length, ALL_OF_A_REPOSITORY | AUDIT_WAY_BACK);
	if (role.kind == ROLE_CONFIG || (role.kind == ROLE_REBASE && role.git_length == length))
		return audit_arrival(scan, folder, length, ALL_OF_A_REPOSITORY);
	return SCAN_CLEAR;
}

/* A whole repository may leave, as it may be removed; but no guarded part of one. */
static enum scan_result
check_departure(struct scan *scan, mode_t type)
{
	struct role role = role_of(scan->watch->reach, scan->from.data);

	if (role.is_shell && type == S_IFDIR)
		return SCAN_CLEAR;
	if (role.kind == ROLE_TOOL || (scan->from_git && role.kind > ROLE_REBASE))
		return found_at(scan, &scan->from);
	return SCAN_CLEAR;
}

static void
descend(struct buf *path, size_t length, const char *name)
{
	if (length == 0)
		return;
	buf_truncate(path, length);
	buf_putc(path, '/');
	buf_puts(path, name);
}

static enum scan_result
walk(struct scan *scan, int parent, const char *folder, int depth)
{
	DIR *listing = depth < SCAN_MAX_DEPTH ? entry_list(parent, folder) : NULL;
	size_t from_length = scan->from.length, to_length = scan->to.length;
	enum scan_result result = SCAN_CLEAR;
	const char *name;
	mode_t type;

	if (listing == NULL)
		return SCAN_UNFINISHED;
	while (result == SCAN_CLEAR && (name = entry_next(listing, &type)) != NULL) {
		descend(&scan->from, from_length, name);
		descend(&scan->to, to_length, name);
		if (scan->entries_left-- == 0 || type == 0)
			result = SCAN_UNFINISHED;
		if (result == SCAN_CLEAR && to_length > 0)
			result = check_arrival(scan, dirfd(listing), to_length, type);
		if (result == SCAN_CLEAR && from_length > 0)
			result = check_departure(scan, type);
		if (result == SCAN_CLEAR && type == S_IFDIR)
			result = walk(scan, dirfd(listing), name, depth + 1);
	}
	closedir(listing);
	return result;
}

enum scan_result
scan_folder(struct watch *watch, const struct place *folder, const char *to, char **found)
{
	struct scan scan = { watch, .entries_left = SCAN_MAX_ENTRIES, .arrivals_left = WATCH_MAX };
	bool by_path = folder->folder == -1;

	if (reach_region(watch->reach, folder->path) == REGION_WORKSPACE) {
		buf_puts(&scan.from, folder->path);
		scan.from_git = role_of(watch->reach, folder->path).kind >= ROLE_DOT_GIT;
	}
	if (reach_region(watch->reach, to) == REGION_WORKSPACE)
		buf_puts(&scan.to, to);
	enum scan_result result = walk(
	    &scan, by_path ? AT_FDCWD : folder->folder, by_path ? folder->path : folder->name, 0);
	*found = scan.found;
	buf_free(&scan.from);
	buf_free(&scan.to);
	return result;
}
