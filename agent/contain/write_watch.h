/*
 * Sees the writes that a sandboxed program attempts, to name one that the sandbox stopped whatever
 * the program prints. It decides nothing. It borrows containment's supervisor, but the program is
 * not contained. What is not marked otherwise is called on the loop.
 */
#ifndef AGENT_CONTAIN_WRITE_WATCH_H
#define AGENT_CONTAIN_WRITE_WATCH_H

#include "agent/sandbox/sandbox.h"

struct supervisor;
struct write_watch;

/* For one program, with all that it starts; or NULL. The next five are harmless on NULL. */
struct write_watch *write_watch_new(struct supervisor *supervisor, const struct sandbox *sandbox);

/* The owner lets go. What still runs stays served. */
void write_watch_release(struct write_watch *watch);

/* In the parent, however the start went. */
void write_watch_started(struct write_watch *watch);

/* Whether the program did come under it. */
bool write_watch_is_on(const struct write_watch *watch);

/* On the last write stopped since it was last asked, a sentence that the caller frees; or NULL. */
char *write_watch_take_note(struct write_watch *watch, bool failed);

/* The same for one that still runs. It forgets nothing. */
char *write_watch_peek_note(struct write_watch *watch);

/* In the child, after sandbox_enter(). If it cannot watch, the program runs without. */
int write_watch_enter(const struct write_watch *watch, struct error *err);

/* From the supervisor's thread. See sandbox_write_note(). */
void write_watch_see(struct write_watch *watch, const char *path, bool changes_folder);

#endif
