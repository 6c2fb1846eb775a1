/* What the kernel knows about the thread that made a call. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_CALLER_H
#define AGENT_CONTAIN_LINUX_WRITES_CALLER_H

#include <sys/stat.h>

#include "agent/contain/linux/trap/trap.h"

struct proc_path {
	char text[64];
};

/* The link to one of its descriptors, or to its working directory for AT_FDCWD. */
struct proc_path caller_descriptor(const struct trap *trap, int fd);

/* The link to one of ours. A call that follows it acts on that very file, even on a link. */
struct proc_path own_descriptor(int fd);

/*
 * What is kept of the latest caller, as /proc is slow and the next call tends to be its too. The
 * functions that take it are called under the broker's lock.
 */
struct caller {
	pid_t thread;
	int descriptors;     /* its /proc/N/fd, which shows nothing once it has ended; or -1 */
	uint64_t seen_alive; /* in which call that last showed something */
	long umask;          /* or -1 */
	pid_t umask_setter;  /* who last called umask(), and when */
	double umask_set_s;
};

#define CALLER_INIT ((struct caller){ .descriptors = -1, .umask = -1 })

void caller_forget(struct caller *caller);

/* As readlink() and stat() on caller_descriptor(). They may fail where those would not. */
ssize_t caller_readlink(
    struct caller *caller, const struct trap *trap, int fd, char *out, size_t room);
int caller_stat(struct caller *caller, const struct trap *trap, int fd, struct stat *out);

/* Its umask, or -1; and a note that it is about to change that. */
long caller_umask(struct caller *caller, const struct trap *trap);
void caller_sets_umask(struct caller *caller, const struct trap *trap);

/* A number in a thread's status, such as "Umask" or "Tgid"; or -1. */
long thread_status(pid_t thread, const char *field, int base);

/* Whether two threads belong to one process. */
bool threads_are_siblings(pid_t one, pid_t other);

/* Whether it sees the mounts that we see. */
bool thread_shares_mounts(pid_t thread);

/* Whether a signal waits that it will handle as soon as its call returns. */
bool thread_is_signalled(pid_t thread);

/* Its controlling terminal, or 0. */
dev_t thread_terminal(pid_t thread);

#endif
