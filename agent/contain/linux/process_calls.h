/* What a contained process may do to itself and to the kernel, apart from files and sockets. */
#ifndef AGENT_CONTAIN_LINUX_PROCESS_CALLS_H
#define AGENT_CONTAIN_LINUX_PROCESS_CALLS_H

#include <sys/ioctl.h>

#include "agent/contain/linux/trap/trap.h"

extern const struct trap_family process_calls;

/* A filter with a listener takes the place of the PTY broker's, so it needs this rule. */
#define PROCESS_PTY_RULE                                                                           \
	{                                                                                          \
		SCMP_SYS(ioctl), process_open_pty_peer, .when = { { 1, UINT32_MAX, TIOCGPTPEER } } \
	}
void process_open_pty_peer(const struct trap *trap);

/*
 * Leaves the calling thread, if it is root's, only what builds and tests need; a supervisor's also
 * what it takes to read a command's memory. Returns -1 with errno set.
 */
int process_drop_capabilities(bool supervises);

#endif
