/*
 * The reply to one MCP POST. It is plain JSON, unless something must be said before the results:
 * then it becomes an event stream, if the client takes one.
 */
#ifndef HUB_MCP_REPLY_H
#define HUB_MCP_REPLY_H

#include <sys/queue.h>

#include "lib/http/server.h"

/* A response that is still to come. Its owner embeds it, and frees itself in `abandoned`. */
struct mcp_pending {
	struct mcp_reply *reply;
	LIST_ENTRY(mcp_pending) link;
	void (*abandoned)(void *arg); /* the client has hung up */
	/* Optional: whether it goes on all the same. All that it then sends is dropped. */
	bool (*survives)(void *arg);
	void *arg;
};

/* It ends the request, and frees itself, once it is closed and nothing is pending. */
struct mcp_reply *mcp_reply_new(struct http_request *http, bool is_batch);
void mcp_reply_close(struct mcp_reply *reply);

/* `status` is the HTTP status, if this turns out to be the whole reply. */
void mcp_reply_add(struct mcp_reply *reply, int status, json_t *response_take);

/* Makes room for a response, which mcp_reply_fill() gives later; that may be NULL. */
void mcp_reply_reserve(
    struct mcp_reply *reply, struct mcp_pending *pending, void (*abandoned)(void *arg), void *arg);
void mcp_reply_fill(struct mcp_pending *pending, int status, json_t *response_take);

/* Whether the client is still there. */
bool mcp_reply_is_awaited(const struct mcp_reply *reply);

/* Dropped if the stream has begun. */
void mcp_reply_header(struct mcp_reply *reply, const char *name, const char *value);

/* Returns whether the reply now is a stream, which it is not if the client takes none. */
bool mcp_reply_open_stream(struct mcp_reply *reply);
bool mcp_reply_is_streaming(const struct mcp_reply *reply);

/* An event on an open stream. Each of the three may be NULL. */
void mcp_reply_event(
    struct mcp_reply *reply, const json_t *message, const char *id, const char *retry);

/* With NULL it only shows that the connection is alive. Dropped if the client takes no stream. */
void mcp_reply_notify(struct mcp_reply *reply, json_t *notification_take);

#endif
