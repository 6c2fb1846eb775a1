/* gh and glab: whether they only read from the repository's host, and what else they do there. */
#ifndef POLICY_PROGRAMS_SERVICES_FORGE_H
#define POLICY_PROGRAMS_SERVICES_FORGE_H

#include "policy/context/findings.h"

/*
 * Goes by the expanded arguments. False for another program, and for arguments that the table does
 * not explain: then no path has been added.
 */
bool forge_analyze(struct eval *eval, struct findings *findings, const char *program);

#endif
