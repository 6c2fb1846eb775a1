/* The value of FACT_REMOTES (protocol/facts.h). It reads git's files, and runs nothing. */
#ifndef PROTOCOL_GIT_REMOTES_H
#define PROTOCOL_GIT_REMOTES_H

#include "lib/format/json.h"

/*
 * The setting that the agent adds when a contained command clones into the workspace's top. That
 * command chose the remote, so the repository is not trusted until the person removes this.
 */
#define GIT_CLONED_CONTAINED_KEY "signalbox.clonedcontained"
#define GIT_CLONED_CONTAINED_TEXT "[signalbox]\n\tclonedContained = true\n"

/* A new value for the absolute `directory`, in the workspace whose real path is `root`. */
json_t *git_remotes_observe(const char *root, const char *directory);

#endif
