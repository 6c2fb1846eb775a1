/* What enforces containment on one operating system. Its code is in a folder named for that. */
#ifndef AGENT_CONTAIN_BACKEND_H
#define AGENT_CONTAIN_BACKEND_H

#include "agent/contain/guards/guards.h"
#include "agent/contain/network/network.h"
#include "agent/contain/reach/reach.h"
#include "agent/sandbox/refusals.h"

/* A workspace's; and its watch over one command. */
struct supervisor;
struct supervision;
struct write_watch;

/* What one command is held to. */
struct confinement {
	struct reach *reach;
	struct guards *guards;
	struct network_client *network;
	struct refusals *refusals;
	struct scratch *scratch; /* the workspace's */
};

/* The error is a clause that says what the system lacks. */
struct supervisor *supervisor_new(
    struct event_base *base, struct network *network, struct error *err);

/* Ends each supervision, whose `ended` runs. What they watched can do nothing supervised again. */
void supervisor_free(struct supervisor *supervisor);

/*
 * `ended` runs on the loop once no process is left, or none was started, and the supervision is
 * freed after it. `confinement` is borrowed that long.
 */
struct supervision *supervision_new(struct supervisor *supervisor,
    const struct confinement *confinement, void (*ended)(void *arg), void *arg, struct error *err);

/* Confines the calling child for good. Returns -1 with errno set. */
int supervision_enter(const struct supervision *supervision);

/* As those two, but it confines nothing: it tells `watch`, which `ended` gets, of each write. */
struct supervision *supervision_new_watching(
    struct supervisor *supervisor, struct write_watch *watch, void (*ended)(void *arg));

/* In a sandboxed child. It fails only if that can neither be watched nor go on without. */
int supervision_enter_watching(const struct supervision *supervision);

bool supervision_was_entered(const struct supervision *supervision);

/* What the system lacks if entering or a supervised call fails with this errno value: a clause. */
const char *supervision_explain_failure(int error);

/* In the parent, once: no further child will enter. `ended` does not run before this. */
void supervision_close_entry(struct supervision *supervision);

/*
 * Without a supervisor: lets the calling child read and run only the files that finished marks
 * open. It cannot move a file to another folder either. Returns -1 with errno set.
 */
int reading_restrict(const struct marks *marks);

#endif
