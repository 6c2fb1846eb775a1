/* Telling the clients of a bound endpoint that its tools are worth listing again. */
#ifndef HUB_MCP_SUBSCRIPTIONS_H
#define HUB_MCP_SUBSCRIPTIONS_H

#include "hub/mcp/message.h"

/* Takes subscriptions/listen; or, with no message, the GET of the handshake family. */
void mcp_subscribe(const struct mcp_message *request);

#endif
