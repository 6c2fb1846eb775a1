#include "agent/contain/linux/writes/broker.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/contain/linux/writes/caller.h"

struct broker *
broker_new(void)
{
	struct broker *broker = xmalloc(sizeof(*broker));

	*broker = (struct broker){ .lock = PTHREAD_MUTEX_INITIALIZER,
		.links = links_new(),
		.umask = (mode_t)thread_status(getpid(), "Umask", 8) };
	return broker;
}

void
broker_free(struct broker *broker)
{
	links_free(broker->links);
	free(broker);
}

void
broker_lock(const struct trap *trap)
{
	struct broker *broker = trap->state;

	pthread_mutex_lock(&broker->lock);
}

void
broker_unlock(const struct trap *trap)
{
	struct broker *broker = trap->state;

	trap_restore_ids();
	pthread_mutex_unlock(&broker->lock);
}

void
broker_answer(const struct trap *trap, int outcome)
{
	broker_unlock(trap);
	if (outcome == OUTCOME_HAND_BACK)
		trap_hand_back(trap);
	else if (outcome == 0 || outcome == OUTCOME_DONE)
		trap_finish(trap, 0);
	else
		trap_fail(trap, outcome);
}

int
broker_plan_creation(const struct trap *trap, int folder, mode_t mode, struct creation *out)
{
	const struct broker *broker = trap->state;
	long theirs = thread_status((pid_t)trap->call.pid, "Umask", 8);

	if (theirs == -1)
		return ESRCH;
	*out = (struct creation){ mode, 0 };
	/* In a folder with a default ACL, no umask counts. */
	if ((mode & (mode_t)theirs) == (mode & broker->umask) ||
	    getxattr(own_descriptor(folder).text, "system.posix_acl_default", NULL, 0) > 0)
		return 0;
	out->mode &= ~(mode_t)theirs;
	out->missing = out->mode & broker->umask & ACCESSPERMS;
	return 0;
}

void
creation_finish(const struct creation *creation, int fd)
{
	struct stat status;

	if (creation->missing != 0 && fstat(fd, &status) == 0)
		chmod(own_descriptor(fd).text, (status.st_mode & ALLPERMS) | creation->missing);
}
