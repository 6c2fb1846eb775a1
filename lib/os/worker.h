/*
 * A function run in a disposable copy of this process: for work on outside input that may take
 * long or crash. It sees memory as it was at the start, and has no descriptors but 0 to 2.
 *
 * `done` never runs inside worker_start() or after worker_cancel(). The worker dies when it is
 * entered.
 */
#ifndef LIB_OS_WORKER_H
#define LIB_OS_WORKER_H

#include "lib/format/json.h"

struct event_base;
struct worker;

struct worker_options {
	/* Runs in the child, and need free nothing. It fails by returning NULL. */
	json_t *(*work)(const void *input, struct error *err);
	const void *input;
	unsigned timeout_s;
	/* Either `result_take` or `err` is NULL. Running out of time is ERR_TIMEOUT. */
	void (*done)(void *arg, json_t *result_take, const struct error *err);
	void *arg;
};

struct worker *worker_start(
    struct event_base *base, const struct worker_options *options, struct error *err);
void worker_cancel(struct worker *worker);

#endif
