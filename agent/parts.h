/* The parts of an agent. One is added with a line in parts.c and, for its state, in struct agent.
 */
#ifndef AGENT_PARTS_H
#define AGENT_PARTS_H

#include "agent/job.h"

struct agent_part {
	const struct handler *tools;            /* of the catalog, reached through the gate */
	const struct handler *operator_actions; /* relayed for the operator alone */
	/* All optional. `stop` also runs if `start` failed or never ran; open jobs have been
	 * abandoned. */
	int (*start)(struct agent *agent, struct error *err);
	void (*stop)(struct agent *agent);
	void (*describe)(struct agent *agent, json_t *status); /* adds what `status` shows */
};

int parts_start(struct agent *agent, struct error *err);
void parts_stop(struct agent *agent);
json_t *parts_describe(struct agent *agent);

const struct handler *parts_find_tool(const char *name);
const struct handler *parts_find_operator_action(const char *name);

#endif
