/* The value of FACT_HOOKS (protocol/facts.h). It reads git's files, and runs nothing. */
#ifndef PROTOCOL_GIT_HOOKS_H
#define PROTOCOL_GIT_HOOKS_H

#include "lib/format/json.h"

/* A new array of the hooks that git might run from the absolute `directory`, or null. */
json_t *git_hooks_observe(const char *directory);

#endif
