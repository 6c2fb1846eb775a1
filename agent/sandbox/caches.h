/* The folders in which package managers and compilers keep what they fetch and build. */
#ifndef AGENT_SANDBOX_CACHES_H
#define AGENT_SANDBOX_CACHES_H

#include "agent/sandbox/plan.h"

/* Makes them writable. A missing one cannot be granted, so it is created if its tool is on PATH. */
void caches_allow(struct plan *plan);

#endif
