#include "cli/mcp/bridge.h"

#include <event2/event.h>
#include <sys/queue.h>

#include "cli/mcp/subscriptions.h"
#include "cli/stdio_lines.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/mcp/framing.h"
#include "protocol/mcp/http.h"
#include "protocol/mcp/message.h"

#define MAX_UNDER_WAY 256
/* For `echo REQUEST | signalbox mcp`. A call that takes longer is cancelled. */
#define LINGER_S 3
/* A hub that is being restarted, perhaps with flags of its own, is not raced with a new one. */
#define RESEND_AFTER_S 0.2
#define PATIENT_RESENDS 8

/* One line of the client's, on its way. */
struct post {
	TAILQ_ENTRY(post) link;
	struct relay *relay;
	json_t *message;
	json_t *responses; /* gathered, if the message is a batch */
	struct mcp_exchange *exchange;
	struct timer *resend;
	bool started, answered;
	int resends;
};

struct relay {
	const struct mcp_relay_options *options;
	struct event_base *base;
	struct http_client *http;
	struct mcp_pipe *pipe;
	struct tools_watch *watch;
	TAILQ_HEAD(, post) posts;
	size_t under_way;
	struct timer *dispatch, *linger;
	bool input_ended;
};

static void
post_free(struct post *post)
{
	struct relay *relay = post->relay;

	mcp_exchange_cancel(post->exchange);
	TAILQ_REMOVE(&relay->posts, post, link);
	relay->under_way -= post->started;
	timer_start(relay->dispatch, 0);
	timer_free(post->resend);
	json_decref(post->message);
	json_decref(post->responses);
	free(post);
}

static void
respond(struct post *post, json_t *response_take)
{
	post->answered = true;
	if (post->responses != NULL)
		json_array_append_new(post->responses, response_take);
	else
		mcp_pipe_send(post->relay->pipe, response_take);
}

/* A call's failure is a result, so that the model reads it. */
static void
respond_with_failure(struct post *post, const json_t *request, const char *sentence)
{
	json_t *id = json_object_get(request, "id");

	if (rpc_kind_of(request) != RPC_REQUEST)
		return;
	if (!text_equal(json_get_text(request, "method"), "tools/call")) {
		respond(post, rpc_error(id, RPC_INTERNAL_ERROR, "%s", sentence));
		return;
	}
	json_t *text = json_text(sentence), *result = mcp_tool_result(text, true);

	if (mcp_meta(request, MCP_META_VERSION) != NULL)
		mcp_result_make_stateless(result, "tools/call");
	respond(post, rpc_result(id, result));
	json_decref(text);
}

static bool
has_response(const struct post *post, const json_t *request)
{
	for (size_t i = 0; i < json_array_size(post->responses); i++)
		if (json_equal(json_object_get(json_array_get(post->responses, i), "id"),
			json_object_get(request, "id")))
			return true;
	return false;
}

/* Whatever has had no answer gets `failure`. */
static void
post_finish(struct post *post, const struct error *failure)
{
	if (post->responses == NULL && !post->answered)
		respond_with_failure(post, post->message, failure->message);
	for (size_t i = 0; i < json_array_size(post->message); i++)
		if (!has_response(post, json_array_get(post->message, i)))
			respond_with_failure(
			    post, json_array_get(post->message, i), failure->message);
	if (json_array_size(post->responses) > 0)
		mcp_pipe_send(post->relay->pipe, json_incref(post->responses));
	post_free(post);
}

static void
on_received(json_t *message, const char *event_id UNUSED, void *arg)
{
	struct post *post = arg;

	if (rpc_kind_of(message) == RPC_RESPONSE)
		respond(post, json_incref(message));
	else
		mcp_pipe_send(post->relay->pipe, json_incref(message));
}

static void
explain_silence(const struct http_response *response, struct error *err)
{
	json_t *body = http_response_json(response);

	if (!response->sent)
		error_set(err, ERR_UNREACHABLE, "cannot reach the hub (%s); nothing was sent",
		    response->failure);
	else if (!json_to_error(body, err))
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the hub gave no answer (%s); the call may have run, so check before you repeat it",
		    response->failure != NULL ? response->failure : "its reply held none");
	json_decref(body);
}

static void
on_done(const struct http_response *response, void *arg)
{
	struct post *post = arg;
	struct error err;

	post->exchange = NULL;
	if (!response->sent && post->resends++ < PATIENT_RESENDS) {
		timer_start(post->resend, RESEND_AFTER_S);
		return;
	}
	if (!post->answered || post->responses != NULL)
		explain_silence(response, &err);
	post_finish(post, &err);
}

static void
post_send(void *arg)
{
	struct post *post = arg;
	const struct mcp_relay_options *options = post->relay->options;
	struct error err;
	const char *url = options->endpoint(post->resends == PATIENT_RESENDS, options->arg, &err);

	if (url == NULL) {
		post_finish(post, &err);
		return;
	}
	json_t *headers = mcp_meta(post->message, MCP_META_VERSION) != NULL
	    ? mcp_stateless_headers(post->message, NULL)
	    : NULL;

	tools_watch_connect(post->relay->watch, url);
	post->exchange = mcp_exchange_start(post->relay->http,
	    &(struct mcp_exchange_options){
		.url = url,
		.bearer = options->token,
		.headers = headers,
		.message = post->message,
		.max_bytes = MIB(64),
		.received = on_received,
		.done = on_done,
		.arg = post,
	    });
	json_decref(headers);
}

static void
on_dispatch(void *arg)
{
	struct relay *relay = arg;
	struct post *post;

	TAILQ_FOREACH(post, &relay->posts, link)
		if (!post->started && relay->under_way < MAX_UNDER_WAY) {
			post->started = true;
			relay->under_way++;
			timer_start(post->resend, 0);
		}
	if (relay->input_ended && TAILQ_EMPTY(&relay->posts))
		event_base_loopbreak(relay->base);
}

/* Hanging up is what cancels a call at the hub, and no answer is owed for it. */
static void
cancel_request(struct relay *relay, const json_t *id)
{
	struct post *post;

	TAILQ_FOREACH(post, &relay->posts, link)
		if (json_equal(json_object_get(post->message, "id"), id)) {
			post_free(post);
			return;
		}
}

static void
post_new(struct relay *relay, json_t *message)
{
	struct post *post = xmalloc(sizeof(*post));

	*post = (struct post){
		.relay = relay,
		.message = json_incref(message),
		.responses = json_array_size(message) > 0 ? json_array() : NULL,
		.resend = timer_new(relay->base, post_send, post),
	};
	TAILQ_INSERT_TAIL(&relay->posts, post, link);
	timer_start(relay->dispatch, 0);
}

static void
on_line(const char *text, size_t length, void *arg)
{
	struct relay *relay = arg;
	struct error err;
	json_t *message = text != NULL ? json_parse(text, length, &err) : NULL;
	enum rpc_kind kind = rpc_kind_of(message);
	bool is_taken = tools_watch_take(relay->watch, message);

	if (text == NULL)
		mcp_pipe_send(relay->pipe,
		    rpc_error(NULL, RPC_INVALID_REQUEST, "a message is at most %zu MiB",
			MCP_MESSAGE_MAX_BYTES / MIB(1)));
	else if (message == NULL)
		mcp_pipe_send(relay->pipe, rpc_error(NULL, RPC_PARSE_ERROR, "%s", err.message));
	else if (!is_taken && (kind == RPC_REQUEST || kind == RPC_INVALID))
		post_new(relay, message);
	else if (text_equal(json_get_text(message, "method"), "notifications/cancelled"))
		cancel_request(
		    relay, json_object_get(json_object_get(message, "params"), "requestId"));
	json_decref(message);
}

static void
on_input_ended(void *arg)
{
	struct relay *relay = arg;

	relay->input_ended = true;
	timer_start(relay->linger, LINGER_S);
	timer_start(relay->dispatch, 0);
}

static void
stop(void *base)
{
	event_base_loopbreak(base);
}

void
mcp_relay_run(const struct mcp_relay_options *options)
{
	struct relay relay = { .options = options, .base = loop_new() };
	struct stop_signals *signals = stop_signals_new(relay.base, stop, relay.base);

	TAILQ_INIT(&relay.posts);
	relay.http = http_client_new(relay.base);
	relay.dispatch = timer_new(relay.base, on_dispatch, &relay);
	relay.linger = timer_new(relay.base, stop, relay.base);
	relay.pipe = mcp_pipe_new(relay.base, on_line, on_input_ended, &relay);
	relay.watch = tools_watch_new(relay.http, relay.pipe, options->token);
	tools_watch_connect(relay.watch, options->url);
	event_base_dispatch(relay.base);

	for (struct post *post = TAILQ_FIRST(&relay.posts), *next; post != NULL; post = next) {
		next = TAILQ_NEXT(post, link);
		post_free(post);
	}
	tools_watch_free(relay.watch);
	mcp_pipe_free(relay.pipe);
	timer_free(relay.dispatch);
	timer_free(relay.linger);
	http_client_free(relay.http);
	stop_signals_free(signals);
	event_base_free(relay.base);
}
