/*
 * A function run on a thread of its own, for slow work whose result stays in memory. It must touch
 * nothing that the loop uses meanwhile. For work on outside input that may crash, see worker.h.
 */
#ifndef LIB_OS_THREAD_H
#define LIB_OS_THREAD_H

#include "lib/error.h"

struct event_base;
struct thread;

/* `done` runs on the loop once `work` has returned, and the thread has been freed by then. */
struct thread *thread_start(struct event_base *base, void (*work)(void *arg),
    void (*done)(void *arg), void *arg, struct error *err);

/* Blocks until the work has ended, and runs `done`. */
void thread_finish(struct thread *thread);

#endif
