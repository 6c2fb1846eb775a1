/* What is known about particular programs. */
#ifndef POLICY_PROGRAMS_H
#define POLICY_PROGRAMS_H

#include "policy/claim.h"

/* Expands the claim's arguments if they matter, and adds its paths and whether it only reads. */
void programs_read(struct trial *trial, struct claim *claim, const struct state *state);

#endif
