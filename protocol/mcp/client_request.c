/* A session's requests: ids, paging, progress, timeouts and cancellation. */
#include <string.h>

#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/mcp/client.h"
#include "protocol/mcp/client_internal.h"
#include "protocol/mcp/framing.h"
#include "protocol/mcp/message.h"

#define ERROR_SHOWN_BYTES 1500

struct mcp_request {
	TAILQ_ENTRY(mcp_request) link;
	struct mcp_client *client;
	json_int_t id; /* 0 while it waits for a session, and once it has failed */
	char *method, *gather;
	json_t *params, *input_schema;
	json_t *gathered;
	size_t pages, gathered_bytes, gathered_values;
	double timeout_s;
	struct timer *timer;
	bool requeued;
	struct error *failure; /* waiting to be reported */
	void (*progress)(json_t *, void *);
	void (*done)(json_t *, const struct error *, void *);
	void *arg;
};

static void
request_send(struct mcp_request *request)
{
	json_t *params = json_copy(request->params);
	json_t *meta = json_object();

	request->id = ++request->client->last_id;
	json_t *id = json_integer(request->id);

	json_object_update(meta, json_object_get(params, "_meta"));
	json_object_del(meta, "progressToken");
	json_object_del(meta, MCP_META_VERSION);
	json_object_del(meta, MCP_META_CAPABILITIES);
	json_object_del(meta, MCP_META_CLIENT);
	if (request->progress != NULL)
		json_object_set(meta, "progressToken", id);
	json_object_del(params, "_meta");
	if (json_object_size(meta) > 0)
		json_object_set(params, "_meta", meta);
	mcp_client_send(request->client, request->id, rpc_request(id, request->method, params),
	    request->input_schema);
	json_decref(meta);
	json_decref(id);
}

/* Stops waiting for the answer. Returns whether the server may have got the request. */
static bool
request_withdraw(struct mcp_request *request)
{
	struct mcp_transport *transport = request->client->transport;
	bool sent = request->id != 0 && transport->drop(transport, request->id);

	request->id = 0;
	return sent;
}

static bool
request_abort(struct mcp_request *request)
{
	struct mcp_client *client = request->client;
	json_int_t id = request->id;

	if (!request_withdraw(request))
		return false;
	/* Closing its stream is how a stateless request is cancelled over HTTP. */
	if (!client->stateless || client->options.transport == MCP_STDIO)
		mcp_client_send(client, 0,
		    rpc_notification(
			"notifications/cancelled", json_build("{s:I}", "requestId", id)),
		    NULL);
	return true;
}

static void
request_free(struct mcp_request *request)
{
	TAILQ_REMOVE(&request->client->requests, request, link);
	timer_free(request->timer);
	json_decref(request->params);
	json_decref(request->input_schema);
	json_decref(request->gathered);
	free(request->method);
	free(request->gather);
	free(request->failure);
	free(request);
}

static void
request_finish(struct mcp_request *request, json_t *response, const struct error *err)
{
	void (*done)(json_t *, const struct error *, void *) = request->done;
	void *arg = request->arg;

	request_free(request);
	done(response, err, arg);
}

/* The time is up, or a failure waits to be reported. */
static void
on_timer(void *arg)
{
	struct mcp_request *request = arg;
	struct error why;

	if (request->failure != NULL) {
		why = *request->failure;
	} else {
		if (request_abort(request))
			error_set(
			    &why, ERR_TIMEOUT, "it did not answer within %g s", request->timeout_s);
		else
			error_set(&why, ERR_UNREACHABLE, "it was not ready within %g s",
			    request->timeout_s);
		mcp_client_explain(request->client, &why);
	}
	request_finish(request, NULL, &why);
}

static void
restart_timer(struct mcp_request *request)
{
	if (request->timeout_s > 0)
		timer_start(request->timer, request->timeout_s);
}

struct mcp_request *
mcp_request_start(struct mcp_client *client, const struct mcp_request_options *options)
{
	struct mcp_request *request = xmalloc(sizeof(*request));

	*request = (struct mcp_request){
		.client = client,
		.method = xstrdup(options->method),
		.gather = xstrdup_or_null(options->gather),
		.params = json_object(),
		.input_schema = json_incref((json_t *)options->input_schema),
		.gathered = json_array(),
		.timeout_s = options->timeout_s,
		.timer = timer_new(client->base, on_timer, request),
		.progress = options->progress,
		.done = options->done,
		.arg = options->arg,
	};
	json_object_update(request->params, (json_t *)options->params);
	TAILQ_INSERT_TAIL(&client->requests, request, link);
	restart_timer(request);
	if (client->state == MCP_OPEN)
		request_send(request);
	else
		mcp_client_open(client);
	return request;
}

bool
mcp_request_cancel(struct mcp_request *request)
{
	if (request == NULL)
		return false;
	bool sent = request->failure != NULL ? request->failure->code != ERR_UNREACHABLE
					     : request_abort(request);
	request_free(request);
	return sent;
}

struct mcp_request *
mcp_request_find(const struct mcp_client *client, double id)
{
	struct mcp_request *request;

	TAILQ_FOREACH(request, &client->requests, link)
		if (request->id != 0 && (double)request->id == id)
			return request;
	return NULL;
}

void
mcp_request_fail(struct mcp_request *request, const struct error *why)
{
	request_withdraw(request);
	request->failure = memcpy(xmalloc(sizeof(*why)), why, sizeof(*why));
	timer_start(request->timer, 0);
}

/* Returns whether `result` now holds the whole list. */
static bool
gather_page(struct mcp_request *request, json_t *result)
{
	json_t *cursor = json_object_get(result, "nextCursor");
	json_t *items = json_object_get(result, request->gather);
	struct error why;

	json_array_extend(request->gathered, items);
	if (json_string_length(cursor) == 0) {
		json_object_del(result, "nextCursor");
		json_object_set(result, request->gather, request->gathered);
		return true;
	}
	char *text = json_format(items);

	request->gathered_bytes += strlen(text);
	request->gathered_values += json_count_values(text);
	free(text);
	if (++request->pages >= MCP_MAX_PAGES || request->gathered_bytes > MCP_MESSAGE_MAX_BYTES ||
	    request->gathered_values > JSON_MAX_VALUES) {
		error_set(&why, ERR_TOO_LARGE,
		    "its list goes on past %d pages, %zu MiB or %d values", MCP_MAX_PAGES,
		    MCP_MESSAGE_MAX_BYTES / MIB(1), JSON_MAX_VALUES);
		mcp_request_fail(request, &why);
	} else {
		json_object_set(request->params, "cursor", cursor);
		request_send(request);
	}
	return false;
}

void
mcp_request_answered(struct mcp_request *request, json_t *response)
{
	json_t *result = json_object_get(response, "result");

	request_withdraw(request);
	if (request->gather == NULL || !json_is_object(result) || gather_page(request, result))
		request_finish(request, response, NULL);
}

void
mcp_request_progressed(struct mcp_request *request, json_t *params)
{
	if (request->progress == NULL)
		return;
	restart_timer(request);
	request->progress(params, request->arg);
}

bool
mcp_request_requeue(struct mcp_request *request)
{
	if (request->requeued)
		return false;
	request_withdraw(request);
	request->requeued = true;
	return true;
}

void
mcp_requests_send_waiting(struct mcp_client *client)
{
	struct mcp_request *request;

	TAILQ_FOREACH(request, &client->requests, link)
		if (request->id == 0 && request->failure == NULL)
			request_send(request);
}

void
mcp_requests_fail_all(struct mcp_client *client, const struct error *why)
{
	struct mcp_request *request;
	struct error own = *why;

	TAILQ_FOREACH(request, &client->requests, link)
		if (request->failure == NULL) {
			own.code =
			    request_withdraw(request) ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE;
			mcp_request_fail(request, &own);
		}
}

void
mcp_requests_cancel_all(struct mcp_client *client)
{
	for (struct mcp_request *request = TAILQ_FIRST(&client->requests), *next; request != NULL;
	     request = next) {
		next = TAILQ_NEXT(request, link);
		mcp_request_cancel(request);
	}
}

bool
mcp_requests_under_way(const struct mcp_client *client)
{
	struct mcp_request *request;

	TAILQ_FOREACH(request, &client->requests, link)
		if (request->id != 0)
			return true;
	return false;
}

json_t *
mcp_response_result(const json_t *response, struct error *err)
{
	json_t *result = json_object_get(response, "result");
	const json_t *error = json_object_get(response, "error");
	const char *message = json_string_value(json_object_get(error, "message"));

	if (json_is_object(result))
		return result;
	if (result != NULL) {
		error_set(
		    err, ERR_FAILED, "its result is %s, not an object", json_type_phrase(result));
		return NULL;
	}
	char *shown = text_escaped(message != NULL ? message : "an error", ERROR_SHOWN_BYTES);
	error_set(err, ERR_FAILED, "%s (code %.0f)", shown, json_get_number(error, "code", 0));
	free(shown);
	return NULL;
}
