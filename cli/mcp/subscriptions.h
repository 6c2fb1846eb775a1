/*
 * Tells a stdio client when its tools change. Its subscriptions are kept here and not passed on, so
 * that they outlast a hub, and so that listening alone never starts one.
 */
#ifndef CLI_MCP_SUBSCRIPTIONS_H
#define CLI_MCP_SUBSCRIPTIONS_H

#include "cli/mcp/stdio_lines.h"
#include "lib/http/client.h"

struct bridge_subscriptions;

/* All three are borrowed for its lifetime. */
struct bridge_subscriptions *bridge_subscriptions_new(
    struct http_client *http, struct stdio_lines *stdio, const char *token);
void bridge_subscriptions_free(struct bridge_subscriptions *subscriptions);

/* Opens the hub's stream at that endpoint, unless it is open or the hub has none there. */
void bridge_subscriptions_connect(struct bridge_subscriptions *subscriptions, const char *url);

/* Call it with each message of the client's. Returns true for one that is not to be forwarded. */
bool bridge_subscriptions_handle(struct bridge_subscriptions *subscriptions, json_t *message);

#endif
