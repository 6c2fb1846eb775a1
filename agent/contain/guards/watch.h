/* The folders that one command has left to be audited. Start from `{ reach, refusals }`. */
#ifndef AGENT_CONTAIN_GUARDS_WATCH_H
#define AGENT_CONTAIN_GUARDS_WATCH_H

#include <stdatomic.h>
#include <sys/types.h>

#include "agent/contain/guards/audit.h"

/* With more, the oldest is audited early, and is guarded as any other from then on. */
#define WATCH_MAX 128

/* So long a new repository can be disposable. A line in a terminal may run for days. */
#define DISPOSABLE_S 60

struct watched {
	char *path;
	unsigned subjects;
	pid_t maker;        /* of a new repository, or 0 */
	bool is_disposable; /* a new one among packages, or in an ignored folder */
	double made_at;
};

struct watch {
	const struct reach *reach;
	struct refusals *refusals;
	struct watched *folders; /* the oldest first */
	size_t count;
	size_t pending; /* how many of the newest are for a change that may not be made yet */
	atomic_bool is_awaited; /* a command or a line runs, at whose end all is settled */
};

/* The folder is the first `length` bytes of `path`. Either result is good until the next addition.
 */
struct watched *watch_add(struct watch *watch, const char *path, size_t length, unsigned subjects);
struct watched *watch_find(
    const struct watch *watch, const char *path, size_t length, unsigned subjects);

/* Whether the path lies in a checkout that the command made, below the workspace's top. */
bool watch_is_in_new_checkout(const struct watch *watch, const char *path, bool disposable);

/*
 * Disarms, and no longer watches, those that git should not obey by now. While the command is
 * awaited, it passes over the disposable ones, and a rebase that is under way.
 */
void watch_review(struct watch *watch);

/* Audits them all. Unless `for_good`, it keeps the pending, and repositories whose makers run. */
void watch_settle(struct watch *watch, bool for_good);

#endif
