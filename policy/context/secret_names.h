/* Whether a command names a secret, by the names in protocol/secrets. */
#ifndef POLICY_CONTEXT_SECRET_NAMES_H
#define POLICY_CONTEXT_SECRET_NAMES_H

#include "policy/context/findings.h"

/* Whether it holds the person's credentials, or has a secret file's name before or after links. */
bool secret_names_path(struct eval *eval, const struct path *path);

/* The first variable with a secret's name that it takes from the person's shell, or NULL. */
const char *secret_names_variable(struct eval *eval, const struct findings *findings);

/* The line itself sets this variable. */
void secret_names_note_own(struct eval *eval, const char *name);

#endif
