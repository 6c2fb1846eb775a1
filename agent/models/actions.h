/* The agent's side of the routes in hub/api/models.c. */
#ifndef AGENT_MODELS_ACTIONS_H
#define AGENT_MODELS_ACTIONS_H

#include "agent/job.h"

extern const struct handler models_actions[];

#endif
