#include "cli/client/client.h"

#include <event2/event.h>

#include "cli/ui/print.h"
#include "lib/clock.h"
#include "lib/http/sse.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define REQUEST_TIMEOUT_S 30
#define MAX_REPLY_BYTES MIB(256)

struct client_stream {
	struct client *client;
	struct http_fetch *fetch;
	struct sse_reader reader;
	bool open;
	void (*event)(const char *name, json_t *data, void *arg);
	void (*ended)(const struct error *err, void *arg);
	void *arg;
};

static void
on_signal(void *client)
{
	((struct client *)client)->interrupted = true;
}

void
client_open(struct client *client, const struct invocation *invocation)
{
	*client = (struct client){
		.invocation = invocation,
		.hub_url = invocation->hub_url,
		.base = loop_new(),
		.timeout_s = REQUEST_TIMEOUT_S,
	};
	client->http = http_client_new(client->base);
	client->signals = stop_signals_new(client->base, on_signal, client);
}

void
client_close(struct client *client)
{
	http_client_free(client->http);
	stop_signals_free(client->signals);
	event_base_free(client->base);
}

const char *
client_callers_token(const struct invocation *invocation)
{
	if (invocation->token == NULL)
		return NULL;
	char *path = xasprintf("%s/" STATE_TOKEN_FILE, invocation->state_dir);
	struct error ignored;
	char *operators = state_read_token(path, &ignored);
	bool is_operators = text_equal(invocation->token, operators);

	free(operators);
	free(path);
	return is_operators ? NULL : invocation->token;
}

/* Looked up each time, as the hub may have started or ended since. */
static char *
current_token(const struct client *client)
{
	const struct invocation *invocation = client->invocation;

	if (client->as_caller)
		return xstrdup_or_null(client_callers_token(invocation));
	return invocation->token != NULL
	    ? xstrdup(invocation->token)
	    : state_operator_token(invocation->state_dir, client->hub_url);
}

bool
client_is_operator(const struct client *client)
{
	char *token = current_token(client);
	char *operators = state_operator_token(client->invocation->state_dir, client->hub_url);
	bool same = text_equal(token, operators);

	free(token);
	free(operators);
	return same;
}

bool
client_wait(struct client *client, const bool *done)
{
	while (!*done && !client->interrupted)
		event_base_loop(client->base, EVLOOP_ONCE);
	return *done;
}

static void
on_deadline(void *expired)
{
	*(bool *)expired = true;
}

bool
client_wait_at_most(struct client *client, const bool *done, double timeout_s)
{
	bool expired = false;
	struct timer *deadline = timer_new(client->base, on_deadline, &expired);

	timer_start(deadline, timeout_s);
	while (!*done && !expired && !client->interrupted)
		event_base_loop(client->base, EVLOOP_ONCE);
	timer_free(deadline);
	return *done;
}

static struct http_fetch *PRINTF_LIKE(6, 0) start(struct client *client,
    struct http_options options, void (*done)(struct http_response *, void *), void *arg,
    json_t *body_take, const char *route, va_list args)
{
	char *path = xvasprintf(route, args);
	char *url = xasprintf("%s%s", client->hub_url, path);
	char *token = current_token(client);

	options.url = url;
	options.bearer = token;
	options.json = body_take;
	options.max_bytes = MAX_REPLY_BYTES;
	struct http_fetch *fetch = http_fetch_start(client->http, &options, done, arg);
	json_decref(body_take);
	free(token);
	free(url);
	free(path);
	return fetch;
}

static void
explain_no_hub(const struct client *client, const char *cause, struct error *err)
{
	struct url url;
	int port;

	if (state_hub(client->invocation->state_dir, &port) != 0 &&
	    url_parse(client->hub_url, &url, err) == 0 && url.port != port)
		error_set(err, ERR_UNREACHABLE,
		    "no hub at %s (%s), but one runs on port %d; add --hub http://127.0.0.1:%d",
		    client->hub_url, cause, port, port);
	else
		error_set(err, ERR_UNREACHABLE, "no hub at %s (%s); start one with `signalbox up`",
		    client->hub_url, cause);
}

json_t *
client_read_reply(
    const struct client *client, const struct http_response *response, struct error *err)
{
	json_t *reply = http_response_json(response);

	if ((response->status == 200 || response->status == 202) && json_is_object(reply))
		return reply;
	if (!response->sent)
		explain_no_hub(client, response->failure, err);
	else if (response->ending != HTTP_COMPLETE)
		error_set(err, ERR_OUTCOME_UNKNOWN, "the hub at %s stopped answering (%s)",
		    client->hub_url, response->failure);
	else if (json_get_text(reply, "code") == NULL || !json_to_error(reply, err))
		error_set(err, ERR_CONFLICT,
		    "the program at %s is not a signalbox hub (it answered HTTP %d)",
		    client->hub_url, response->status);
	else if (err->code == ERR_UNAUTHORIZED && client->as_caller)
		error_set(err, err->code,
		    "the hub at %s wants a caller's token that it knows; save one from `signalbox token add NAME` in a file, and run `signalbox setup CLIENT --hooks --token-file FILE`",
		    client->hub_url);
	else if (err->code == ERR_UNAUTHORIZED && client->invocation->token == NULL)
		error_set(err, err->code,
		    "this needs a token, and the hub at %s does not use the state folder %s, or that is its --remote address; give its --state-dir and main address, or a --token-file",
		    client->hub_url, client->invocation->state_dir);
	json_decref(reply);
	return NULL;
}

struct http_fetch *
client_start(struct client *client, void (*done)(struct http_response *response, void *arg),
    void *arg, CLIENT_ROUTE)
{
	va_list args;

	va_start(args, route);
	struct http_fetch *fetch = start(
	    client, (struct http_options){ .method = method }, done, arg, body_take, route, args);
	va_end(args);
	return fetch;
}

static void
on_hub_reply(struct http_response *response, void *arg)
{
	struct client_probe *probe = arg;

	probe->done = true;
	probe->status = response->status;
	probe->reply = client_read_reply(probe->client, response, &probe->err);
}

static json_t *PRINTF_LIKE(5, 0) request(struct client *client, struct error *err,
    const char *method, json_t *body_take, const char *route, va_list args)
{
	struct client_probe probe = { .client = client };
	struct http_fetch *fetch =
	    start(client, (struct http_options){ .method = method, .timeout_s = client->timeout_s },
		on_hub_reply, &probe, body_take, route, args);

	if (!client_wait(client, &probe.done)) {
		http_fetch_cancel(fetch);
		error_set(err, ERR_FAILED, "interrupted");
	} else if (probe.reply == NULL) {
		*err = probe.err;
	}
	return probe.reply;
}

json_t *
client_request(struct client *client, struct error *err, CLIENT_ROUTE)
{
	va_list args;

	va_start(args, route);
	json_t *reply = request(client, err, method, body_take, route, args);
	va_end(args);
	return reply;
}

int
client_print(const struct invocation *invocation, void (*print)(const json_t *reply),
    json_t *reply_take, const struct error *err)
{
	if (reply_take == NULL)
		return command_fail(err);
	(invocation->json ? print_json : print)(reply_take);
	json_decref(reply_take);
	return EXIT_SUCCESS;
}

int
client_show(const struct invocation *invocation, void (*print)(const json_t *reply), CLIENT_ROUTE)
{
	struct client client;
	struct error err;
	va_list args;

	client_open(&client, invocation);
	va_start(args, route);
	json_t *reply = request(&client, &err, method, body_take, route, args);
	va_end(args);
	client_close(&client);
	return client_print(invocation, print, reply, &err);
}

void
client_stream_cancel(struct client_stream *stream)
{
	if (stream == NULL)
		return;
	http_fetch_cancel(stream->fetch);
	sse_clear(&stream->reader);
	free(stream);
}

static void
on_stream_progress(struct http_response *response, void *arg)
{
	struct client_stream *stream = arg;
	struct error ignored;

	if (response->status != 200 || !http_is_event_stream(response))
		return;
	if (!stream->open)
		stream->event("open", NULL, stream->arg);
	stream->open = true;
	while (sse_next(&stream->reader, &response->body, MAX_REPLY_BYTES)) {
		json_t *data =
		    json_parse(stream->reader.data.data, stream->reader.data.length, &ignored);
		stream->event(buf_text(&stream->reader.name), data, stream->arg);
		json_decref(data);
	}
}

static void
on_stream_done(struct http_response *response, void *arg)
{
	struct client_stream *stream = arg;
	bool orderly = stream->open && response->ending == HTTP_COMPLETE;
	struct error err;

	error_set(&err, ERR_FAILED, "the hub at %s sent no events", stream->client->hub_url);
	if (!orderly)
		json_decref(client_read_reply(stream->client, response, &err));
	stream->fetch = NULL;
	stream->ended(orderly ? NULL : &err, stream->arg);
	client_stream_cancel(stream);
}

struct client_stream *
client_follow(struct client *client, void (*event)(const char *name, json_t *data, void *arg),
    void (*ended)(const struct error *err, void *arg), void *arg, CLIENT_ROUTE)
{
	struct client_stream *stream = xmalloc(sizeof(*stream));
	struct http_options options = { .method = method,
		.headers = (const char *[]){ "Accept: text/event-stream", NULL },
		.progress = on_stream_progress };
	va_list args;

	*stream =
	    (struct client_stream){ .client = client, .event = event, .ended = ended, .arg = arg };
	va_start(args, route);
	stream->fetch = start(client, options, on_stream_done, stream, body_take, route, args);
	va_end(args);
	return stream;
}

static void
on_server_reply(struct http_response *response, void *arg)
{
	struct client_probe *probe = arg;

	probe->done = true;
	probe->status = response->status;
	if (response->ending != HTTP_COMPLETE)
		error_set(&probe->err, ERR_UNREACHABLE, "%s", response->failure);
	else if (response->status != 200)
		error_set(&probe->err, ERR_FAILED, "it answered HTTP %d", response->status);
	else if ((probe->reply = http_response_json(response)) == NULL)
		error_set(&probe->err, ERR_FAILED, "its answer is not JSON");
}

void
client_probe_run(struct client *client, struct client_probe *probes, size_t count, double timeout_s)
{
	double deadline_s = clock_steady_s() + timeout_s;

	for (struct client_probe *probe = probes; probe < probes + count; probe++) {
		struct http_options elsewhere = { .url = probe->target, .max_bytes = MIB(4) };

		probe->client = client;
		probe->fetch = probe->target[0] == '/'
		    ? client_start(client, on_hub_reply, probe, "GET", NULL, "%s", probe->target)
		    : http_fetch_start(client->http, &elsewhere, on_server_reply, probe);
	}
	for (struct client_probe *probe = probes; probe < probes + count; probe++) {
		if (!client_wait_at_most(client, &probe->done, deadline_s - clock_steady_s())) {
			http_fetch_cancel(probe->fetch);
			error_set(&probe->err, ERR_TIMEOUT, "no answer within %g s", timeout_s);
		}
	}
}

void
client_probe_clear(struct client_probe *probe)
{
	free(probe->target);
	json_decref(probe->reply);
}
