/* A rule's reason, said of one command. */
#ifndef POLICY_EVAL_REASONS_H
#define POLICY_EVAL_REASONS_H

#include "policy/context/findings.h"

/*
 * The reason with {program}, {path} and {destination} filled in. `path` is what the rule's keys on
 * paths have matched, or NULL. Other braces are text.
 */
const char *reasons_fill(
    struct eval *eval, const char *reason, const struct findings *findings, const char *path);

#endif
