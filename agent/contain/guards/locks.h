/*
 * The locks of git's that one command holds, and the checkouts that go on under them. Start from
 * `{ &rules }`.
 */
#ifndef AGENT_CONTAIN_GUARDS_LOCKS_H
#define AGENT_CONTAIN_GUARDS_LOCKS_H

#include "agent/contain/guards/checkout.h"
#include "agent/contain/guards/rules.h"

#define LOCKS_MAX 64

/* An index.lock or a config.lock; or a task that changes the tree without one (git_process.h). */
struct lock {
	char *path; /* for a task, the folder that keeps what it removes, and a slash */
	pid_t holder;
	struct checkout *checkout; /* NULL for a config's */
	pid_t task;                /* or 0 */
	bool spoilt;               /* a change was refused, so its checkout is taken back */
	enum refusal_kind refusal;
};

struct locks {
	struct rules *rules;
	struct lock items[LOCKS_MAX];
	size_t count;
	struct bystander { /* it was in no task, so it is not looked up for each file */
		pid_t thread;
		double at;
	} bystanders[8];
};

/* As rules_judge(), and it records what is part of a checkout. */
enum guard_verdict locks_check(struct locks *locks, struct hearing *hearing);

/* Once a refusal has been noted. If the change was part of a checkout, all of that fails. */
void locks_spoil(struct locks *locks, const struct change *change, enum refusal_kind kind);

/* Lets go of the tasks that have ended, or of all. Returns whether any is left. */
bool locks_finish_tasks(struct locks *locks, bool all);

/* The same for locks too. */
void locks_drop_abandoned(struct locks *locks, bool all);

#endif
