#include "agent/root.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/folder.h"

struct root_watch {
	int folder; /* held open, or a new folder could get the inode number of a deleted one */
	struct stat info;
	bool is_gone;
	void (*changed)(struct agent *agent);
};

int
root_check(struct agent *agent, struct error *err)
{
	struct root_watch *watch = agent->root_watch;
	struct stat now;
	bool exists = lstat(agent->root, &now) == 0;
	bool is_gone =
	    !exists || now.st_dev != watch->info.st_dev || now.st_ino != watch->info.st_ino;

	if (is_gone != watch->is_gone) {
		watch->is_gone = is_gone;
		watch->changed(agent);
	}
	if (!is_gone)
		return 0;
	return error_set(err, ERR_UNREACHABLE,
	    "the folder is gone: %s was %s, so nothing runs in this workspace; put it back, or end its agent (`signalbox stop`) and serve %s",
	    agent->root, exists ? "replaced" : "renamed or deleted",
	    exists ? "the new folder" : "it at its new place");
}

int
root_watch_start(struct agent *agent, void (*changed)(struct agent *agent), struct error *err)
{
	struct root_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct root_watch){ .changed = changed };
	agent->root_watch = watch;
	watch->folder = folder_open_nofollow(agent->root, strlen(agent->root), false);
	if (watch->folder == -1 || fstat(watch->folder, &watch->info) == -1)
		return error_set(
		    err, ERR_FAILED, "cannot serve %s: %s", agent->root, strerror(errno));
	return 0;
}

void
root_watch_stop(struct agent *agent)
{
	struct root_watch *watch = agent->root_watch;

	if (watch == NULL)
		return;
	if (watch->folder != -1)
		close(watch->folder);
	free(watch);
	agent->root_watch = NULL;
}
