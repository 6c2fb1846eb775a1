#include "agent/contain/reach/mirror.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/secret.h"
#include "lib/text.h"

/* A tool may rewrite a small file, and a link takes nearly as much room. */
#define SMALL_BYTES KIB(16)
#define MAX_DEPTH 32

struct walk {
	const struct reach *reach;
	size_t entries_left;
};

static const char *
name_of(const char *path)
{
	return strrchr(path, '/') + 1;
}

static int
open_parent(const char *path, bool create)
{
	return folder_open_nofollow(path, (size_t)(name_of(path) - path), create);
}

static int
open_source(const struct reach *reach, const char *path, size_t max, struct stat *info)
{
	int folder = reach_may_read(reach, path) ? open_parent(path, false) : -1;

	if (folder == -1)
		return -1;
	int fd = openat(folder, name_of(path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	close(folder);
	if (fd != -1 &&
	    (fstat(fd, info) == -1 || !S_ISREG(info->st_mode) || (size_t)info->st_size > max)) {
		close(fd);
		return -1;
	}
	return fd;
}

bool
mirror_read(const struct reach *reach, const char *path, size_t max, struct buf *out)
{
	struct stat info;
	int fd = open_source(reach, path, max, &info);

	if (fd == -1)
		return false;
	bool done = file_read_open(fd, max, out) == 0;
	close(fd);
	return done;
}

static bool
copy_contents(int source, int copy, off_t left)
{
	char block[KIB(32)];

	for (ssize_t got; left > 0; left -= got)
		if ((got = read(source, block, sizeof(block))) <= 0 ||
		    file_write_all(copy, block, (size_t)got) == -1)
			return false;
	return true;
}

/* It gets its name once it is whole. */
static void
copy_into(int folder, const char *name, int source, const struct stat *info)
{
	char *draft = secret_new(".copy-", 12);
	int copy = openat(
	    folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (info->st_mode & 0755) | 0600);

	if (copy != -1) {
		bool whole = copy_contents(source, copy, info->st_size);

		if (close(copy) == -1 || !whole || renameat(folder, draft, folder, name) == -1)
			unlinkat(folder, draft, 0);
	}
	free(draft);
}

static bool
is_there(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0;
}

void
mirror_file(const struct reach *reach, const char *from, const char *to)
{
	struct stat info;
	int source = is_there(to) ? -1 : open_source(reach, from, MIRROR_MAX_FILE_BYTES, &info);

	if (source == -1)
		return;
	int folder = open_parent(to, true);
	if (folder != -1) {
		copy_into(folder, name_of(to), source, &info);
		close(folder);
	}
	close(source);
}

void
mirror_link(const char *target, const char *to)
{
	int folder = is_there(to) ? -1 : open_parent(to, true);

	if (folder == -1)
		return;
	(void)!symlinkat(target, folder, name_of(to));
	close(folder);
}

/* Locks, and Maven's notes of where a file came from, without which it accepts any. */
static bool
is_bookkeeping(const char *name)
{
	static const char *const endings[] = { ".lck", ".locks", ".links", ".lastUpdated", ".sha1",
		"_remote.repositories" };

	for (size_t i = 0; i < COUNT_OF(endings); i++)
		if (text_ends_with(name, endings[i]))
			return true;
	return false;
}

static void
mirror_entry(struct walk *walk, const char *from, const char *to, int levels)
{
	struct stat info;

	if (is_there(to) || lstat(from, &info) == -1)
		return;
	/* Maven overwrites a snapshot in place. */
	if (S_ISREG(info.st_mode) &&
	    (levels == MIRROR_COPY_ALL || (size_t)info.st_size <= SMALL_BYTES ||
		strstr(name_of(from), "-SNAPSHOT") != NULL))
		mirror_file(walk->reach, from, to);
	else
		mirror_link(from, to);
}

static bool
is_folder_entry(const struct dirent *entry, const char *path)
{
	struct stat info;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return lstat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

static DIR *
open_listing(const struct reach *reach, const char *path)
{
	int folder =
	    reach_may_read(reach, path) ? folder_open_nofollow(path, strlen(path), false) : -1;

	if (folder == -1)
		return NULL;
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	close(folder);
	return fd == -1 ? NULL : xcheck(fdopendir(fd));
}

static void
mirror_folder(struct walk *walk, const char *from, const char *to, int levels, int depth)
{
	DIR *listing = depth < MAX_DEPTH ? open_listing(walk->reach, from) : NULL;
	const struct dirent *entry;

	if (listing == NULL)
		return;
	/* An empty one may matter, as git's `refs` does. */
	int made = is_there(to) ? -1 : folder_open_nofollow(to, strlen(to), true);
	if (made != -1)
		close(made);
	while (walk->entries_left > 0 && (entry = readdir(listing)) != NULL) {
		const char *name = entry->d_name;

		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
		    (levels != MIRROR_COPY_ALL && is_bookkeeping(name)))
			continue;
		char *source = path_join(from, name), *copy = path_join(to, name);

		walk->entries_left--;
		if (levels != 1 && is_folder_entry(entry, source))
			mirror_folder(walk, source, copy, levels - (levels > 0), depth + 1);
		else
			mirror_entry(walk, source, copy, levels);
		free(copy);
		free(source);
	}
	closedir(listing);
}

void
mirror_tree(const struct reach *reach, const char *from, const char *to, int levels)
{
	mirror_folder(&(struct walk){ reach, MIRROR_MAX_ENTRIES }, from, to, levels, 0);
}
