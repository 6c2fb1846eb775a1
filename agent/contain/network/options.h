/* What the network of a workspace's contained commands is set up with. */
#ifndef AGENT_CONTAIN_NETWORK_OPTIONS_H
#define AGENT_CONTAIN_NETWORK_OPTIONS_H

#include "agent/contain/network/gate.h"

/* What it points to is borrowed for good. */
struct network_options {
	const char *hub_url;
	bool public_ports; /* other hosts may connect to contained servers */
	const struct connection_gate *gate;
	void *gate_arg;
};

#endif
