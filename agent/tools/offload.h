/* A job's slow last step, done off the loop (lib/os/worker.h). */
#ifndef AGENT_TOOLS_OFFLOAD_H
#define AGENT_TOOLS_OFFLOAD_H

#include "agent/job.h"

/*
 * Ends the job with what `work` returns. `input` need only outlive this call. `if_slow` is the
 * error if it takes more than a few seconds.
 */
void offload(struct agent *agent, struct job *job,
    json_t *(*work)(const void *input, struct error *err), const void *input, const char *if_slow);

#endif
