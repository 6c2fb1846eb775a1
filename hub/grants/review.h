/* Which grants answer the questions of the rules that a reload brings. */
#ifndef HUB_GRANTS_REVIEW_H
#define HUB_GRANTS_REVIEW_H

#include "policy/policy.h"

/*
 * Appends {id, covers, file, line, reason} to `found`, up to 1,000 in all. `grants` is from
 * grants_stored(), and `outline_before` is as for new_rules_find(). It may run on a thread.
 */
void grants_review(const json_t *grants, const struct policy *policy, bool is_main,
    const json_t *outline_before, json_t *found);

/* Writes the first of them to the hub's log. */
void grants_log_review(const json_t *found);

#endif
