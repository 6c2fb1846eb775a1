/* Which parts "always" may remember by more than their own words, and as what. */
#ifndef POLICY_EVAL_SCOPES_H
#define POLICY_EVAL_SCOPES_H

#include "policy/eval/match.h"

/* The scopes of one visit to a command that asks, or NULL. */
const struct grant_scope *scopes_of_command(
    struct eval *eval, const struct findings *findings, const struct match *match);

/* The same for a reader or a file tool, if it asks only because its paths lie outside. */
const struct grant_scope *scopes_of_reading(struct eval *eval, const struct findings *findings);

/* Those of both lists, each once. NULL if either is, or if they are too many. */
const struct grant_scope *scopes_join(
    struct eval *eval, const struct grant_scope *scopes, const struct grant_scope *more);

/* What keeps a folder's grant from answering `rule`, as searches_find_secret() names it; or NULL.
 */
const char *scopes_secret_searched(
    struct eval *eval, const struct findings *findings, const struct rule *rule);

#endif
