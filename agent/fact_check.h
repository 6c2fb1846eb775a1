/* Compares the facts that the hub relied on (protocol/facts.h) with what this agent sees. */
#ifndef AGENT_FACT_CHECK_H
#define AGENT_FACT_CHECK_H

#include "agent/agent.h"
#include "protocol/facts_observe.h"

/* It must stay in place between the two calls, where the caller adds to `tool`. */
struct fact_check {
	const struct agent *agent;
	const json_t *message;
	struct tool_facts tool;
};

void fact_check_begin(struct fact_check *check, const struct agent *agent, const json_t *message);

/* Clears it. Returns NULL if the facts hold, and else the answer that corrects them. */
json_t *fact_check_finish(struct fact_check *check);

#endif
