/* What a grant remembers; see struct judged_part. Each gives NULL if there is nothing safe to. */
#ifndef POLICY_EVAL_GRANT_KEY_H
#define POLICY_EVAL_GRANT_KEY_H

#include "policy/context/findings.h"

const char *identity_of_claim(struct trial *trial, const struct claim *claim);
const char *identity_words(struct trial *trial, const struct claim *claim);

/* The tool and its arguments, less those that only say where or how long to wait. */
const char *identity_of_arguments(struct trial *trial) NEVER_NULL;

/* The tool and its paths. Unresolved ones are shown as typed, so the caller must rule them out. */
const char *identity_of_paths(struct trial *trial, const struct path *paths) NEVER_NULL;

#endif
