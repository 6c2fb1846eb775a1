/* The calls with which a contained command makes and connects sockets. */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_SOCKETS_H
#define AGENT_CONTAIN_LINUX_SOCKETS_SOCKETS_H

#include "agent/contain/linux/trap/trap.h"

extern const struct trap_family socket_calls;

#endif
