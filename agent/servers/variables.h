/*
 * References in a definition: ${NAME}, ${NAME:-default} and ${env:NAME} from the agent's
 * environment, and the editor's ${workspaceFolder}, ${workspaceFolderBasename} and ${userHome}.
 */
#ifndef AGENT_SERVERS_VARIABLES_H
#define AGENT_SERVERS_VARIABLES_H

#include "agent/agent.h"

/* A new definition with the values filled in. A variable that is not set is an error. */
json_t *variables_expand(const struct agent *agent, const json_t *definition, struct error *err);

/*
 * A local server's command as a shell line, for the policy and the operator. What would come from
 * the environment stays "${NAME}", since it may be a secret; all else is filled in.
 */
char *variables_command_line(const struct agent *agent, const json_t *definition) NEVER_NULL;

/* Puts ${NAME} back wherever the message holds the value of a variable that the definition uses. */
void variables_redact(const json_t *definition, struct error *err);

#endif
