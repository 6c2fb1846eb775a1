/* What a team's policy (policy_parse_team()) adds to the verdict of a person's own. */
#ifndef POLICY_TEAM_H
#define POLICY_TEAM_H

#include "policy/judge.h"

/*
 * Makes each part of `judgement` at least as strict as `team` has it, and leaves the level alone. A
 * grant then covers a part only if it would under both.
 */
void team_tighten(
    const struct policy *team, const struct policy_question *question, struct judgement *judgement);

/* Likewise asks before the call changes a team's policy. Containment refuses that by itself. */
void team_guard(const struct policy_question *question, struct judgement *judgement);

#endif
