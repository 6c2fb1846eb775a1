/*
 * What only the operator does with a terminal: watch its bytes, type, and resize it. These actions
 * are not in the catalog, so they check their own arguments.
 */
#ifndef AGENT_TERMINAL_OPERATOR_H
#define AGENT_TERMINAL_OPERATOR_H

#include "agent/job.h"

/* {terminal_id, since, wait} → {data (base64), next, exited}; waits for a byte */
void operator_output(struct agent *agent, struct job *job, const json_t *arguments);

/* {terminal_id, data (base64)} */
void operator_type(struct agent *agent, struct job *job, const json_t *arguments);

/* {terminal_id, columns, rows} */
void operator_resize(struct agent *agent, struct job *job, const json_t *arguments);

#endif
