/* Whether a sleeping process would be woken by input on a terminal, as Linux's /proc tells it. */
#ifndef AGENT_TERMINAL_INPUT_WAIT_LINUX_H
#define AGENT_TERMINAL_INPUT_WAIT_LINUX_H

#include <sys/types.h>

enum listening {
	LISTENING_NO,
	LISTENING_YES,
	LISTENING_UNKNOWN, /* we may not look, as at a set-uid program */
};

enum listening listener_probe(pid_t pid, dev_t terminal);

#endif
