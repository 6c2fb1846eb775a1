/* Judging an entry of the audit log again, with the facts as they were then. */
#ifndef CLI_POLICY_RECORDED_H
#define CLI_POLICY_RECORDED_H

#include "cli/client/client.h"
#include "policy/judge.h"

void recorded_judge(const struct policy *policy, const json_t *entry, struct judgement *out);

/*
 * Visits the latest entries that `policy` decides, at most --limit, until `visit` returns false.
 * With a `verdict`, only those that got it.
 */
int recorded_visit(struct client *client, const struct policy *policy, const char *verdict,
    bool (*visit)(const json_t *entry, void *arg), void *arg, struct error *err);

#endif
