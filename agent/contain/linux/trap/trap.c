#include "agent/contain/linux/trap/trap.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <time.h>

/* A page has at least this size, so a read that stays within one succeeds or fails as a whole. */
#define SMALLEST_PAGE 4096
#define USUAL_PATH_BYTES 256

#define FORK_WAITS_S 1

static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local bool has_fork_lock; /* for writing */

static int
transfer(const struct trap *trap, uint64_t address, void *bytes, size_t length, bool writes)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
	struct iovec ours = { bytes, length }, theirs = { (void *)(uintptr_t)address, length };
	ssize_t done = (writes ? process_vm_writev : process_vm_readv)(
	    (pid_t)trap->call.pid, &ours, 1, &theirs, 1, 0);

	if (done == (ssize_t)length)
		return 0;
	return done == -1 && errno == EPERM ? EACCES : EFAULT;
}

int
trap_read(const struct trap *trap, uint64_t address, void *out, size_t length)
{
	return transfer(trap, address, out, length, false);
}

int
trap_write(const struct trap *trap, uint64_t address, const void *bytes, size_t length)
{
	return trap_is_pending(trap) ? transfer(trap, address, (void *)bytes, length, true) : ESRCH;
}

int
trap_read_string(const struct trap *trap, uint64_t address, char *out, size_t room)
{
	for (size_t done = 0, length; done < room; done += length) {
		length = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
		if (done == 0 && length > USUAL_PATH_BYTES)
			length = USUAL_PATH_BYTES;
		if (length > room - done)
			length = room - done;

		int error = trap_read(trap, address + done, out + done, length);
		if (error != 0 || memchr(out + done, '\0', length) != NULL)
			return error;
	}
	return ENAMETOOLONG;
}

/*
 * A signal for the supervisor must not pass for the caller's end, or lose an answer. Trying again
 * is not enough: if giving a descriptor is interrupted, the caller's call returns 0.
 */
static int
request(const struct trap *trap, unsigned long what, const void *argument)
{
	sigset_t all, before;
	int result;

	if (trap->is_deferred) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
	}
	while ((result = ioctl(trap->listener, what, argument)) == -1 && errno == EINTR)
		continue;
	if (trap->is_deferred)
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	return result;
}

bool
trap_is_pending(const struct trap *trap)
{
	return request(trap, SECCOMP_IOCTL_NOTIF_ID_VALID, &trap->call.id) == 0;
}

static void
respond(const struct trap *trap, struct seccomp_notif_resp response)
{
	response.id = trap->call.id;
	request(trap, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void
trap_fail(const struct trap *trap, int error)
{
	respond(trap, (struct seccomp_notif_resp){ .error = -error });
}

void
trap_finish(const struct trap *trap, long result)
{
	if (result == -1)
		trap_fail(trap, errno);
	else
		respond(trap, (struct seccomp_notif_resp){ .val = result });
}

void
trap_hand_back(const struct trap *trap)
{
	respond(trap, (struct seccomp_notif_resp){ .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

static int
add_descriptor(const struct trap *trap, int fd, unsigned flags, int number, bool close_on_exec)
{
	return request(trap, SECCOMP_IOCTL_NOTIF_ADDFD,
	    &(struct seccomp_notif_addfd){ .id = trap->call.id,
		.flags = flags,
		.srcfd = (__u32)fd,
		.newfd = (__u32)number,
		.newfd_flags = close_on_exec ? O_CLOEXEC : 0 });
}

int
trap_give_descriptor(const struct trap *trap, int fd, bool close_on_exec)
{
	int number = add_descriptor(trap, fd, SECCOMP_ADDFD_FLAG_SEND, 0, close_on_exec);

	if (number == -1)
		trap_fail(trap, errno);
	return number;
}

int
trap_add_descriptor(const struct trap *trap, int fd, bool close_on_exec)
{
	return add_descriptor(trap, fd, 0, 0, close_on_exec);
}

int
trap_replace_descriptor(const struct trap *trap, int fd, int number, bool close_on_exec)
{
	return add_descriptor(trap, fd, SECCOMP_ADDFD_FLAG_SETFD, number, close_on_exec) == -1
	    ? errno
	    : 0;
}

bool
trap_defer(const struct trap *trap, void (*handle)(const struct trap *, void *), void *arg)
{
	return trap->defer(trap, handle, arg);
}

void
trap_hold_forks(void)
{
	int cause = errno;

	pthread_rwlock_rdlock(&fork_lock);
	errno = cause;
}

void
trap_allow_forks(void)
{
	int cause = errno;

	pthread_rwlock_unlock(&fork_lock);
	errno = cause;
}

/* A handler can hang, as on a network's disk. That must not stop the loop and all the others. */
static void
before_fork(void)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += FORK_WAITS_S;
	has_fork_lock = pthread_rwlock_clockwrlock(&fork_lock, CLOCK_MONOTONIC, &until) == 0;
}

static void
in_parent(void)
{
	if (has_fork_lock)
		trap_allow_forks();
}

static void
in_child(void)
{
	fork_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

void
trap_watch_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
