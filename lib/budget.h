/*
 * One limit, for the whole process, on the memory of large replies under way: those that are still
 * arriving, and those that their readers have not yet taken. Past it, the next waits its turn.
 * Small ones do not count, and never wait.
 *
 * While one waits, a holder that has stalled is evicted, so that it cannot stop the rest. What is
 * written to many readers at once cannot wait; for that there is a ceiling, past which the readers
 * that stalled first are evicted at once.
 */
#ifndef LIB_BUDGET_H
#define LIB_BUDGET_H

#include <stdbool.h>
#include <sys/queue.h>

#include "lib/alloc.h"

#define BUDGET_BYTES MIB(32)
#define BUDGET_SMALL_BYTES KIB(64)

struct event_base;

/* Its owner embeds it, and releases it before freeing it. It either holds, or waits, or neither. */
struct budget_share {
	bool is_unsent;            /* it waits for a reader, not for a sender */
	void (*resume)(void *arg); /* from the loop, when its turn has come */
	void (*evict)(void *arg);  /* optional: drops what it holds; the share has been released */
	/* Optional, where bytes can move without a note of progress: how long ago they last did. */
	double (*idle_s)(void *arg);
	void *arg;

	/* For reading. */
	size_t bytes;
	bool waits;
	double moved_s;
	TAILQ_ENTRY(budget_share) link;
};

/* Sets another limit than BUDGET_BYTES, before any share is used. */
void budget_set_limit(size_t bytes);

/* Whether another large reply may begin now. */
bool budget_has_room(void);

/* Says how much it holds, room or not. Other shares may be evicted meanwhile. */
void budget_hold(struct budget_share *share, size_t bytes);

/* Its bytes have moved, so it has not stalled. */
void budget_note_progress(struct budget_share *share);

void budget_wait(struct budget_share *share, struct event_base *base);

/* Ends its holding or its waiting, if any. */
void budget_release(struct budget_share *share);

#endif
