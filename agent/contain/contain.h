/*
 * Containment: the level at which a command has none of the person's keys, no network but what the
 * gate allows, and cannot write what runs later. All of this is called on the loop.
 */
#ifndef AGENT_CONTAIN_CONTAIN_H
#define AGENT_CONTAIN_CONTAIN_H

#include "agent/contain/network/options.h"
#include "agent/contain/reach/options.h"
#include "agent/contain/write_watch.h"
#include "agent/sandbox/sandbox.h"

/* A workspace's; and one command or terminal there, with all that it starts. */
struct containment;
struct contained;

/* What it points to is borrowed for good. */
struct containment_options {
	const struct sandbox *sandbox;
	struct reach_options reach;
	struct network_options network;
};

/* It probes whether this system can contain. */
struct containment *containment_new(
    struct event_base *base, const struct containment_options *options) NEVER_NULL;

/* After the contained programs have ended, and before the loop is freed. Harmless on NULL. */
void containment_free(struct containment *containment);

/* Why nothing can be contained here, as a clause; or NULL. */
const char *containment_problem(const struct containment *containment);

/* The variables of the person's shell, which say where toolchains and caches are. */
void containment_set_environment(struct containment *containment, const json_t *variables);

/* Whether a contained command of that call (below) could read a resolved path. */
bool containment_may_read(
    const struct containment *containment, const json_t *call, const char *path);

/* Whether a resolved path is FACT_SCRATCH (protocol/facts.h). */
bool containment_is_scratch(const struct containment *containment, const char *path);

/* A client's tool is about to write a resolved path. If that is scratch, it stays so once made. */
void containment_keep_scratch(const struct containment *containment, const char *path);

/* Whether commands may not change a resolved path in the workspace, even where none can run. */
bool containment_guards(const struct containment *containment, const char *path);

/* For a program that is only sandboxed. NULL where nothing can be contained, or too many run. */
struct write_watch *containment_watch_writes(struct containment *containment);

/* `call` is the hub's message (protocol/link.h), and `command` what a card shows. */
struct contained *contained_new(
    struct containment *containment, const json_t *call, const char *command, struct error *err);

/* The owner lets go. What still runs stays contained and served. Harmless on NULL. */
void contained_release(struct contained *contained);

/* Sets in an object the variables that lead to the proxy and to its own caches. */
void contained_add_variables(const struct contained *contained, json_t *variables);

/* In the child, as sandbox_enter(); then in the parent, however the start went. */
int contained_enter(const struct contained *contained, struct error *err);
void contained_started(struct contained *contained);

/* For a terminal's next line, in whose name connections are asked for from now on. */
void contained_set_call(struct contained *contained, const json_t *call, const char *command);

/* Tells the owner when the first of its connections waits for the operator, and when none does. */
void contained_on_held(
    struct contained *contained, void (*changed)(void *arg, bool held), void *arg);

/* What was refused since it was last asked, as a sentence that the caller frees; or NULL. */
char *contained_take_note(struct contained *contained, bool failed);

/* The same for one that still runs. It forgets nothing. */
char *contained_peek_note(const struct contained *contained);

#endif
