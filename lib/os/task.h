/*
 * Slow work on a thread beside the loop. A queue runs its tasks one at a time and in order, and has
 * a thread only meanwhile.
 */
#ifndef LIB_OS_TASK_H
#define LIB_OS_TASK_H

struct event_base;
struct task_queue;

struct task_queue *task_queue_new(struct event_base *base);

/* First waits for every task, and runs its `done`. Harmless on NULL. */
void task_queue_free(struct task_queue *queue);

/* `work` runs on the thread. Then `done` runs on the loop: always, and never inside this call. */
void task_add(
    struct task_queue *queue, void (*work)(void *arg), void (*done)(void *arg), void *arg);

#endif
