#include "agent/undo/scan.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "agent/undo/gitignore.h"
#include "lib/clock.h"

#define MAX_ITEMS 200000
#define MAX_TOTAL_MIB 1024
#define MAX_DEPTH 100
#define IGNORE_MAX_BYTES KIB(256)
#define NS_PER_MS 1000000

struct scan {
	struct tree *tree;
	const struct snapshot *start;
	struct snapshot *now;
	struct item_state *uncovered; /* those of `start`, by inode */
	size_t uncovered_count;
	struct buf path, contents;
	dev_t device;
	size_t seen, start_cursor;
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

static void
index_uncovered(struct scan *scan)
{
	scan->uncovered = xcalloc(scan->start->count + 1, sizeof(*scan->uncovered));
	for (size_t i = 0; i < scan->start->count; i++)
		if (!item_is_covered(&scan->start->items[i].state))
			scan->uncovered[scan->uncovered_count++] = scan->start->items[i].state;
	qsort(scan->uncovered, scan->uncovered_count, sizeof(*scan->uncovered), compare_inodes);
}

/* After `mv .env notes`, removing the new file would lose the only copy. */
static bool
was_uncovered_before_move(const struct scan *scan, const struct item_state *state)
{
	const struct item_state *old =
	    bsearch(state, scan->uncovered, scan->uncovered_count, sizeof(*state), compare_inodes);

	return old != NULL && old->size == state->size && old->modified_ns == state->modified_ns;
}

static enum item_kind
classify(struct scan *scan, const char *name, const struct stat *status,
    const struct item_state *state, const struct gitignore *ignore)
{
	const char *path = scan->path.data;
	const struct item *old = snapshot_seek(scan->start, &scan->start_cursor, path);

	if (strcasecmp(name, ".git") == 0)
		return ITEM_GIT;
	if (tree_guards(scan->tree, path))
		return ITEM_GUARDED;
	if (old != NULL ? old->state.kind == ITEM_IGNORED
			: gitignore_matches(ignore, path, state->kind == ITEM_FOLDER))
		return ITEM_IGNORED;
	if (state->kind == ITEM_FILE && state->size > TREE_FILE_MAX_BYTES)
		return ITEM_HUGE;
	if ((state->kind == ITEM_FOLDER && status->st_dev != scan->device) ||
	    ((old == NULL || old->state.inode != state->inode) &&
		was_uncovered_before_move(scan, state)))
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

	while (scan->seen <= MAX_ITEMS && (errno = 0, entry = readdir(listing)) != NULL) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		if (names->count == names->capacity) {
			names->capacity = names->capacity * 2 + 32;
			names->items = xreallocarray(names->items, names->capacity, sizeof(char *));
		}
		names->items[names->count++] = xstrdup(entry->d_name);
		scan->seen++;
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

static void
visit(struct scan *scan, int folder, const char *name, const struct gitignore *ignore, int depth)
{
	struct item_state state = { .kind = ITEM_OTHER };
	size_t position = scan->now->count;
	struct stat status;

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
		state = item_from_stat(&status);
		state.kind = classify(scan, name, &status, &state, ignore);
	} else if (errno == ENOENT) {
		return;
	}
	snapshot_add(scan->now, scan->path.data, &state);
	if (state.kind != ITEM_FOLDER)
		return;
	buf_putc(&scan->path, '/');
	if (depth == MAX_DEPTH || !walk(scan, tree_descend(folder, name), ignore, depth + 1))
		scan->now->items[position].state.kind = ITEM_OTHER;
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
	if (has_name(&names, ".gitignore") &&
	    tree_read(folder_take, ".gitignore", &scan->contents).kind == ITEM_FILE &&
	    scan->contents.length <= IGNORE_MAX_BYTES)
		own = gitignore_new(outer, length, buf_text(&scan->contents));
	for (size_t i = 0; i < names.count; i++) {
		buf_truncate(&scan->path, length);
		buf_puts(&scan->path, names.items[i]);
		if (is_listed && scan->seen <= MAX_ITEMS)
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
store_contents(struct scan *scan, struct undo_store *store, struct item *item)
{
	int64_t scanned_ms = clock_wall_ms();
	const char *name;
	int folder = tree_parent(scan->tree, item->path, &name);

	item->state = tree_read(folder, name, &scan->contents);
	if (item->state.kind == ITEM_FOLDER)
		item->state.kind = ITEM_OTHER; /* it has only just become one */
	if (!item_has_contents(&item->state))
		return;
	item->state.is_recent = is_recent(&item->state, scanned_ms);
	undo_store_put_contents(store, item->state.hash, &scan->contents);
}

/* Returns whether anything differs from the last snapshot. */
static bool
fill_in_hashes(struct scan *scan, struct undo_store *store, const struct snapshot *last)
{
	bool differs = scan->now->count != last->count;
	size_t at = 0;

	for (size_t i = 0; i < scan->now->count && !undo_store_has_failed(store); i++) {
		struct item *item = &scan->now->items[i];
		const struct item *known = snapshot_seek(last, &at, item->path);
		const struct item_state *old = known != NULL ? &known->state : NULL;

		if (old != NULL && old->kind == item->state.kind && !old->is_recent &&
		    item_is_untouched(old, &item->state)) {
			memcpy(item->state.hash, old->hash, sizeof(old->hash));
			continue;
		}
		differs = true;
		if (item_has_contents(&item->state))
			store_contents(scan, store, item);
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
	if (!walk(scan, tree_descend(scan->tree->root, "."), NULL, 0) && scan->seen <= MAX_ITEMS)
		return error_set(err, ERR_FAILED, "the workspace's folder cannot be listed");
	if (scan->seen > MAX_ITEMS)
		return error_set(err, ERR_TOO_LARGE, "the workspace has more than %d files; %s",
		    MAX_ITEMS, advice);
	if (snapshot_bytes(scan->now) > MIB(MAX_TOTAL_MIB))
		return error_set(err, ERR_TOO_LARGE, "the workspace holds more than %d MiB; %s",
		    MAX_TOTAL_MIB, advice);
	return 0;
}

int64_t
scan_workspace(
    struct tree *tree, struct undo_store *store, const struct snapshot *start, struct snapshot *now)
{
	struct snapshot last = { 0 }, none = { 0 };
	struct scan scan = { .tree = tree, .start = start != NULL ? start : &none, .now = now };
	int64_t id = undo_store_latest(store);
	struct error err;

	index_uncovered(&scan);
	if (!undo_store_has_failed(store) && list_all(&scan, &err) == -1)
		undo_store_fail(store, &err);
	undo_store_get_snapshot(store, id, &last);
	if (fill_in_hashes(&scan, store, &last)) {
		id = undo_store_put_snapshot(store, now);
		undo_store_set_latest(store, id);
	}
	snapshot_clear(&last);
	free(scan.uncovered);
	buf_free(&scan.path);
	buf_free(&scan.contents);
	return id;
}
