/* Setting a variable, which asks if it can change what programs do. */
#ifndef POLICY_EVAL_VARIABLES_H
#define POLICY_EVAL_VARIABLES_H

#include "policy/context/findings.h"

/* A variable of the shell. `state` keeps what is known of its value. */
void variables_assign(struct eval *eval, struct shell_state *state, struct findings *findings,
    struct variable variable);

/* A variable in a program's environment. `value` is NULL unless it is literal. */
void variables_export(
    struct eval *eval, struct findings *findings, const char *name, const char *value);

#endif
