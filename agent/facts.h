#ifndef AGENT_FACTS_H
#define AGENT_FACTS_H

#include "agent/job.h"

/* A new object with the real value of each fact (protocol/facts.h) that `assumed` names. */
json_t *facts_observe(
    const struct agent *agent, const struct job_setting *setting, const json_t *assumed);

#endif
