/* A rule's keys on paths: path, outside, closed, guarded and secret. */
#ifndef POLICY_CONTEXT_PATH_KEYS_H
#define POLICY_CONTEXT_PATH_KEYS_H

#include "policy/context/findings.h"

/* What a rule's keys other than `command` say. They are the same for every spelling. */
enum key_result {
	UNTRIED,
	HOLDS,
	FAILS,
	MIGHT_HOLD, /* for a path that cannot be resolved */
};

enum key_result path_keys_hold(
    struct eval *eval, const struct rule *rule, const struct findings *findings);

/* The path or the variable for which they hold, as people are shown it; or NULL. */
const char *path_keys_matched(
    struct eval *eval, const struct rule *rule, const struct findings *findings);

#endif
