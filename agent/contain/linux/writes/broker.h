/* What the handlers of a workspace share. Each has the broker as its trap's `state`. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_BROKER_H
#define AGENT_CONTAIN_LINUX_WRITES_BROKER_H

#include <pthread.h>

#include "agent/contain/linux/writes/links.h"

/* What a step may give, besides 0 and an errno value. */
enum {
	OUTCOME_DONE = -1,      /* nothing is left to do */
	OUTCOME_HAND_BACK = -2, /* Landlock bounds whatever the kernel then finds */
	OUTCOME_MUST_WAIT = -3,
	OUTCOME_TRY_AGAIN = -4,
};

struct broker {
	pthread_mutex_t lock;
	struct links *links;
	mode_t umask; /* the agent's */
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

/* How to make a file as under the caller's umask. A thread cannot always have one of its own. */
struct creation {
	mode_t mode;    /* to ask for */
	mode_t missing; /* what our umask will take from that */
};

int broker_plan_creation(const struct trap *trap, int folder, mode_t mode, struct creation *out);

/* Gives the new file what is missing. `fd` may have O_PATH. */
void creation_finish(const struct creation *creation, int fd);

#endif
