#include "agent/root.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/loop.h"
#include "lib/os/folder.h"

/* A folder above it may move too, which no single watch on the file system reports. */
#define POLL_S 1

struct root_watch {
	int folder; /* held open, or a new folder could get the inode number of a deleted one */
	struct stat info;
	bool is_gone;
	struct timer *poll;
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

static void
on_poll(void *arg)
{
	struct agent *agent = arg;
	struct error ignored;

	root_check(agent, &ignored);
	timer_start(agent->root_watch->poll, POLL_S);
}

int
root_watch_start(struct agent *agent, void (*changed)(struct agent *agent), struct error *err)
{
	struct root_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct root_watch){
		.poll = timer_new(agent->base, on_poll, agent),
		.changed = changed,
	};
	agent->root_watch = watch;
	watch->folder = folder_open_nofollow(agent->root, strlen(agent->root), false);
	if (watch->folder == -1 || fstat(watch->folder, &watch->info) == -1)
		return error_set(
		    err, ERR_FAILED, "cannot serve %s: %s", agent->root, strerror(errno));
	timer_start(watch->poll, POLL_S);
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
	timer_free(watch->poll);
	free(watch);
	agent->root_watch = NULL;
}
