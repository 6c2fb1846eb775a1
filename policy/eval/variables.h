/* Setting a variable, which asks if it can change what programs do. */
#ifndef POLICY_EVAL_VARIABLES_H
#define POLICY_EVAL_VARIABLES_H

#include "policy/context/findings.h"

/* A variable of the shell. `state` keeps what is known of its value. */
void effects_assign(
    struct trial *trial, struct state *state, struct claim *claim, struct variable variable);

/* A variable in a program's environment. `value` is NULL unless it is literal. */
void effects_export(struct trial *trial, struct claim *claim, const char *name, const char *value);

#endif
