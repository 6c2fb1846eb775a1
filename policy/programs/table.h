/* What is known about particular programs. */
#ifndef POLICY_PROGRAMS_TABLE_H
#define POLICY_PROGRAMS_TABLE_H

#include "policy/context/findings.h"

/* Expands the claim's arguments if they matter, and adds its paths and whether it only reads. */
void programs_read(struct trial *trial, struct claim *claim, const struct state *state);

#endif
