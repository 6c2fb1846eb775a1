/* A workspace's terminals, as the rest of the agent sees them. */
#ifndef AGENT_TERMINAL_TOOLS_H
#define AGENT_TERMINAL_TOOLS_H

#include "agent/job.h"

struct terminals *terminals_new(struct agent *agent);

/* Ends every shell and all that it started before it returns. */
void terminals_free(struct terminals *terminals);

/* The terminal_* tools. */
extern const struct handler terminal_handlers[];
void terminals_run_list(struct agent *agent, struct job *job, const json_t *arguments);
void terminals_run_kill(struct agent *agent, struct job *job, const json_t *arguments);

/*
 * What only the operator may do. These are not in the catalog, so they check their own arguments.
 *   terminal_output {terminal_id, since, wait} → {data (base64), next, exited}; waits for a byte
 *   terminal_type   {terminal_id, data (base64)}
 *   terminal_resize {terminal_id, columns, rows}
 *   terminal_list and terminal_kill, as the tools
 */
extern const struct handler terminal_operator_handlers[];

#endif
