#include "protocol/token_commands.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/process_tree.h"
#include "lib/text.h"
#include "protocol/link.h"

/* It holds an empty file for each keeper, named PID-START since pids are given out again. */
#define FOLDER "%s/run/token-commands"

/* The next keeper that still lives, or 0. The files of the others are removed. */
static pid_t
next_keeper(DIR *listing)
{
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		char *rest;
		pid_t keeper = (pid_t)strtol(entry->d_name, &rest, 10);
		struct process_status status;

		if (keeper <= 0 || *rest != '-')
			continue;
		errno = 0;
		bool is_there = process_tree_status(keeper, &status);
		if (is_there ? status.started == strtoull(rest + 1, NULL, 10) : errno == EMFILE)
			return keeper;
		unlinkat(dirfd(listing), entry->d_name, 0);
	}
	return 0;
}

static int
add_keeper(const char *folder, pid_t keeper, struct error *err)
{
	struct process_status status;
	DIR *listing = opendir(folder);
	int fd = -1;

	while (listing != NULL && next_keeper(listing) != 0)
		continue;
	if (listing != NULL && process_tree_status(keeper, &status)) {
		char *name = xasprintf("%d-%llu", keeper, status.started);

		fd = openat(dirfd(listing), name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		free(name);
	}
	if (fd == -1)
		error_set(err, ERR_BUSY,
		    "nothing ran, since a token's command must be listed in %s: %s", folder,
		    strerror(errno));
	else
		close(fd);
	if (listing != NULL)
		closedir(listing);
	return fd == -1 ? -1 : 0;
}

int
token_commands_add(const char *state_dir, const char *caller, pid_t keeper, struct error *err)
{
	if (text_equal(caller, CALLER_LOCAL) || text_equal(caller, CALLER_OPERATOR))
		return 0;
	char *folder = xasprintf(FOLDER, state_dir);
	int status =
	    file_make_folders(folder, 0700, err) == 0 ? add_keeper(folder, keeper, err) : -1;

	free(folder);
	return status;
}

bool
token_commands_hold(const char *state_dir, ino_t socket)
{
	char *folder = xasprintf(FOLDER, state_dir);
	DIR *listing = opendir(folder);
	bool held = listing == NULL && errno != ENOENT;

	free(folder);
	if (listing == NULL)
		return held;
	for (pid_t keeper; !held && (keeper = next_keeper(listing)) != 0;) {
		struct pid_list tree = process_tree_descendants(keeper);

		for (size_t i = 0; i < tree.count && !held; i++)
			held = process_tree_has_socket(tree.pids[i], socket);
		free(tree.pids);
	}
	closedir(listing);
	return held;
}
