/* What the handlers of a workspace share. Each has the broker as its trap's `state`. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_BROKER_H
#define AGENT_CONTAIN_LINUX_WRITES_BROKER_H

#include <pthread.h>

#include "agent/contain/linux/writes/caller.h"
#include "agent/contain/linux/writes/links.h"

/* What a step may give, besides 0 and an errno value. */
enum {
	OUTCOME_DONE = -1,      /* nothing is left to do */
	OUTCOME_HAND_BACK = -2, /* Landlock bounds whatever the kernel then finds */
	OUTCOME_MUST_WAIT = -3,
	OUTCOME_TRY_AGAIN = -4,
};

/* The file that was just made, whose owner, mode and times tend to be set next. */
struct recent_file {
	struct target target;
	pid_t thread; /* 0 if there is none */
	double found_s;
	bool permitted; /* its metadata may be changed */
};

struct broker {
	pthread_mutex_t lock;
	struct links *links;
	mode_t umask; /* the agent's */
	struct caller caller;
	struct recent_file recent;
	int turns; /* the lock file that all workspaces share, or -1 */
	int held;  /* of that: 0, LOCK_SH or LOCK_EX */
};

struct broker *broker_new(void) NEVER_NULL;
void broker_free(struct broker *broker);

/*
 * One change at a time, from resolving its paths until it is made, so that what was judged is what
 * is changed. Copy the arguments first: a caller can make the reading of its memory wait.
 */
void broker_lock(const struct trap *trap);
void broker_unlock(const struct trap *trap);

/* Unlocks, and answers. */
void broker_answer(const struct trap *trap, int outcome);

/*
 * Commands of other workspaces write in the temporary folders too. Nothing may change there while
 * the guards judge what moves from there into a workspace. So call the first before opening `path`,
 * which is NULL if it is not known yet, and the second before a link or a rename. After
 * OUTCOME_TRY_AGAIN, which comes once, resolve the paths anew.
 */
int broker_plan_lookup(const struct trap *trap, const char *path);
int broker_plan_move(const struct trap *trap, const char *from, const char *to);

/* The first takes `target`, and leaves it clear. The second is for when names may change. */
void broker_remember_file(const struct trap *trap, struct target *target);
void broker_forget_file(struct broker *broker);

/* The recent file, if that is what the caller's `fd` stands for; or NULL. */
struct recent_file *broker_recall_file(const struct trap *trap, int fd);

/* On the loop, when a command has ended: it keeps none of its files open. */
void broker_rest(struct broker *broker);

/* How to make a file as under the caller's umask. A thread cannot always have one of its own. */
struct creation {
	mode_t mode;    /* to ask for */
	mode_t missing; /* what our umask will take from that */
};

int broker_plan_creation(const struct trap *trap, int folder, mode_t mode, struct creation *out);

/* Gives the new file what is missing. `fd` may have O_PATH. */
void creation_finish(const struct creation *creation, int fd);

#endif
