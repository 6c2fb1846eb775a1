/* What "always" means for reading outside the workspace: the project or folder that is read. */
#ifndef POLICY_GRANTS_FOLDERS_H
#define POLICY_GRANTS_FOLDERS_H

#include "policy/context/paths.h"

/* The folder to propose for a real path, or NULL if each that holds it holds too much else. */
const char *folders_propose(struct eval *eval, const char *real);

/* Whether the real path is a folder. Of one that does not exist, the name decides. */
bool folders_is_folder(struct eval *eval, const char *real);

/* Whether `path` is `folder` or lies below it. */
bool folders_holds(const char *folder, const char *path);

#endif
