/* A job that waits on a terminal, with a timer. It frees itself if the job is abandoned. */
#ifndef AGENT_TERMINAL_WAITER_H
#define AGENT_TERMINAL_WAITER_H

#include "agent/job.h"
#include "agent/terminal/terminal.h"

/* Each gets what waiter_new() returned. */
struct waiter_kind {
	void (*notify)(void *waiter, enum terminal_event event);
	void (*expired)(void *waiter);
	void (*output)(void *waiter); /* optional; soon after there has been some */
	void (*clear)(void *waiter);  /* optional; frees what a larger struct holds */
};

/* It may be the first member of a larger struct. */
struct waiter {
	const struct waiter_kind *kind;
	struct terminal *terminal;
	struct job *job;
	struct terminal_watcher watcher;
	struct timer *deadline, *output_timer;
};

/* Allocates `size` zeroed bytes, which begin with the waiter. */
void *waiter_new(size_t size, const struct waiter_kind *kind, struct terminal *terminal,
    struct job *job, double timeout_s) NEVER_NULL;

/* Returns the job, for the caller to end or to hand to another waiter. */
struct job *waiter_free(struct waiter *waiter);

#endif
