/*
 * Calls that name another process. A command may use them on what it started itself, and on nothing
 * else. Landlock bounds only signals, only since Linux 6.12, and tells nobody.
 */
#ifndef AGENT_CONTAIN_LINUX_OTHER_PROCESSES_H
#define AGENT_CONTAIN_LINUX_OTHER_PROCESSES_H

#include "agent/contain/linux/trap/trap.h"

extern const struct trap_family other_process_calls;

#endif
