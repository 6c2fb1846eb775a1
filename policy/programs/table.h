/* What is known about particular programs. */
#ifndef POLICY_PROGRAMS_TABLE_H
#define POLICY_PROGRAMS_TABLE_H

#include "policy/context/findings.h"

/* Expands the command's arguments if they matter, and finds its paths and whether it only reads. */
void table_analyze(struct eval *eval, struct findings *findings, const struct shell_state *state);

#endif
