#include "agent/unsaved.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/path.h"

struct unsaved_file {
	char *missing_path; /* if it is not on disk; otherwise the two below tell it */
	dev_t device;
	ino_t inode;
};

struct unsaved {
	struct unsaved_file *files;
	size_t count;
};

static void
add_file(struct unsaved *unsaved, const char *link)
{
	struct unsaved_file file = { 0 };
	struct stat status;

	if (stat(link, &status) == 0)
		file = (struct unsaved_file){ .device = status.st_dev, .inode = status.st_ino };
	else if ((file.missing_path = path_resolve(link)) == NULL)
		return;
	unsaved->files = xreallocarray(unsaved->files, unsaved->count + 1, sizeof(file));
	unsaved->files[unsaved->count++] = file;
}

/* The number alone would not do: after a crash, another process may have it. */
static bool
is_held(int folder, const char *name)
{
	int digits = (int)strcspn(name, ".");
	char *descriptor = xasprintf("/proc/%.*s/fd/%s", digits, name, name + digits + 1);
	struct stat ours, theirs;
	bool is_same = fstat(folder, &ours) == 0 && stat(descriptor, &theirs) == 0 &&
	    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;

	free(descriptor);
	return is_same;
}

/* What a window that crashed has left is removed. */
static void
add_window(struct unsaved *unsaved, const char *parent, const char *name)
{
	char *path = path_join(parent, name);
	DIR *folder = opendir(path);

	if (folder != NULL) {
		bool is_open = is_held(dirfd(folder), name);

		for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
			if (entry->d_name[0] == '.')
				continue;
			char *link = path_join(path, entry->d_name);

			if (is_open)
				add_file(unsaved, link);
			else
				unlinkat(dirfd(folder), entry->d_name, 0);
			free(link);
		}
		if (!is_open)
			rmdir(path);
		closedir(folder);
	}
	free(path);
}

struct unsaved *
unsaved_load(const char *state_dir)
{
	struct unsaved *unsaved = xcalloc(1, sizeof(*unsaved));
	char *path = path_join(state_dir, "unsaved");
	DIR *windows = opendir(path);

	if (windows != NULL) {
		for (const struct dirent *entry; (entry = readdir(windows)) != NULL;)
			if (entry->d_name[0] != '.' && strchr(entry->d_name, '.') != NULL)
				add_window(unsaved, path, entry->d_name);
		closedir(windows);
	}
	free(path);
	return unsaved;
}

void
unsaved_free(struct unsaved *unsaved)
{
	if (unsaved == NULL)
		return;
	for (size_t i = 0; i < unsaved->count; i++)
		free(unsaved->files[i].missing_path);
	free(unsaved->files);
	free(unsaved);
}

bool
unsaved_has(const struct unsaved *unsaved, const char *real_path)
{
	struct stat status;
	bool exists = unsaved->count > 0 && lstat(real_path, &status) == 0;

	for (size_t i = 0; i < unsaved->count; i++) {
		const struct unsaved_file *file = &unsaved->files[i];

		if (file->missing_path != NULL
			? strcmp(file->missing_path, real_path) == 0
			: exists && file->device == status.st_dev && file->inode == status.st_ino)
			return true;
	}
	return false;
}

int
unsaved_check(const char *state_dir, const char *real_path, struct error *err)
{
	struct unsaved *unsaved = unsaved_load(state_dir);
	bool is_unsaved = unsaved_has(unsaved, real_path);

	unsaved_free(unsaved);
	if (!is_unsaved)
		return 0;
	return error_set(err, ERR_CONFLICT,
	    "%s has unsaved changes in the user's editor, so it was not changed; ask the user to save or revert it, then read it again",
	    real_path);
}
