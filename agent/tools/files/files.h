/* The handlers of agent_read_file, agent_write_file and agent_edit_file. */
#ifndef AGENT_TOOLS_FILES_FILES_H
#define AGENT_TOOLS_FILES_FILES_H

#include "agent/agent.h"

/* {path, before, after} for a call of either tool that changes files. `given` is unchecked. */
json_t *files_compare(
    struct agent *agent, const char *tool, const json_t *given, struct error *err);

#endif
