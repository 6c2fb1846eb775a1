/* A workspace's terminals by id. */
#ifndef AGENT_TERMINAL_TABLE_H
#define AGENT_TERMINAL_TABLE_H

#include "agent/job.h"
#include "agent/terminal/terminal.h"

#define TERMINALS_MAX 64

/* Oldest first. Those that were killed stay until they are gone, and are not listed or found. */
struct terminals {
	TAILQ_HEAD(, terminal) all;
	struct timer *sweep;
};

/* Make and free agent->terminals. Stopping ends every shell and all that it started. */
int terminals_start(struct agent *agent, struct error *err);
void terminals_stop(struct agent *agent);

/* When the table is full, the oldest terminal whose shell has exited makes room. */
struct terminal *terminals_add(
    struct agent *agent, const struct terminal_options *options, struct error *err);

/* Frees those that were killed and are gone, once the present callback has returned. */
void terminals_sweep_soon(struct terminals *terminals);

/* The one that the argument "terminal_id" names. The error lists those that there are. */
struct terminal *terminals_find(
    struct terminals *terminals, const json_t *arguments, struct error *err);

/* The same, but if there is none it fails the job. */
struct terminal *terminals_find_for(struct agent *agent, struct job *job, const json_t *arguments);

/* An argument that is an offset in a terminal's output; 0 if it is left out or negative. */
uint64_t terminals_offset(const json_t *arguments, const char *key);

#endif
