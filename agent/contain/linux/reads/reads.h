/* The calls with which a contained command opens files to read them. */
#ifndef AGENT_CONTAIN_LINUX_READS_READS_H
#define AGENT_CONTAIN_LINUX_READS_READS_H

#include "agent/contain/linux/trap/trap.h"

extern const struct trap_family read_calls;

#endif
