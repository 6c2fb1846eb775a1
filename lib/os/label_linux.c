/* The label is the name of an empty file in memory, which /proc shows among the descriptors. */
#include "lib/os/label.h"

#include <dirent.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/alloc.h"
#include "lib/os/process_tree.h"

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

		if (pid > 0 && is_ours(pid, &root) && process_tree_has_open(pid, wanted, NULL))
			found(pid, arg);
	}
	closedir(listing);
	free(wanted);
}
