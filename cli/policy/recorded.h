/* Judging an entry of the audit log again, with the facts as they were then. */
#ifndef CLI_POLICY_RECORDED_H
#define CLI_POLICY_RECORDED_H

#include "policy/judge.h"

void recorded_judge(const struct policy *policy, const json_t *entry, struct judgement *out);

/* A call that came by a backend's path has the verdict of the file which defines that backend. */
bool recorded_applies(const struct policy *policy, const json_t *entry);

#endif
