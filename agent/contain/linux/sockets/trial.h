/* Trying out what the handlers of socket calls rely on, some of which no manual promises. */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_TRIAL_H
#define AGENT_CONTAIN_LINUX_SOCKETS_TRIAL_H

#include "lib/error.h"

/* The error is a clause that says what this kernel lacks. */
int sockets_trial(struct error *err);

#endif
