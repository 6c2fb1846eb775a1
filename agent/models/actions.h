/* The model servers as a part of the agent: its side of the routes in hub/api/models.c. */
#ifndef AGENT_MODELS_ACTIONS_H
#define AGENT_MODELS_ACTIONS_H

#include "agent/part.h"

extern const struct agent_part models_part;

#endif
