/* What a search of a folder prints, though the call does not name it. */
#ifndef POLICY_GRANTS_SEARCHES_H
#define POLICY_GRANTS_SEARCHES_H

#include "policy/context/findings.h"

/* Whether it prints from the files in a folder. agent_search judges each of those by itself. */
bool searches_folders(const struct findings *findings);

/* The same, or it compares them. */
bool searches_prints_from_folders(const struct findings *findings);

/* Of such a command: whether it reads what git ignores, and the globs that rg is given, or NULL. */
bool searches_read_ignored(const struct findings *findings);
const char *searches_glob(struct eval *eval, const struct findings *findings);

/* Whether its options let it read a file that lies below the folder where it starts. */
bool searches_read_below(const struct findings *findings, const char *folder, const char *file);

/* A file of secrets that it would read below the path, in words for a reason; or NULL. */
const char *searches_find_secret(
    struct eval *eval, const struct findings *findings, const struct path *path);

#endif
