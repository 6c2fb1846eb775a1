/*
 * Tells a stdio client when its tools change. Its subscriptions are kept here and not passed on, so
 * that they outlast a hub, and so that listening alone never starts one.
 */
#ifndef CLI_MCP_SUBSCRIPTIONS_H
#define CLI_MCP_SUBSCRIPTIONS_H

#include "cli/stdio_lines.h"
#include "lib/http/client.h"

struct tools_watch;

/* All three are borrowed for its lifetime. */
struct tools_watch *tools_watch_new(
    struct http_client *http, struct mcp_pipe *pipe, const char *token);
void tools_watch_free(struct tools_watch *watch);

/* Opens the hub's stream at that endpoint, unless it is open or the hub has none there. */
void tools_watch_connect(struct tools_watch *watch, const char *url);

/* Shown each message of the client's. Returns whether it was for the watch alone. */
bool tools_watch_take(struct tools_watch *watch, json_t *message);

#endif
