/* The handlers of agent_list_skills and agent_run_skill. */
#ifndef AGENT_TOOLS_SKILLS_TOOLS_H
#define AGENT_TOOLS_SKILLS_TOOLS_H

#include "agent/job.h"

void skills_list(struct agent *agent, struct job *job, const json_t *arguments);
void skills_run(struct agent *agent, struct job *job, const json_t *arguments);
int skills_locate(
    struct agent *agent, const json_t *arguments, struct tool_facts *out, struct error *err);

#endif
