/*
 * The Landlock rules beneath the supervisor. They grant reading as the reach says, and the harmless
 * devices. Of writing they grant only making sockets, wherever the reach lets a command write: the
 * supervisor does the rest, so a call that it hands back changes no file. Where the kernel can,
 * they also deny TCP connects, UDP sends, Unix sockets outside, and signals.
 */
#ifndef AGENT_CONTAIN_LINUX_READS_RULESET_H
#define AGENT_CONTAIN_LINUX_READS_RULESET_H

#include "agent/contain/reach/reach.h"

/* Confines this process, and sets no_new_privs. Returns -1 with errno set. */
int ruleset_enforce(const struct reach *reach);

#endif
