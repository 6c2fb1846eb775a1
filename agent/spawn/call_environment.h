/* The variables with which a call's program runs, at the level that the hub's message gives it. */
#ifndef AGENT_SPAWN_CALL_ENVIRONMENT_H
#define AGENT_SPAWN_CALL_ENVIRONMENT_H

#include "agent/job.h"
#include "agent/spawn/environment.h"

bool call_is_contained(const json_t *call);
bool call_is_unasked(const json_t *call);
enum command_level call_wider_level(const json_t *call);

/*
 * Whether they are known, for a program that starts in `cwd`. If not, do nothing more: once they
 * are, and if the job may still act, `again` gets it with the same `arguments`.
 */
bool call_environment_is_ready(struct agent *agent, struct job *job, const char *cwd,
    const json_t *arguments,
    void (*again)(struct agent *agent, struct job *job, const json_t *arguments));

/* New objects: all that a contained program has; how a wider one's differ from the agent's. */
json_t *call_contained_variables(
    struct agent *agent, const struct contained *contained, const char *cwd) NEVER_NULL;
json_t *call_wider_variables(const struct agent *agent) NEVER_NULL;

/* The first of those, from a client's variables in place of the person's shell's. */
json_t *call_contained_variables_from(struct agent *agent, const struct contained *contained,
    const char *cwd, const json_t *given) NEVER_NULL;

/* Takes what commands can write out of the search paths, among such differences. */
void call_narrow_variables(const struct agent *agent, json_t *variables);

/* After a contained command: what was refused to it, and what is amiss with its .envrc; or NULL. */
char *call_take_note(
    struct agent *agent, struct contained *contained, const char *cwd, bool failed);

#endif
