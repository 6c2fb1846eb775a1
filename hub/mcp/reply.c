#include "hub/mcp/reply.h"

#include <string.h>

#include "lib/buf.h"

struct mcp_reply {
	struct http_request *http;
	json_t *responses; /* not yet sent */
	LIST_HEAD(, mcp_pending) pending;
	int status;
	bool is_batch, takes_stream, streaming, closed;
};

static void
reply_free(struct mcp_reply *reply)
{
	json_decref(reply->responses);
	free(reply);
}

static void
on_hangup(void *arg)
{
	struct mcp_reply *reply = arg;

	for (struct mcp_pending *pending; (pending = LIST_FIRST(&reply->pending)) != NULL;) {
		LIST_REMOVE(pending, link);
		pending->abandoned(pending->arg);
	}
	reply_free(reply);
}

struct mcp_reply *
mcp_reply_new(struct http_request *http, bool is_batch)
{
	const char *accept = http_header(http, "Accept");
	struct mcp_reply *reply = xmalloc(sizeof(*reply));

	*reply = (struct mcp_reply){
		.http = http,
		.responses = json_array(),
		.status = 202,
		.is_batch = is_batch,
		.takes_stream = accept != NULL && strcasestr(accept, "text/event-stream") != NULL,
	};
	http_on_hangup(http, on_hangup, reply);
	return reply;
}

static void
stream_responses(struct mcp_reply *reply)
{
	for (size_t i = 0; i < json_array_size(reply->responses); i++)
		http_stream_event(reply->http, "message", json_array_get(reply->responses, i));
	json_array_clear(reply->responses);
}

static void
end_if_complete(struct mcp_reply *reply)
{
	if (!reply->closed || !LIST_EMPTY(&reply->pending))
		return;
	if (reply->streaming)
		http_stream_end(reply->http);
	else if (json_array_size(reply->responses) == 0)
		http_reply(reply->http, reply->status, NULL, NULL, 0);
	else if (reply->is_batch)
		http_reply_json(reply->http, 200, json_incref(reply->responses));
	else
		http_reply_json(
		    reply->http, reply->status, json_incref(json_array_get(reply->responses, 0)));
	reply_free(reply);
}

void
mcp_reply_close(struct mcp_reply *reply)
{
	reply->closed = true;
	end_if_complete(reply);
}

void
mcp_reply_add(struct mcp_reply *reply, int status, json_t *response_take)
{
	reply->status = status;
	if (response_take != NULL)
		json_array_append_new(reply->responses, response_take);
	if (reply->streaming)
		stream_responses(reply);
}

void
mcp_reply_reserve(
    struct mcp_reply *reply, struct mcp_pending *pending, void (*abandoned)(void *arg), void *arg)
{
	*pending = (struct mcp_pending){ .reply = reply, .abandoned = abandoned, .arg = arg };
	LIST_INSERT_HEAD(&reply->pending, pending, link);
}

void
mcp_reply_fill(struct mcp_pending *pending, int status, json_t *response_take)
{
	LIST_REMOVE(pending, link);
	mcp_reply_add(pending->reply, status, response_take);
	end_if_complete(pending->reply);
}

void
mcp_reply_header(struct mcp_reply *reply, const char *name, const char *value)
{
	if (!reply->streaming)
		http_add_header(reply->http, name, value);
}

bool
mcp_reply_open_stream(struct mcp_reply *reply)
{
	if (reply->takes_stream && !reply->streaming) {
		reply->streaming = true;
		http_stream_start(reply->http);
		stream_responses(reply);
	}
	return reply->streaming;
}

bool
mcp_reply_is_streaming(const struct mcp_reply *reply)
{
	return reply->streaming;
}

void
mcp_reply_event(struct mcp_reply *reply, const json_t *message, const char *id, const char *retry)
{
	struct buf fields = { 0 };

	if (id != NULL)
		buf_printf(&fields, "id: %s\n", id);
	if (retry != NULL)
		buf_printf(&fields, "retry: %s\n", retry);
	if (message == NULL && id != NULL)
		buf_puts(&fields, "data: \n");
	if (fields.length > 0)
		http_stream_write(reply->http, fields.data, fields.length);
	http_stream_event(reply->http, message != NULL ? "message" : NULL, message);
	buf_free(&fields);
}

void
mcp_reply_notify(struct mcp_reply *reply, json_t *notification_take)
{
	if (mcp_reply_open_stream(reply))
		mcp_reply_event(reply, notification_take, NULL, NULL);
	json_decref(notification_take);
}
