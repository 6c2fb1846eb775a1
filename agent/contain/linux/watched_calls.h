/* The calls by which a sandboxed command writes. Its state is a `struct write_watch`. */
#ifndef AGENT_CONTAIN_LINUX_WATCHED_CALLS_H
#define AGENT_CONTAIN_LINUX_WATCHED_CALLS_H

#include "agent/contain/linux/trap/trap.h"

extern const struct trap_family watched_calls;

#endif
