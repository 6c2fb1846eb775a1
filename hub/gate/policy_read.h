/* Reading a policy file from disk, with the files that it extends. */
#ifndef HUB_GATE_POLICY_READ_H
#define HUB_GATE_POLICY_READ_H

#include "policy/policy.h"

/*
 * NULL reads the built-in policy. On success `digests`, unless it is NULL, gets a new object that
 * maps the path of each file read to a digest of its text.
 */
struct policy *policies_read(const char *path, json_t **digests, struct error *err);

/* Loads `text` as if the file at `path` held it. */
struct policy *policies_read_text(
    const char *path, const char *text, size_t length, struct error *err);

/* Whether one of the files in `digests` has since changed or gone. */
bool policies_differ_from(json_t *digests);

#endif
