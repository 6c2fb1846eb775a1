/*
 * What a process is to git, told from its arguments. A program can feign those, so they decide only
 * how a person's files are kept from accidents.
 */
#ifndef AGENT_CONTAIN_GUARDS_GIT_PROCESS_H
#define AGENT_CONTAIN_GUARDS_GIT_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

bool git_process_is_git(pid_t thread);

/* How a process changes the tree without holding the index's lock. Each is 0 if it does not. */
struct git_work {
	/* For `git apply`, and the `git clean` of `git stash -u`: the process with which it ends.
	 */
	pid_t task;
	pid_t master; /* for a worker of a parallel checkout: the one that holds the lock */
};

struct git_work git_process_work(pid_t thread);

/* 0 if it is gone. */
pid_t git_process_parent(pid_t thread);

#endif
