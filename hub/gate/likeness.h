/* Whether the operator's "no" to one call bears on another. */
#ifndef HUB_GATE_LIKENESS_H
#define HUB_GATE_LIKENESS_H

#include "hub/exec/exec.h"

enum likeness {
	LIKENESS_NONE,
	LIKENESS_PART, /* both ask about one command, file or tool */
	LIKENESS_SAME, /* but for their terminal, their wait or their output's size */
};

/* Calls of different callers, or in different workspaces, have none. */
enum likeness likeness_of(const struct execution *a, const struct execution *b);

#endif
