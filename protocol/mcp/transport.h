/*
 * What carries a session's messages. It only leaves news in an inbox, which the session reads on a
 * later turn, so no channel is ever freed or used from inside its own code.
 */
#ifndef PROTOCOL_MCP_TRANSPORT_H
#define PROTOCOL_MCP_TRANSPORT_H

#include <sys/queue.h>

#include "protocol/mcp/client.h"

enum mcp_news_kind {
	MCP_NEWS_MESSAGE,
	MCP_NEWS_ENDED,   /* a notification has been delivered, or a request will get no answer */
	MCP_NEWS_EXPIRED, /* the same, as the server does not know the session: it did not run */
	MCP_NEWS_CLOSED,  /* nothing more will come */
};

struct mcp_news {
	STAILQ_ENTRY(mcp_news) link;
	enum mcp_news_kind kind;
	json_t *message;
	json_int_t ticket;
	int status; /* HTTP's, or 0 */
	enum error_code code;
	char *reason;
};

struct mcp_inbox {
	STAILQ_HEAD(, mcp_news) news;
	struct timer *reader; /* started whenever there is news */
};

struct mcp_channel {
	/* `ticket` names the message in the news; it is a request's id. 0: no news is wanted. */
	void (*send)(
	    struct mcp_channel *, json_int_t ticket, json_t *message, const json_t *headers);
	/* Stops waiting for that message's reply. Returns whether it may have been sent. */
	bool (*drop)(struct mcp_channel *, json_int_t ticket);
	/* Optional: opens the stream for what the server says unasked. */
	void (*listen)(struct mcp_channel *, const json_t *headers);
	/* Optional: adds to an error what the server has printed. */
	void (*explain)(struct mcp_channel *, struct error *err);
	void (*free)(struct mcp_channel *);
};

/* `options` and `inbox` must outlive the channel. */
struct mcp_channel *mcp_channel_stdio(
    const struct mcp_client_options *options, struct mcp_inbox *inbox);
struct mcp_channel *mcp_channel_http(struct event_base *base,
    const struct mcp_client_options *options, bool legacy, struct mcp_inbox *inbox);

void mcp_inbox_add_message(struct mcp_inbox *inbox, json_t *message);
void mcp_inbox_add(struct mcp_inbox *inbox, enum mcp_news_kind kind, json_int_t ticket, int status,
    const struct error *why);

/* The oldest news, which the caller frees, or NULL. */
struct mcp_news *mcp_inbox_take(struct mcp_inbox *inbox);
void mcp_news_free(struct mcp_news *news);

#endif
