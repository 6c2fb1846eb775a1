/*
 * The supervisor's threads. A few are kept for the next commands, which then start sooner. They
 * hold forks (trap/trap.h) whenever they work.
 */
#ifndef AGENT_CONTAIN_LINUX_THREADS_H
#define AGENT_CONTAIN_LINUX_THREADS_H

#include <stdbool.h>

#include "lib/alloc.h"

#define THREADS_MAX 1024

struct threads;

/* With `contains`, they drop the capabilities that contained commands lack. */
struct threads *threads_new(bool contains) NEVER_NULL;

/* Waits for all work to end. */
void threads_free(struct threads *threads);

/* From any thread. False if the limit is reached, or the system's. */
bool threads_run(struct threads *threads, void (*work)(void *arg), void *arg);

/* From now on, or no longer, a call that blocks in this thread fails with EINTR now and then. */
void threads_interrupt_me(bool wanted);

#endif
