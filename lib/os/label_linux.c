/* The label is the name of an empty file in memory, which /proc shows among the descriptors. */
#include "lib/os/label.h"

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/alloc.h"

int
label_add(const char *label)
{
	return memfd_create(label, MFD_CLOEXEC);
}

/* A container may use the same paths, and so the same labels. */
static bool
is_ours(pid_t pid, const struct stat *our_root)
{
	char *folder = xasprintf("/proc/%d", pid), *root = xasprintf("/proc/%d/root", pid);
	struct stat status;
	bool ours = stat(folder, &status) == 0 && status.st_uid == geteuid() &&
	    stat(root, &status) == 0 && status.st_dev == our_root->st_dev &&
	    status.st_ino == our_root->st_ino;

	free(folder);
	free(root);
	return ours;
}

static bool
has_open(pid_t pid, const char *wanted)
{
	char *path = xasprintf("/proc/%d/fd", pid), target[PATH_MAX];
	DIR *listing = opendir(path);
	bool found = false;

	free(path);
	if (listing == NULL)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(listing)) != NULL;) {
		ssize_t length = readlinkat(dirfd(listing), entry->d_name, target, sizeof(target));

		found = length == (ssize_t)strlen(wanted) &&
		    memcmp(target, wanted, (size_t)length) == 0;
	}
	closedir(listing);
	return found;
}

void
label_find(const char *label, void (*found)(pid_t pid, void *arg), void *arg)
{
	struct stat root;
	DIR *listing = stat("/", &root) == 0 ? opendir("/proc") : NULL;

	if (listing == NULL)
		return;
	char *wanted = xasprintf("/memfd:%s (deleted)", label);

	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && is_ours(pid, &root) && has_open(pid, wanted))
			found(pid, arg);
	}
	closedir(listing);
	free(wanted);
}
