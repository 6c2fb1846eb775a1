/* Has the hub judge a contained command's connection. Its `gate_arg` is the agent. */
#ifndef AGENT_LINK_CONNECTION_H
#define AGENT_LINK_CONNECTION_H

#include "agent/contain/network/gate.h"

extern const struct connection_gate link_connection_gate;

#endif
