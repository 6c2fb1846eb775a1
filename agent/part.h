/* A part of the agent. Add one with a line in agent/main/main.c and, for its state, in struct
 * agent. */
#ifndef AGENT_PART_H
#define AGENT_PART_H

#include "agent/job.h"

struct agent_part {
	const struct handler *tools;            /* of the catalog, reached through the gate */
	const struct handler *operator_actions; /* relayed for the operator alone */

	/* All optional. `stop` also runs if `start` failed or never ran; no job is open by then. */
	int (*start)(struct agent *agent, struct error *err);
	void (*stop)(struct agent *agent);
	void (*describe)(struct agent *agent, json_t *status); /* adds what `status` shows */
};

/* These go through agent->parts. */
int parts_start(struct agent *agent, struct error *err);
void parts_stop(struct agent *agent);
json_t *parts_describe(struct agent *agent);
const struct handler *parts_find_tool(const struct agent *agent, const char *name);
const struct handler *parts_find_operator_action(const struct agent *agent, const char *name);

#endif
