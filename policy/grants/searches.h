/* What a search of a folder prints, though the call does not name it. */
#ifndef POLICY_GRANTS_SEARCHES_H
#define POLICY_GRANTS_SEARCHES_H

#include "policy/context/findings.h"

/* Whether it prints from the files in a folder. agent_search judges each of those by itself. */
bool searches_folders(const struct findings *findings);

/* A file of secrets that it would read below the path, in words for a reason; or NULL. */
const char *searches_find_secret(
    struct eval *eval, const struct findings *findings, const struct path *path);

#endif
