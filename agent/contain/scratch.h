/* What a workspace's contained commands have lately made in temporary folders. For any thread. */
#ifndef AGENT_CONTAIN_SCRATCH_H
#define AGENT_CONTAIN_SCRATCH_H

#include "agent/contain/guards/guards.h"

/* Past so many files and trees, the oldest is forgotten. */
#define SCRATCH_MAX_PATHS 512

struct scratch *scratch_new(void) NEVER_NULL;
void scratch_free(struct scratch *scratch);

/* A change in REGION_SCRATCH that is about to be made. `exists` is said of its destination. */
void scratch_note(struct scratch *scratch, const struct change *change, bool exists);

/* Whether one made or overwrote the resolved path, or made a folder above it. */
bool scratch_covers(struct scratch *scratch, const char *path);

#endif
