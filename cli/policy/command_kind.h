/* The kind (cli/policy/kinds.h) of a command that asks. */
#ifndef CLI_POLICY_COMMAND_KIND_H
#define CLI_POLICY_COMMAND_KIND_H

#include "policy/judge.h"

/* Policies that tell what a command is, whatever the person's own makes of it. */
struct command_probes {
	struct policy *usual; /* the default */
	struct policy *keys;  /* it asks before each command has the person's keys */
	/* Of the person's policy: whether it contains, and its rules as policy_outline() has them.
	 */
	bool contains;
	json_t *outline;
};

void command_probes_init(struct command_probes *probes, const struct policy *policy);
void command_probes_clear(struct command_probes *probes);

json_t *command_kind_new(
    const struct command_probes *probes, const struct judged_part *part, bool contained) NEVER_NULL;

/* The regex of a kind that has a key, as a new string. */
json_t *command_kind_regex(const json_t *kind) NEVER_NULL;

#endif
