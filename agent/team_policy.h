/* Reads the team's policy files for the hub, which alone understands them (protocol/link.h). */
#ifndef AGENT_TEAM_POLICY_H
#define AGENT_TEAM_POLICY_H

#include "lib/format/json.h"

/* A new value for LINK_TEAM_POLICY, as the disk has it now: JSON's null if there is no file. */
json_t *team_policy_read(const char *root) NEVER_NULL;

#endif
