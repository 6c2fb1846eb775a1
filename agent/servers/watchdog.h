/*
 * Tells a server that hangs from one that has a slow call, and closes the session of the first.
 * After a call that got no answer, the server is asked for its tools, which every server has; any
 * message at all then counts as a sign of life.
 */
#ifndef AGENT_SERVERS_WATCHDOG_H
#define AGENT_SERVERS_WATCHDOG_H

#include "protocol/mcp/client.h"

/* Free it before the client. Harmless on NULL. */
struct watchdog *watchdog_new(struct mcp_client *client);
void watchdog_free(struct watchdog *watchdog);

/* The server has a few seconds, and `more_s`, to show that it lives. */
void watchdog_check(struct watchdog *watchdog, double more_s);

/* How a call ended. A server also hangs if several time out, one after the other. */
void watchdog_note_answer(struct watchdog *watchdog);
void watchdog_note_timeout(struct watchdog *watchdog, double sent_s);

#endif
