#include "agent/undo/snapshot.h"

#include <string.h>

#define NS_PER_S 1000000000

_Static_assert(sizeof(struct item_state) == 80, "stored snapshots have this layout");

struct item *
snapshot_add(struct snapshot *snapshot, const char *path, const struct item_state *state)
{
	if (snapshot->count == snapshot->capacity) {
		snapshot->capacity = snapshot->capacity * 2 + 64;
		snapshot->items =
		    xreallocarray(snapshot->items, snapshot->capacity, sizeof(*snapshot->items));
	}
	snapshot->items[snapshot->count] = (struct item){ *state, xstrdup(path) };
	return &snapshot->items[snapshot->count++];
}

void
snapshot_truncate(struct snapshot *snapshot, size_t count)
{
	while (snapshot->count > count)
		free(snapshot->items[--snapshot->count].path);
}

void
snapshot_clear(struct snapshot *snapshot)
{
	snapshot_truncate(snapshot, 0);
	free(snapshot->items);
	*snapshot = (struct snapshot){ 0 };
}

/* A slash sorts before every other character, so that a folder's contents stay together. */
static int
rank(char byte)
{
	return byte == '\0' ? 0 : byte == '/' ? 1 : (unsigned char)byte + 1;
}

int
snapshot_compare_paths(const char *a, const char *b)
{
	if (strcmp(a, b) == 0) /* the usual case, and much quicker than the loop */
		return 0;
	for (; *a == *b && *a != '\0'; a++)
		b++;
	return rank(*a) - rank(*b);
}

static int
compare_to_item(const void *path, const void *item)
{
	return snapshot_compare_paths(path, ((const struct item *)item)->path);
}

const struct item *
snapshot_find(const struct snapshot *snapshot, const char *path)
{
	if (snapshot->count == 0)
		return NULL;
	return bsearch(
	    path, snapshot->items, snapshot->count, sizeof(struct item), compare_to_item);
}

const struct item *
snapshot_seek(const struct snapshot *snapshot, size_t *cursor, const char *path)
{
	for (; *cursor < snapshot->count; ++*cursor) {
		int order = snapshot_compare_paths(snapshot->items[*cursor].path, path);

		if (order >= 0)
			return order == 0 ? &snapshot->items[(*cursor)++] : NULL;
	}
	return NULL;
}

const struct item *
snapshot_find_uncovered(const struct snapshot *snapshot, const char *path)
{
	const struct item *found = NULL;
	char *prefix = xstrdup(path);

	for (char *end = strchr(prefix, '\0'); end != NULL; end = strrchr(prefix, '/')) {
		*end = '\0';

		const struct item *item = snapshot_find(snapshot, prefix);
		if (item != NULL && item_is_covered(&item->state))
			break;
		if (item != NULL)
			found = item;
	}
	free(prefix);
	return found;
}

void
snapshot_join(const struct snapshot *a, const struct snapshot *b,
    void (*visit)(
	void *arg, const char *path, const struct item_state *in_a, const struct item_state *in_b),
    void *arg)
{
	static const struct item_state absent = { .kind = ITEM_ABSENT };

	for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
		int order = i == a->count ? 1
		    : j == b->count       ? -1
				    : snapshot_compare_paths(a->items[i].path, b->items[j].path);
		const char *path = order <= 0 ? a->items[i].path : b->items[j].path;
		const struct item_state *in_a = order <= 0 ? &a->items[i++].state : &absent;

		visit(arg, path, in_a, order >= 0 ? &b->items[j++].state : &absent);
	}
}

uint64_t
snapshot_list_bytes(const struct snapshot *snapshot)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < snapshot->count; i++)
		bytes += sizeof(struct item_state) + strlen(snapshot->items[i].path) + 1;
	return bytes;
}

uint64_t
snapshot_bytes(const struct snapshot *snapshot)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < snapshot->count; i++)
		if (item_has_contents(&snapshot->items[i].state))
			bytes += snapshot->items[i].state.size;
	return bytes;
}

void
snapshot_encode(const struct snapshot *snapshot, struct buf *out)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		buf_append(out, &snapshot->items[i].state, sizeof(struct item_state));
		buf_append(out, snapshot->items[i].path, strlen(snapshot->items[i].path) + 1);
	}
}

static bool
stays_inside(const char *path)
{
	for (size_t length;; path += length + 1) {
		length = strcspn(path, "/");
		if (length <= 2 && strspn(path, ".") == length)
			return false;
		if (path[length] == '\0')
			return true;
	}
}

int
snapshot_decode(struct snapshot *snapshot, const char *bytes, size_t length)
{
	struct item_state state;

	for (size_t at = 0; at < length;) {
		if (length - at <= sizeof(state))
			return -1;
		memcpy(&state, bytes + at, sizeof(state));
		at += sizeof(state);
		if (state.kind > ITEM_OTHER || memchr(bytes + at, '\0', length - at) == NULL ||
		    !stays_inside(bytes + at))
			return -1;
		snapshot_add(snapshot, bytes + at, &state);
		at += strlen(bytes + at) + 1;
	}
	return 0;
}

/* A time that is centuries off wraps round, which does no harm. */
static int64_t
nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec);
}

struct item_state
item_from_stat(const struct stat *status)
{
	mode_t mode = status->st_mode;

	return (struct item_state){
		.inode = status->st_ino,
		.size = (uint64_t)status->st_size,
		.modified_ns = nanoseconds(status->st_mtim),
		.changed_ns = nanoseconds(status->st_ctim),
		.mode = mode & (S_ISDIR(mode) ? 07777 : 0777),
		.owner = status->st_uid,
		.group = status->st_gid,
		.kind = S_ISREG(mode) ? ITEM_FILE
		    : S_ISLNK(mode)   ? ITEM_LINK
		    : S_ISDIR(mode)   ? ITEM_FOLDER
				      : ITEM_OTHER,
	};
}

bool
item_is_covered(const struct item_state *state)
{
	return state->kind < ITEM_IGNORED;
}

bool
item_has_contents(const struct item_state *state)
{
	return state->kind == ITEM_FILE || state->kind == ITEM_LINK;
}

bool
item_is_same(const struct item_state *a, const struct item_state *b)
{
	return a->kind == b->kind && a->mode == b->mode &&
	    memcmp(a->hash, b->hash, sizeof(a->hash)) == 0;
}

bool
item_is_untouched(const struct item_state *a, const struct item_state *b)
{
	return a->inode == b->inode && a->size == b->size && a->modified_ns == b->modified_ns &&
	    a->changed_ns == b->changed_ns;
}
