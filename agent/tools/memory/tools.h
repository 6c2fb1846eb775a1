/* The handlers of the agent_memory_* tools. */
#ifndef AGENT_TOOLS_MEMORY_TOOLS_H
#define AGENT_TOOLS_MEMORY_TOOLS_H

#include "agent/job.h"

void memory_save(struct agent *agent, struct job *job, const json_t *arguments);
void memory_load(struct agent *agent, struct job *job, const json_t *arguments);
void memory_list(struct agent *agent, struct job *job, const json_t *arguments);
void memory_delete(struct agent *agent, struct job *job, const json_t *arguments);
void memory_search(struct agent *agent, struct job *job, const json_t *arguments);

#endif
