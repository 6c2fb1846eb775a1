/* The value of FACT_REMOTES (protocol/facts.h). It reads git's files, and runs nothing. */
#ifndef PROTOCOL_GIT_REMOTES_H
#define PROTOCOL_GIT_REMOTES_H

#include "lib/format/json.h"

/* A new value for the absolute `directory`, in the workspace whose real path is `root`. */
json_t *git_remotes_observe(const char *root, const char *directory);

#endif
