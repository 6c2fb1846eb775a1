#include "hub/mcp/reply.h"

#include <string.h>

#include "lib/budget.h"
#include "lib/buf.h"

struct mcp_reply {
	struct http_request *http; /* NULL once the client has hung up */
	json_t *responses;         /* not yet sent */
	LIST_HEAD(, mcp_pending) pending;
	int status;
	bool is_batch, takes_stream, streaming, closed;
	bool is_resumable;  /* an event had an id */
	size_t batch_bytes; /* of `responses` */
	bool in_pieces;     /* a batch's array is being sent as it fills */
};

static void
reply_free(struct mcp_reply *reply)
{
	json_decref(reply->responses);
	free(reply);
}

/* A backend whose stream can be resumed goes on by itself, and lets only one reader have it. */
static struct mcp_pending *
find_abandoned(const struct mcp_reply *reply)
{
	struct mcp_pending *pending;

	LIST_FOREACH(pending, &reply->pending, link)
		if (reply->is_resumable || pending->survives == NULL ||
		    !pending->survives(pending->arg))
			break;
	return pending;
}

static void
on_hangup(void *arg)
{
	struct mcp_reply *reply = arg;

	reply->http = NULL;
	reply->takes_stream = reply->streaming = false;
	for (struct mcp_pending *pending; (pending = find_abandoned(reply)) != NULL;) {
		LIST_REMOVE(pending, link);
		pending->abandoned(pending->arg);
	}
	if (LIST_EMPTY(&reply->pending))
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
send_pieces(struct mcp_reply *reply)
{
	if (!reply->in_pieces)
		http_stream_start_as(reply->http, "application/json");
	for (size_t i = 0; i < json_array_size(reply->responses); i++) {
		char *text = json_format(json_array_get(reply->responses, i));

		http_stream_write(reply->http, reply->in_pieces ? "," : "[", 1);
		http_stream_write(reply->http, text, strlen(text));
		reply->in_pieces = true;
		free(text);
	}
	json_array_clear(reply->responses);
}

static void
send_end(struct mcp_reply *reply)
{
	if (reply->in_pieces)
		http_stream_write(reply->http, "]\n", 2);
	if (reply->streaming || reply->in_pieces)
		http_stream_end(reply->http);
	else if (json_array_size(reply->responses) == 0)
		http_reply(reply->http, reply->status, NULL, NULL, 0);
	else if (reply->is_batch)
		http_reply_json(reply->http, 200, json_incref(reply->responses));
	else
		http_reply_json(
		    reply->http, reply->status, json_incref(json_array_get(reply->responses, 0)));
}

static void
end_if_complete(struct mcp_reply *reply)
{
	if (!reply->closed || !LIST_EMPTY(&reply->pending))
		return;
	if (reply->http != NULL)
		send_end(reply);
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
	if (response_take == NULL || reply->http == NULL) {
		json_decref(response_take);
		return;
	}
	if (reply->is_batch && reply->batch_bytes <= BUDGET_SMALL_BYTES)
		reply->batch_bytes += json_format_length(response_take);
	json_array_append_new(reply->responses, response_take);
	/* Large responses are not gathered here, where the budget would not see them. */
	if (reply->streaming)
		stream_responses(reply);
	else if (reply->batch_bytes > BUDGET_SMALL_BYTES && reply->closed &&
	    !mcp_reply_open_stream(reply))
		send_pieces(reply);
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

bool
mcp_reply_is_awaited(const struct mcp_reply *reply)
{
	return reply->http != NULL;
}

void
mcp_reply_header(struct mcp_reply *reply, const char *name, const char *value)
{
	if (reply->http != NULL && !reply->streaming)
		http_add_header(reply->http, name, value);
}

bool
mcp_reply_open_stream(struct mcp_reply *reply)
{
	if (reply->takes_stream && !reply->streaming && !reply->in_pieces) {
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

	if (reply->http == NULL)
		return;
	reply->is_resumable |= id != NULL;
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
