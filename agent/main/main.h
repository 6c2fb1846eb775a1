/* Starting and stopping an agent. */
#ifndef AGENT_MAIN_MAIN_H
#define AGENT_MAIN_MAIN_H

#include "agent/agent.h"

/* The real path of a folder that can be served, which the caller frees. */
char *agent_find_root(const char *folder, struct error *err);

/* Serves until SIGTERM, SIGINT or SIGHUP. */
int agent_run(const struct agent_options *options, struct error *err);

#endif
