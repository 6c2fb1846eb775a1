/* A part of the agent. List a new one in agent/main/main.c; its state goes in struct agent. */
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

#endif
