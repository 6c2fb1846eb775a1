/*
 * An agent started with --grace lives while someone holds it, and for that long afterwards. To hold
 * it is to keep the FIFO run/hold-PID of the state folder open for writing. So the hold needs no
 * hub, and ends with its holder however that ends. An agent without --grace has no such FIFO.
 */
#ifndef AGENT_EDITOR_KEEPALIVE_H
#define AGENT_EDITOR_KEEPALIVE_H

#include "agent/agent.h"

/* When the grace has passed, the process gets SIGTERM. */
struct keepalive *keepalive_new(struct agent *agent, double grace_s, struct error *err);
void keepalive_free(struct keepalive *keepalive);

#endif
