/*
 * Makes a step (step.h) of each job that may change files for a session: a file tool's write, or
 * the wait for a command that can write. The job runs once the step is open, and is answered once
 * that is closed. So what changes while an approval waits or a model thinks belongs to nobody.
 */
#ifndef AGENT_UNDO_TRACK_H
#define AGENT_UNDO_TRACK_H

#include "agent/job.h"

/* This is agent->holds_job. */
bool track_job(struct agent *agent, struct job *job, const json_t *arguments);

/* Frees what is left of the jobs, which have all ended. */
void track_stop(struct agent *agent);

#endif
