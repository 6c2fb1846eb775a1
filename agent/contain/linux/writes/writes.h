/* The calls with which a contained command changes files. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_WRITES_H
#define AGENT_CONTAIN_LINUX_WRITES_WRITES_H

#include "agent/contain/linux/trap/trap.h"

extern const struct trap_family write_calls;

#endif
