/* Tries containment in a child, so that the policy counts on it only where it has been seen to
 * work. */
#ifndef AGENT_CONTAIN_PROBE_H
#define AGENT_CONTAIN_PROBE_H

#include "agent/contain/backend.h"

/* It blocks for a few milliseconds. `closed_folder` is one in which nothing may be created. */
int probe_run(const struct supervision *supervision, const char *closed_folder, struct error *err);

#endif
