/*
 * What the gate has said about one command's connections. All that go to one host share a question,
 * and its answer. Everything here runs on the loop.
 */
#ifndef AGENT_CONTAIN_NETWORK_VERDICTS_H
#define AGENT_CONTAIN_NETWORK_VERDICTS_H

#include <sys/queue.h>

#include "agent/contain/network/gate.h"
#include "agent/sandbox/refusals.h"

struct verdicts;

/* Part of whatever waits. Its callbacks may run inside verdicts_await(). */
struct verdict_wait {
	void (*held)(void *arg);                      /* optional */
	void (*done)(void *arg, const char *refusal); /* NULL: it may connect */
	void *arg;

	LIST_ENTRY(verdict_wait) link;
	bool waits;
};

struct verdicts *verdicts_new(
    const struct connection_gate *gate, void *gate_arg, struct refusals *refusals) NEVER_NULL;

/* The command has ended: its questions are withdrawn, and only what was allowed still is. */
void verdicts_close(struct verdicts *verdicts);
void verdicts_free(struct verdicts *verdicts);

/* For another command, to which no earlier answer applies. */
void verdicts_set_origin(struct verdicts *verdicts, const json_t *origin, const char *command);
void verdicts_on_held(struct verdicts *verdicts, void (*changed)(void *arg, bool held), void *arg);

/* Adds a refusal for each question that is still open. */
void verdicts_note_unanswered(struct verdicts *verdicts);

/* Adds one for a connection that failed for another cause. */
void verdicts_note_failure(struct verdicts *verdicts, const char *host, const char *cause);

void verdicts_await(struct verdicts *verdicts, const char *host, struct verdict_wait *wait);

/* Harmless if it does not wait. The question stays open, since programs try again. */
void verdict_wait_cancel(struct verdict_wait *wait);

#endif
