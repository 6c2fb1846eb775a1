/* The built-ins that only steer the line, such as cd, test and read. They need no rule. */
#ifndef POLICY_EVAL_BUILTINS_H
#define POLICY_EVAL_BUILTINS_H

#include "policy/context/findings.h"

/* False unless it is one of them. break and continue join their state into `jumps`, if not NULL. */
bool builtins_judge(struct eval *eval, struct findings *findings, bool is_keyword,
    struct shell_state *jumps, struct outcome *io);

/* Whether it is another built-in that can set variables. */
bool builtins_may_assign(const char *name);

/*
 * Where any program may run contained, updates the variables for the plain forms of export, set,
 * trap and their like. False if it is none of those.
 */
bool builtins_follow_variables(struct eval *eval, struct findings *findings, struct outcome *io);

#endif
