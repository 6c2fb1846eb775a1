/*
 * A function run in a disposable copy of this process: for work on outside input that may take
 * long or crash. It sees memory as it was at the start, and has no descriptors but 0 to 2.
 *
 * `done` never runs inside task_start() or after task_cancel(). The task dies when it is entered.
 */
#ifndef LIB_OS_WORKER_H
#define LIB_OS_WORKER_H

#include "lib/format/json.h"

struct event_base;
struct task;

struct task_options {
	/* Runs in the child, and need free nothing. It fails by returning NULL. */
	json_t *(*work)(const void *input, struct error *err);
	const void *input;
	unsigned timeout_s;
	/* Either `result_take` or `err` is NULL. Running out of time is ERR_TIMEOUT. */
	void (*done)(void *arg, json_t *result_take, const struct error *err);
	void *arg;
};

struct task *task_start(
    struct event_base *base, const struct task_options *options, struct error *err);
void task_cancel(struct task *task);

#endif
