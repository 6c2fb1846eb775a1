#include "protocol/search/listings.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/secrets/credentials.h"
#include "protocol/secrets/secrets.h"

#define MAX_KEPT_BYTES MIB(32)

/* A further change within one tick of the file system's clock would leave the times as they are. */
#define FINE_TICK_MS 50
#define COARSE_TICK_MS 2500

struct kept {
	char *folder;
	struct listing listing;
	dev_t device;
	ino_t inode;
	struct timespec changed;
	bool is_settled;
};

static const char *const mark_names[] = { ".git", ".gitignore", ".ignore", ".rgignore" };

static struct {
	void *tree;
	char *root;
	size_t bytes;
} all;

static int
compare_kept(const void *a, const void *b)
{
	return strcmp(((const struct kept *)a)->folder, ((const struct kept *)b)->folder);
}

static size_t
size_of(const struct listing *listing)
{
	return listing->folders.length + listing->files.length + listing->secrets.length;
}

static void
listing_clear(struct listing *listing)
{
	all.bytes -= size_of(listing);
	buf_free(&listing->folders);
	buf_free(&listing->files);
	buf_free(&listing->secrets);
	*listing = (struct listing){ 0 };
}

static void
start_over(const char *root)
{
	while (all.tree != NULL) {
		struct kept *kept = *(struct kept **)all.tree;

		tdelete(kept, &all.tree, compare_kept);
		listing_clear(&kept->listing);
		free(kept->folder);
		free(kept);
	}
	free(all.root);
	all.root = xstrdup(root);
	all.bytes = 0;
}

static struct kept *
find_or_add(const char *folder)
{
	struct kept **found =
	    tfind(&(struct kept){ .folder = (char *)folder }, &all.tree, compare_kept);

	if (found != NULL)
		return *found;
	struct kept *kept = xmalloc(sizeof(*kept));

	*kept = (struct kept){ .folder = xstrdup(folder) };
	xcheck(tsearch(kept, &all.tree, compare_kept));
	all.bytes += sizeof(*kept) + strlen(folder);
	return kept;
}

const char *
listings_name(const char *root, const char *path)
{
	size_t length = text_equal(root, "/") ? 0 : strlen(root);

	return strncmp(path, root, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

static bool
holds_secrets(const char *root, const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	const char *from_home = listings_name(path_home(), path);
	bool holds = secrets_in_file(listings_name(root, path)) ||
	    (from_home != path && credentials_in_home(from_home));

	free(path);
	return holds;
}

static void
add_entry(struct kept *kept, DIR *dir, const struct dirent *entry)
{
	struct listing *listing = &kept->listing;
	const char *name = entry->d_name;
	unsigned char type = entry->d_type;
	struct stat info;

	for (size_t i = 0; name[0] == '.' && i < COUNT_OF(mark_names); i++)
		listing->marks |= text_equal(name, mark_names[i]) ? 1U << i : 0;
	if (text_equal(name, ".") || text_equal(name, "..") || text_equal(name, ".git"))
		return;
	if (type == DT_UNKNOWN && fstatat(dirfd(dir), name, &info, AT_SYMLINK_NOFOLLOW) == 0)
		type = (unsigned char)IFTODT(info.st_mode);
	if (type == DT_DIR)
		buf_append(&listing->folders, name, strlen(name) + 1);
	else if (type == DT_REG)
		buf_append(holds_secrets(all.root, kept->folder, name) ? &listing->secrets
								       : &listing->files,
		    name, strlen(name) + 1);
}

static bool
read_listing(struct kept *kept, const struct stat *info)
{
	int64_t age_ms = clock_wall_ms() - (int64_t)info->st_ctim.tv_sec * 1000 -
	    info->st_ctim.tv_nsec / 1000000;
	DIR *dir = opendir(kept->folder);
	size_t count = 0;

	listing_clear(&kept->listing);
	kept->device = info->st_dev;
	kept->inode = info->st_ino;
	kept->changed = info->st_ctim;
	kept->is_settled =
	    dir != NULL && age_ms > (info->st_ctim.tv_nsec != 0 ? FINE_TICK_MS : COARSE_TICK_MS);
	if (dir == NULL)
		return false;
	for (const struct dirent *entry; count++ < LISTING_MAX_ENTRIES && (entry = readdir(dir));)
		add_entry(kept, dir, entry);
	closedir(dir);
	kept->listing.is_cut = count > LISTING_MAX_ENTRIES;
	all.bytes += size_of(&kept->listing);
	return true;
}

const struct listing *
listings_get(const char *root, const char *folder)
{
	struct stat info;

	if (lstat(folder, &info) == -1 || !S_ISDIR(info.st_mode))
		return NULL;
	if (!text_equal(root, all.root) || all.bytes > MAX_KEPT_BYTES)
		start_over(root);

	struct kept *kept = find_or_add(folder);
	bool is_current = kept->is_settled && kept->device == info.st_dev &&
	    kept->inode == info.st_ino && kept->changed.tv_sec == info.st_ctim.tv_sec &&
	    kept->changed.tv_nsec == info.st_ctim.tv_nsec;

	return is_current || read_listing(kept, &info) ? &kept->listing : NULL;
}

unsigned
listings_marks(const char *folder)
{
	unsigned marks = 0;

	for (size_t i = 0; i < COUNT_OF(mark_names); i++) {
		char *path = path_join(folder, mark_names[i]);

		marks |= access(path, F_OK) == 0 ? 1U << i : 0;
		free(path);
	}
	return marks;
}
