/*
 * What "always" remembers: the keys and words of struct judged_part. They are stored, so their
 * spelling must never change. NULL means that nothing is safe to remember.
 */
#ifndef POLICY_GRANTS_GRANT_KEY_H
#define POLICY_GRANTS_GRANT_KEY_H

#include "policy/context/findings.h"

/* With a key, it sets `*covers` to the same as people are shown it. */
const char *grant_key_of_command(
    struct eval *eval, const struct findings *findings, const char **covers);
const char *grant_key_words(struct eval *eval, const struct findings *findings);

/* The tool and its arguments, less those that only say where or how long to wait. */
const char *grant_key_of_arguments(struct eval *eval) NEVER_NULL;

/* The tool and its paths. Unresolved ones are shown as typed, so the caller must rule them out. */
const char *grant_key_of_tool(
    struct eval *eval, const char *tool_name, const struct path *paths) NEVER_NULL;

/* The same for the call's own tool. */
const char *grant_key_of_paths(struct eval *eval, const struct path *paths) NEVER_NULL;

/* For people: `what`, and the folder in which it holds. */
const char *grant_key_describe(
    struct eval *eval, const char *what, const struct path *folder) NEVER_NULL;

#endif
