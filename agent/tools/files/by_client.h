/*
 * What the file tools refuse whatever the policy says, for a call that a client will run itself.
 * What only our tools cannot do, such as reading an image, is no reason to stop the client's.
 */
#ifndef AGENT_TOOLS_FILES_BY_CLIENT_H
#define AGENT_TOOLS_FILES_BY_CLIENT_H

#include "agent/job.h"

/* Each is a handler's `check_for_client`. */
int by_client_check_read(
    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err);
int by_client_check_change(
    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err);
int by_client_check_search(
    struct agent *agent, const struct job *job, const json_t *arguments, struct error *err);

#endif
