/*
 * A system call that the filter has stopped, on a thread of the supervisor.
 *
 * The caller's other threads can change its memory and descriptors at any time. So copy each
 * argument once, and act on the copy. Hand a call back only if Landlock bounds all that it could
 * do.
 */
#ifndef AGENT_CONTAIN_LINUX_TRAP_TRAP_H
#define AGENT_CONTAIN_LINUX_TRAP_TRAP_H

#include <seccomp.h>
#include <stdatomic.h>

#include "agent/contain/backend.h"

struct trap {
	struct seccomp_notif call; /* `pid` is the thread's id; `data` has `nr` and `args` */
	int listener;
	const struct confinement *confinement; /* NULL if the caller is only watched */
	void *state;                           /* what its family's `open` gave */

	/* The supervisor's. */
	atomic_bool *ids_vary;
	bool is_deferred;
	bool (*defer)(
	    const struct trap *trap, void (*handle)(const struct trap *, void *), void *arg);
	struct supervision *supervision;
};

/* It holds if `(args[argument] & mask) == value`; with `differs`, if that is not so. */
struct trap_condition {
	unsigned argument;
	uint64_t mask,
	    value;    /* the kernel reads only the low half of an int, so mask the rest away */
	bool differs; /* only with a mask of all 64 bits */
};

/* Tables end with { 0 }. Rules that overlap must agree on whether they refuse. */
struct trap_rule {
	int number; /* SCMP_SYS(name), which is negative if this architecture lacks the call */
	void (*handle)(const struct trap *trap); /* answers exactly once; NULL: see `error` */
	int error;                               /* the filter answers with this, which may be 0 */
	struct trap_condition when[2];
};

/* The rules for a call whose `argument` holds the flags of open(). */
/* clang-format off */
#define TRAP_WITH_FLAG(call, handle, argument, flag) \
	{ SCMP_SYS(call), handle, .when = { { argument, flag, flag } } }
#define TRAP_OPENS_TO_WRITE(call, handle, argument) \
	TRAP_WITH_FLAG(call, handle, argument, O_WRONLY), \
	TRAP_WITH_FLAG(call, handle, argument, O_RDWR), \
	TRAP_WITH_FLAG(call, handle, argument, O_CREAT), \
	TRAP_WITH_FLAG(call, handle, argument, O_TRUNC)
#define TRAP_CHANGES_TO_ENTRIES(handle) \
	{ SCMP_SYS(mkdir), handle }, \
	{ SCMP_SYS(mkdirat), handle }, \
	{ SCMP_SYS(mknod), handle }, \
	{ SCMP_SYS(mknodat), handle }, \
	{ SCMP_SYS(symlink), handle }, \
	{ SCMP_SYS(symlinkat), handle }, \
	{ SCMP_SYS(link), handle }, \
	{ SCMP_SYS(linkat), handle }, \
	{ SCMP_SYS(rename), handle }, \
	{ SCMP_SYS(renameat), handle }, \
	{ SCMP_SYS(renameat2), handle }, \
	{ SCMP_SYS(unlink), handle }, \
	{ SCMP_SYS(unlinkat), handle }, \
	{ SCMP_SYS(rmdir), handle }
/* clang-format on */

/* The calls of one subject. Its functions are optional, and run on the loop. */
struct trap_family {
	const struct trap_rule *rules;
	/* For the workspace. If it sets an error, with a clause, nothing is contained. */
	int (*start)(struct network *network, void **shared, struct error *err);
	void (*stop)(void *shared);
	/* For one command. No handler is running at `close`. */
	void *(*open)(void *shared, const struct confinement *confinement);
	void (*close)(void *state);
};

/* These copy from or to the caller's memory, and return 0 or an errno value. */
int trap_read(const struct trap *trap, uint64_t address, void *out, size_t length);
int trap_read_string(const struct trap *trap, uint64_t address, char *out, size_t room);
int trap_write(const struct trap *trap, uint64_t address, const void *bytes, size_t length);

/*
 * Whether the caller still waits. Until then its id is not reused, so ask after reading its memory
 * or its entries in /proc, and before acting on them.
 */
bool trap_is_pending(const struct trap *trap);

/* The answers. trap_finish() takes what a system call gave: a value, or -1 and errno. */
void trap_finish(const struct trap *trap, long result);
void trap_fail(const struct trap *trap, int error);
void trap_hand_back(const struct trap *trap);

/* Answers with a copy of `fd`, which stays open. Returns its number there, or -1. */
int trap_give_descriptor(const struct trap *trap, int fd, bool close_on_exec);

/* No answer: gives the caller a copy of `fd`. Returns its number there, or -1 with errno set. */
int trap_add_descriptor(const struct trap *trap, int fd, bool close_on_exec);

/* No answer: puts a copy of `fd` at a number of the caller's. Returns 0 or an errno value. */
int trap_replace_descriptor(const struct trap *trap, int fd, int number, bool close_on_exec);

/*
 * A command has one thread, so a handler that may wait for long goes on in another, with a copy of
 * the trap. If this returns false, too many wait already and the trap is still to be answered.
 * There, a call that blocks is interrupted now and then (EINTR), to ask trap_is_pending().
 */
bool trap_defer(const struct trap *trap, void (*handle)(const struct trap *, void *), void *arg);

/*
 * Under root, a command may become another user. Between these two the thread has the caller's ids,
 * and cannot read its memory. The first returns 0 or an errno value; the second is always harmless.
 */
int trap_adopt_ids(const struct trap *trap);
void trap_restore_ids(void);

/*
 * A fork of the agent waits for running handlers, at most a second, since the child would hold
 * their files: one that is open for writing cannot be executed. So put a call that may wait for
 * long between these two, which keep errno.
 */
void trap_allow_forks(void);
void trap_hold_forks(void);

/* Call it once, before the first handler. */
void trap_watch_forks(void);

#endif
