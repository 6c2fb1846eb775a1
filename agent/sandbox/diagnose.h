/* Tells from a command's output whether the sandbox stopped it. */
#ifndef AGENT_SANDBOX_DIAGNOSE_H
#define AGENT_SANDBOX_DIAGNOSE_H

#include "agent/sandbox/plan.h"

/* How the sandbox is being enforced. */
struct enforcement {
	const struct layout *layout;
	int abi;
	bool covered; /* what is guarded in the workspace is under covers */
};

/*
 * A sentence that names what was stopped and the way out, which the caller frees; or NULL.
 * An error counts only if it names something that the sandbox forbids and the user could do.
 */
char *refusal_explain(
    const struct enforcement *enforcement, const char *cwd, const char *output, size_t length);

#endif
