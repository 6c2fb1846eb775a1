/* What the kernel knows about the thread that made a call. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_CALLER_H
#define AGENT_CONTAIN_LINUX_WRITES_CALLER_H

#include <sys/types.h>

#include "agent/contain/linux/trap/trap.h"

struct proc_path {
	char text[64];
};

/* The link to one of its descriptors, or to its working directory for AT_FDCWD. */
struct proc_path caller_descriptor(const struct trap *trap, int fd);

/* The link to one of ours. A call that follows it acts on that very file, even on a link. */
struct proc_path own_descriptor(int fd);

/* A number in a thread's status, such as "Umask" or "Tgid"; or -1. */
long thread_status(pid_t thread, const char *field, int base);

/* Whether two threads belong to one process. */
bool threads_are_siblings(pid_t one, pid_t other);

/* Its controlling terminal, or 0. */
dev_t thread_terminal(pid_t thread);

#endif
