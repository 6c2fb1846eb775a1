/* The kind (cli/suggest/kinds.h) of a command that asks. */
#ifndef CLI_SUGGEST_COMMAND_KIND_H
#define CLI_SUGGEST_COMMAND_KIND_H

#include "policy/judge.h"

#define SHELL_TOOLS "agent_execute_command", "terminal_exec", "agent_run_skill"

/* Policies that tell what a command is, whatever the person's own makes of it. */
struct command_probes {
	struct policy *usual;     /* the default */
	struct policy *keys;      /* it asks before each command has the person's keys */
	const struct policy *own; /* the person's; borrowed */
};

void command_probes_init(struct command_probes *probes, const struct policy *policy);
void command_probes_clear(struct command_probes *probes);

json_t *command_kind_new(
    const struct command_probes *probes, const struct judged_part *part, bool contained) NEVER_NULL;

/* The regex of a kind that has a key, as a new string. */
json_t *command_kind_regex(const json_t *kind) NEVER_NULL;

#endif
