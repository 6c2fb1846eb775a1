#include "agent/undo/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/clock.h"
#include "protocol/search/gitignore.h"

#define MAX_ITEMS 200000
#define MAX_IGNORED 100000
#define MAX_IN_IGNORED_FOLDER 10000
#define MAX_TOTAL_MIB 1024
#define MAX_DEPTH 100
#define IGNORE_MAX_BYTES KIB(256)
#define TICK_MS 20 /* by which a file's times may lag behind the clock */
#define ROW_BYTES 100
#define NS_PER_MS 1000000

struct scan {
	struct tree *tree;
	const struct snapshot *start;
	struct snapshot *now;
	int64_t start_ms;
	struct item_state *by_inode; /* those of `start`; made at its first use */
	struct buf path, contents;
	dev_t device;
	size_t start_cursor;
	long items_left; /* of the workspace, or of the ignored folder that is being listed */
	long ignored_left;
	bool in_ignored;
};

struct names {
	char **items;
	size_t count, capacity;
};

static int
compare_inodes(const void *a, const void *b)
{
	const struct item_state *first = a, *second = b;

	return (first->inode > second->inode) - (first->inode < second->inode);
}

static const struct item_state *
find_inode(struct scan *scan, const struct item_state *state)
{
	size_t count = scan->start->count;

	if (scan->by_inode == NULL) {
		scan->by_inode = xcalloc(count + 1, sizeof(*state));
		for (size_t i = 0; i < count; i++)
			scan->by_inode[i] = scan->start->items[i].state;
		qsort(scan->by_inode, count, sizeof(*state), compare_inodes);
	}
	return bsearch(state, scan->by_inode, count, sizeof(*state), compare_inodes);
}

/* After `mv .env notes` or `mv /tmp/x .`, removing the new file would lose the only copy. */
static bool
was_moved_in(struct scan *scan, int folder, const char *name, const struct item_state *state)
{
	const struct item_state *old = find_inode(scan, state);

	if (old != NULL && item_is_covered(old))
		return false;
	return (old != NULL && old->size == state->size &&
		   old->modified_ns == state->modified_ns) ||
	    (state->kind == ITEM_FILE &&
		tree_was_made_before(folder, name, scan->start_ms - TICK_MS));
}

static enum item_kind
classify(struct scan *scan, int folder, const char *name, const struct stat *status,
    const struct item_state *state, const struct gitignore *ignore)
{
	const char *path = scan->path.data;
	const struct item *old = snapshot_seek(scan->start, &scan->start_cursor, path);

	if (strcasecmp(name, ".git") == 0)
		return ITEM_GIT;
	if (tree_guards(scan->tree, path))
		return ITEM_GUARDED;
	if (scan->in_ignored ||
	    (old != NULL ? old->state.kind == ITEM_IGNORED
			 : gitignore_matches(ignore, path, state->kind == ITEM_FOLDER)))
		return ITEM_IGNORED;
	if (state->kind == ITEM_FILE && state->size > TREE_FILE_MAX_BYTES)
		return ITEM_HUGE;
	if ((state->kind == ITEM_FOLDER && status->st_dev != scan->device) ||
	    (scan->start_ms != 0 && (old == NULL || old->state.inode != state->inode) &&
		was_moved_in(scan, folder, name, state)))
		return ITEM_OTHER;
	return state->kind;
}

static int
compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool
list_names(struct scan *scan, DIR *listing, struct names *names)
{
	const struct dirent *entry = NULL;

	while (scan->items_left >= 0 && (errno = 0, entry = readdir(listing)) != NULL) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (names->count == names->capacity) {
			names->capacity = names->capacity * 2 + 32;
			names->items = xreallocarray(names->items, names->capacity, sizeof(char *));
		}
		names->items[names->count++] = xstrdup(entry->d_name);
		scan->items_left--;
	}
	if (entry != NULL || errno != 0)
		return false;
	if (names->count > 0)
		qsort(names->items, names->count, sizeof(char *), compare_names);
	return true;
}

static bool
has_name(const struct names *names, const char *name)
{
	return names->count > 0 &&
	    bsearch(&name, names->items, names->count, sizeof(char *), compare_names) != NULL;
}

static bool walk(struct scan *scan, int folder_take, const struct gitignore *outer, int depth);

/* Installed packages and caches, which can be made again. */
static bool
is_generated(const char *name)
{
	static const char *const names[] = { "node_modules", ".venv", "venv", "__pycache__",
		".cache", ".mypy_cache", ".next", ".pytest_cache", ".ruff_cache", ".tox" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

/* Its files get no copy, but the list shows when one goes. A folder with too many gets no list. */
static bool
walk_ignored(struct scan *scan, int folder_take, int depth)
{
	long outer_left = scan->items_left,
	     allowed = MIN(scan->ignored_left, MAX_IN_IGNORED_FOLDER);
	size_t count = scan->now->count;

	scan->in_ignored = true;
	scan->items_left = allowed;

	bool is_listed = walk(scan, folder_take, NULL, depth) && scan->items_left >= 0;
	if (!is_listed)
		snapshot_truncate(scan->now, count);
	scan->ignored_left -= allowed - scan->items_left;
	scan->items_left = outer_left;
	scan->in_ignored = false;
	return is_listed;
}

static void
visit(struct scan *scan, int folder, const char *name, const struct gitignore *ignore, int depth)
{
	struct item_state state = { .kind = ITEM_OTHER };
	size_t position = scan->now->count;
	struct stat status = { 0 };
	bool is_listed = false;

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
		state = item_from_stat(&status);
		state.kind = classify(scan, folder, name, &status, &state, ignore);
	} else if (errno == ENOENT) {
		return;
	}
	snapshot_add(scan->now, scan->path.data, &state);

	bool has_work = S_ISDIR(status.st_mode) ? !is_generated(name)
						: S_ISREG(status.st_mode) && state.size > 0;
	bool is_ignored_folder = state.kind == ITEM_IGNORED && has_work &&
	    S_ISDIR(status.st_mode) && status.st_dev == scan->device;
	if ((state.kind == ITEM_FOLDER || is_ignored_folder) && depth < MAX_DEPTH) {
		buf_putc(&scan->path, '/');
		is_listed = is_ignored_folder && !scan->in_ignored
		    ? walk_ignored(scan, tree_descend(folder, name), depth + 1)
		    : walk(scan, tree_descend(folder, name), ignore, depth + 1);
	}
	if (state.kind == ITEM_FOLDER && !is_listed)
		state.kind = ITEM_OTHER;
	if (!item_is_covered(&state) && has_work && !is_listed)
		state.marks = MARK_PRECIOUS | (is_ignored_folder ? MARK_UNLISTED : 0);
	scan->now->items[position].state = state;
}

/* Adds nothing if it cannot list the folder. */
static bool
walk(struct scan *scan, int folder_take, const struct gitignore *outer, int depth)
{
	DIR *listing = folder_take != -1 ? fdopendir(folder_take) : NULL;
	size_t length = scan->path.length;
	struct names names = { 0 };
	struct gitignore *own = NULL;

	if (listing == NULL)
		return false;
	bool is_listed = list_names(scan, listing, &names);
	if (has_name(&names, ".git"))
		outer = NULL;
	if (!scan->in_ignored && has_name(&names, ".gitignore") &&
	    tree_read(folder_take, ".gitignore", IGNORE_MAX_BYTES, &scan->contents).kind ==
		ITEM_FILE)
		own = gitignore_new(outer, length, buf_text(&scan->contents));
	for (size_t i = 0; i < names.count; i++) {
		buf_truncate(&scan->path, length);
		buf_puts(&scan->path, names.items[i]);
		if (is_listed && scan->items_left >= 0)
			visit(scan, folder_take, names.items[i], own != NULL ? own : outer, depth);
		free(names.items[i]);
	}
	free(names.items);
	gitignore_free(own);
	closedir(listing);
	return is_listed;
}

/* File times tick in steps: a few milliseconds, or on some file systems two seconds. */
static bool
is_recent(const struct item_state *state, int64_t scanned_ms)
{
	bool is_coarse = state->changed_ns % NS_PER_MS == 0;

	return state->changed_ns / NS_PER_MS > scanned_ms - (is_coarse ? 3000 : 50);
}

static void
read_contents(struct scan *scan, struct undo_store *store, struct item *item)
{
	int64_t scanned_ms = clock_wall_ms();
	const char *name;
	int folder = tree_parent(scan->tree, item->path, &name);
	struct item_state state = tree_read(folder, name, TREE_FILE_MAX_BYTES, &scan->contents);

	if (item->state.kind == ITEM_IGNORED) {
		memcpy(item->state.hash, state.hash, sizeof(state.hash));
	} else if (item_has_contents(&state)) {
		item->state = state;
		undo_store_put_contents(store, state.hash, &scan->contents);
	} else {
		item->state = state;
		if (state.kind == ITEM_FOLDER)
			item->state.kind = ITEM_OTHER; /* it has only just become one */
		if (state.kind != ITEM_ABSENT)
			item->state.marks = MARK_PRECIOUS;
	}
	item->state.is_recent = is_recent(&item->state, scanned_ms);
}

static bool
needs_hash(const struct item_state *state)
{
	return item_has_contents(state) ||
	    (state->kind == ITEM_IGNORED && (state->marks & MARK_PRECIOUS) != 0 &&
		state->size <= SNAPSHOT_SMALL_BYTES);
}

/* Its state in the last snapshot, if that still holds. */
static const struct item_state *
find_unchanged(const struct snapshot *last, size_t *cursor, const struct item *item)
{
	const struct item *old = snapshot_seek(last, cursor, item->path);

	return old != NULL && old->state.kind == item->state.kind && !old->state.is_recent &&
		old->state.marks == item->state.marks &&
		item_is_untouched(&old->state, &item->state)
	    ? &old->state
	    : NULL;
}

static uint64_t
bytes_to_store(const struct snapshot *now, const struct snapshot *last)
{
	uint64_t bytes = snapshot_list_bytes(now);

	for (size_t i = 0, at = 0; i < now->count; i++)
		if (find_unchanged(last, &at, &now->items[i]) == NULL &&
		    item_has_contents(&now->items[i].state))
			bytes += now->items[i].state.size + ROW_BYTES;
	return bytes;
}

/* Returns whether anything differs from the last snapshot. */
static bool
fill_in_hashes(struct scan *scan, struct undo_store *store, const struct snapshot *last)
{
	bool differs = scan->now->count != last->count;
	size_t at = 0;

	for (size_t i = 0; i < scan->now->count && !undo_store_has_failed(store); i++) {
		struct item *item = &scan->now->items[i];
		const struct item_state *old = find_unchanged(last, &at, item);

		if (old != NULL) {
			memcpy(item->state.hash, old->hash, sizeof(old->hash));
			continue;
		}
		differs = true;
		if (needs_hash(&item->state))
			read_contents(scan, store, item);
	}
	return differs;
}

static int
list_all(struct scan *scan, struct error *err)
{
	static const char advice[] =
	    "list what is generated in a .gitignore, or start the agent with --undo off";
	struct stat status;

	if (fstat(scan->tree->root, &status) == 0)
		scan->device = status.st_dev;
	if (!walk(scan, tree_descend(scan->tree->root, "."), NULL, 0) && scan->items_left >= 0)
		return error_set(err, ERR_FAILED, "the workspace's folder cannot be listed");
	if (scan->items_left < 0)
		return error_set(err, ERR_TOO_LARGE, "the workspace has more than %d files; %s",
		    MAX_ITEMS, advice);
	if (snapshot_bytes(scan->now) > MIB(MAX_TOTAL_MIB))
		return error_set(err, ERR_TOO_LARGE, "the workspace holds more than %d MiB; %s",
		    MAX_TOTAL_MIB, advice);
	return 0;
}

int64_t
scan_workspace(struct tree *tree, struct undo_store *store, const struct snapshot *start,
    int64_t start_ms, struct snapshot *now, struct error *err)
{
	struct snapshot last = { 0 }, none = { 0 };
	struct scan scan = { .tree = tree,
		.start = start != NULL ? start : &none,
		.start_ms = start_ms,
		.now = now,
		.items_left = MAX_ITEMS,
		.ignored_left = MAX_IGNORED };
	int64_t id = undo_store_latest(store);

	undo_store_get_snapshot(store, id, &last);
	if (list_all(&scan, err) == -1 ||
	    undo_store_check_room(store, bytes_to_store(now, &last), err) == -1) {
		id = -1;
	} else if (fill_in_hashes(&scan, store, &last)) {
		id = undo_store_put_snapshot(store, now);
		undo_store_set_latest(store, id);
	}
	snapshot_clear(&last);
	free(scan.by_inode);
	buf_free(&scan.path);
	buf_free(&scan.contents);
	return id;
}

void
scan_file(struct tree *tree, const char *path, struct snapshot *now, struct buf *contents)
{
	for (const char *end = path; *end != '\0';) {
		end = strchrnul(end + 1, '/');

		char *prefix = xstrndup(path, (size_t)(end - path));
		struct item_state state = tree_read_path(tree, prefix, contents);
		if (state.kind != ITEM_ABSENT)
			snapshot_add(now, prefix, &state);
		free(prefix);
	}
}
