/*
 * A step is one call that may change files: a file tool's write, or the wait for a command. It has
 * a snapshot from its start, and when it closes, what differs is added to its record.
 */
#ifndef AGENT_UNDO_STEP_H
#define AGENT_UNDO_STEP_H

#include "agent/undo/request.h"

/* Requests. Opening gives the step's id. */
json_t *step_open(struct work *work, struct error *err);
json_t *step_close(struct work *work, struct error *err);
json_t *step_discard(struct work *work, struct error *err);

/* Closes the steps that a record still has. */
int step_close_all(struct work *work, struct record *record, struct error *err);

/* Tells the commands under way that these changes are not theirs, or may not be. */
void step_tell_others(struct work *work, const struct snapshot *changed);

/* Whether the record of a row (store.h) is under way, and not cut short by an agent's end. */
bool step_is_live(const struct work *work, const json_t *row);

/* A new string that changes whenever the file does. */
char *step_stamp(const struct agent *agent, const char *path) NEVER_NULL;

#endif
