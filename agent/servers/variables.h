/*
 * References in a definition: ${NAME}, ${NAME:-default} and ${env:NAME} from the agent's
 * environment, and the editor's ${workspaceFolder}, ${workspaceFolderBasename}, ${userHome} and
 * ${input:NAME}. A default may hold references too. The definition's own "inputs" are defaults.
 */
#ifndef AGENT_SERVERS_VARIABLES_H
#define AGENT_SERVERS_VARIABLES_H

#include "agent/agent.h"

/* Where values come from. `inputs` are the person's (protocol/inputs.h), and may be NULL. */
struct variables {
	const struct agent *agent;
	const json_t *definition;
	const json_t *inputs;
};

/* A new definition with the values filled in. A variable that is not set is an error. */
json_t *variables_expand(const struct variables *variables, struct error *err);

/*
 * A local server's command as a shell line, for the policy and the operator. What would come from
 * the environment or the person stays a reference, since it may be a secret; all else is filled in.
 */
char *variables_command_line(const struct variables *variables) NEVER_NULL;

/* Puts the reference back wherever the message holds such a value that the definition uses. */
void variables_redact(const struct variables *variables, struct error *err);

/* A new object of those strings in `inputs` that an entry refers to, or NULL if there is none. */
json_t *variables_used_inputs(const json_t *entry, const json_t *inputs);

#endif
