/* Telling the clients of a bound endpoint that its tools are worth listing again. */
#ifndef HUB_MCP_SUBSCRIPTIONS_H
#define HUB_MCP_SUBSCRIPTIONS_H

#include "hub/mcp/tools_call.h"

/* Takes subscriptions/listen; or, with no message, the GET of the handshake family. */
void mcp_watch_start(const struct mcp_message *request);

/* With NULL, for every workspace. */
void mcp_watch_notify(const char *workspace);

void mcp_watch_cut_off(const char *caller);

#endif
