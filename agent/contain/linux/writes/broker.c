#include "agent/contain/linux/writes/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/contain/linux/writes/locate.h"
#include "lib/clock.h"
#include "lib/os/path.h"

#define TURNS_FILE "writes.lock"
/* The agent that holds it may have been stopped. Only a move can be made in another way. */
#define TURN_WAIT_S 10.0
#define MOVE_WAIT_S 0.5
#define TURN_RETRY_US 100

/* So long, a file is taken to be where it was, though a program outside could move it. */
#define RECENT_S 0.01

struct broker *
broker_new(void)
{
	struct broker *broker = xmalloc(sizeof(*broker));

	*broker = (struct broker){ .lock = PTHREAD_MUTEX_INITIALIZER,
		.links = links_new(),
		.umask = (mode_t)thread_status(getpid(), "Umask", 8),
		.caller = CALLER_INIT,
		.recent.target = TARGET_INIT,
		.turns = -1 };
	return broker;
}

void
broker_free(struct broker *broker)
{
	broker_rest(broker);
	if (broker->turns != -1)
		close(broker->turns);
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
	if (broker->held != 0)
		flock(broker->turns, LOCK_UN);
	broker->held = 0;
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

static bool
take_turn(const struct trap *trap, int kind)
{
	struct broker *broker = trap->state;
	double deadline_s = clock_steady_s() + (kind == LOCK_EX ? MOVE_WAIT_S : TURN_WAIT_S);

	if (broker->turns == -1) {
		char *path = path_join(trap->confinement->reach->state_dir, TURNS_FILE);

		broker->turns = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
		free(path);
	}
	while (flock(broker->turns, kind | LOCK_NB) == -1) {
		if (errno != EWOULDBLOCK || clock_steady_s() > deadline_s)
			return false;
		usleep(TURN_RETRY_US);
	}
	broker->held = kind;
	return true;
}

int
broker_plan_lookup(const struct trap *trap, const char *path)
{
	const struct broker *broker = trap->state;

	if (broker->held != 0 ||
	    (path != NULL && reach_region(trap->confinement->reach, path) != REGION_SCRATCH))
		return 0;
	/* Where the lock does not work at all, nobody moves anything. */
	return take_turn(trap, LOCK_SH) || errno != EWOULDBLOCK ? 0 : EBUSY;
}

int
broker_plan_move(const struct trap *trap, const char *from, const char *to)
{
	const struct broker *broker = trap->state;
	const struct reach *reach = trap->confinement->reach;

	if (broker->held == LOCK_EX || reach_region(reach, from) != REGION_SCRATCH ||
	    reach_region(reach, to) != REGION_WORKSPACE)
		return 0;
	/* As between two disks: programs then copy. */
	return take_turn(trap, LOCK_EX) ? OUTCOME_TRY_AGAIN : EXDEV;
}

void
broker_remember_file(const struct trap *trap, struct target *target)
{
	struct broker *broker = trap->state;

	broker_forget_file(broker);
	broker->recent =
	    (struct recent_file){ *target, (pid_t)trap->call.pid, clock_steady_s(), false };
	*target = TARGET_INIT;
}

void
broker_forget_file(struct broker *broker)
{
	target_clear(&broker->recent.target);
	broker->recent.thread = 0;
}

struct recent_file *
broker_recall_file(const struct trap *trap, int fd)
{
	struct broker *broker = trap->state;
	struct target *target = &broker->recent.target;
	struct stat theirs;

	if (broker->recent.thread != (pid_t)trap->call.pid ||
	    clock_steady_s() - broker->recent.found_s > RECENT_S ||
	    (target->file == -1 && target_inspect(target->folder, target, LOOKUP_NOFOLLOW) != 0) ||
	    !target->exists || caller_stat(&broker->caller, trap, fd, &theirs) == -1 ||
	    !is_same_file(&theirs, &target->status) || theirs.st_nlink != 1)
		return NULL;
	target->status = theirs;
	return &broker->recent;
}

void
broker_rest(struct broker *broker)
{
	/* If it is at work, that is for another command, which will end too. */
	if (pthread_mutex_trylock(&broker->lock) != 0)
		return;
	broker_forget_file(broker);
	caller_forget(&broker->caller);
	pthread_mutex_unlock(&broker->lock);
}

int
broker_plan_creation(const struct trap *trap, int folder, mode_t mode, struct creation *out)
{
	struct broker *broker = trap->state;
	long theirs = caller_umask(&broker->caller, trap);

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
