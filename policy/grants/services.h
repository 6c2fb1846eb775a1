/* What "always" means for programs that act with the person's keys: ssh, docker, kubectl, aws… */
#ifndef POLICY_GRANTS_SERVICES_H
#define POLICY_GRANTS_SERVICES_H

#include "policy/context/findings.h"

/* Whether services_scope() decides for the program of that name. */
bool services_knows(const char *name);

/* These give NULL if only the very same command is safe to remember. */
const struct grant_scope *services_scope(struct eval *eval, const struct findings *findings);
const struct grant_scope *services_ssh_scope(struct eval *eval, const struct findings *findings);

#endif
