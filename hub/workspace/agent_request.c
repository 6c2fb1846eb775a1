#include "hub/workspace/agent_request.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/http/client.h"
#include "lib/http/sse.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/link.h"

#define MAX_REPLY_BYTES MIB(64)
#define FOREIGN_ERROR_PREFIX "Error: "
#define CANCEL_TIMEOUT_S 5
#define PROBE_TIMEOUT_S 2
#define MAX_PROBES 3

/* What is kept of a workspace, which may be removed meanwhile. */
struct address {
	char *name, *url, *secret;
	bool is_our_agent;
};

struct agent_request {
	struct hub *hub;
	struct address to;
	char id[32];
	struct http_fetch *fetch;
	bool runs_something;
	double timeout_s;
	struct timer *timeout;
	struct sse_reader events;
	json_t *streamed_answer;
	const struct call_listener *listener;
	void *arg;
};

struct agent_probe {
	struct hub *hub;
	struct address to;
	struct http_fetch *fetch;
	int count;
	void (*done)(bool is_gone, void *arg);
	void *arg;
};

static struct address
address_of(const struct workspace *workspace)
{
	return (struct address){ xstrdup(workspace->name), xstrdup(workspace->url),
		xstrdup_or_null(workspace->secret), workspace->is_our_agent };
}

static void
address_clear(struct address *address)
{
	free(address->name);
	free(address->url);
	free(address->secret);
}

static struct http_fetch *
fetch(struct hub *hub, const struct address *to, const char *route, struct http_options *options,
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	char *url = xasprintf("%s%s", to->url, route);

	options->url = url;
	options->bearer = to->secret;
	struct http_fetch *started = http_fetch_start(hub->http, options, done, arg);
	free(url);
	return started;
}

static void
ignore_response(struct http_response *response UNUSED, void *arg UNUSED)
{
}

/* Returns whether the request may have been sent. */
static bool
abandon(struct agent_request *request)
{
	bool sent = http_fetch_cancel(request->fetch);

	request->fetch = NULL;
	if (sent && request->to.is_our_agent) {
		json_t *message =
		    json_build("{s:i, s:s}", "link_version", LINK_VERSION, "id", request->id);

		fetch(request->hub, &request->to, LINK_CANCEL,
		    &(struct http_options){
			.json = message, .timeout_s = CANCEL_TIMEOUT_S, .max_bytes = KIB(64) },
		    ignore_response, NULL);
		json_decref(message);
	}
	return sent;
}

bool
agent_request_cancel(struct agent_request *request)
{
	if (request == NULL)
		return false;
	bool sent = abandon(request);

	timer_free(request->timeout);
	sse_clear(&request->events);
	json_decref(request->streamed_answer);
	address_clear(&request->to);
	free(request);
	return sent;
}

static enum outcome
explain_no_answer(
    const struct agent_request *request, const struct http_response *response, struct error *err)
{
	const char *name = request->to.name,
		   *consequence = request->runs_something
	    ? "the call was sent and may have run, so check before you repeat it"
	    : "the call did not run";

	if (!response->sent) {
		error_set(err, ERR_UNREACHABLE,
		    "cannot reach the workspace \"%s\" (%s); the call was not sent, so fix that or restart its agent, and try again",
		    name, response->failure);
		return OUTCOME_NOT_SENT;
	}
	if (response->ending == HTTP_TIMED_OUT)
		error_set(err, ERR_TIMEOUT, "the workspace \"%s\" did not answer within %g s; %s",
		    name, request->timeout_s, consequence);
	else if (response->ending == HTTP_COMPLETE)
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the workspace \"%s\" answered HTTP %d without a JSON result; %s", name,
		    response->status, consequence);
	else
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the workspace \"%s\" gave no whole answer (%s); %s", name, response->failure,
		    consequence);
	if (!request->runs_something && err->code == ERR_OUTCOME_UNKNOWN)
		err->code = ERR_UNREACHABLE;
	return request->runs_something ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT;
}

/* The reply borrows from `body` and `err`. */
static struct call_reply
read_reply(const struct agent_request *request, const struct http_response *response,
    const json_t *body, struct error *err)
{
	json_t *result = json_object_get(body, request->runs_something ? "result" : "preview");
	json_t *facts = json_object_get(body, "facts");
	bool is_ours = request->to.is_our_agent;

	/* Editor extensions report a failure as a result that starts this way. */
	if (!is_ours && json_starts_with(result, FOREIGN_ERROR_PREFIX)) {
		error_set(err, ERR_FAILED, "%s", json_string_value(result));
		return (struct call_reply){ OUTCOME_DONE, err };
	}
	if (response->status == 200 &&
	    (request->runs_something ? result != NULL : json_is_object(body)))
		return (struct call_reply){ OUTCOME_DONE, .result = result };
	if (is_ours && response->status == 409 && json_is_object(facts)) {
		error_set(err, ERR_CONFLICT,
		    "the agent found other files than the hub had assumed; the call did not run");
		return (struct call_reply){ OUTCOME_NOT_SENT, err, .judge_again = true,
			.facts = facts };
	}
	if (!json_to_error(body, err))
		return (struct call_reply){ explain_no_answer(request, response, err), err };
	if (!is_ours) {
		err->code = ERR_FAILED;
	} else if (err->code == ERR_UNAUTHORIZED) {
		error_set(err, ERR_UNREACHABLE,
		    "another program now has the address of the workspace \"%s\"; the call did not run, so restart its agent",
		    request->to.name);
		return (struct call_reply){ OUTCOME_NOT_SENT, err };
	}
	return (struct call_reply){ OUTCOME_DONE, err };
}

static void
on_response(struct http_response *response, void *arg)
{
	struct agent_request *request = arg;
	const struct call_listener *listener = request->listener;
	void *listener_arg = request->arg;
	json_t *body = request->streamed_answer != NULL ? json_incref(request->streamed_answer)
							: http_response_json(response);
	struct error err;
	struct call_reply reply = read_reply(request, response, body, &err);

	request->fetch = NULL;
	agent_request_cancel(request);
	listener->done(&reply, listener_arg);
	json_decref(body);
}

static void
on_events(struct http_response *response, void *arg)
{
	struct agent_request *request = arg;
	struct sse_reader *event = &request->events;
	struct error ignored;

	while (
	    http_is_event_stream(response) && sse_next(event, &response->body, MAX_REPLY_BYTES)) {
		json_t *value = json_parse(event->data.data, event->data.length, &ignored);

		timer_start(request->timeout, request->timeout_s);
		if (text_equal(event->name.data, LINK_EVENT_ANSWER) &&
		    request->streamed_answer == NULL)
			request->streamed_answer = json_incref(value);
		else if (json_is_object(value))
			request->listener->progress(value, request->arg);
		json_decref(value);
	}
}

static void
on_timeout(void *request)
{
	on_response(
	    &(struct http_response){
		.ending = HTTP_TIMED_OUT, .sent = abandon(request), .failure = "timed out" },
	    request);
}

void
agent_add_link_fields(const struct hub *hub, const struct workspace *workspace, json_t *message)
{
	json_object_set_new(message, "link_version", json_integer(LINK_VERSION));
	if (workspace->is_local)
		json_object_set(message, "guards", hub->guards);
}

/* The random part keeps them apart from the ids of a hub that ran before. */
static void
make_id(char *id, size_t size)
{
	static char *run;
	static unsigned long long count;

	if (run == NULL)
		run = secret_new("", 10);
	snprintf(id, size, "%s-%llu", run, ++count);
}

struct agent_request *
agent_request_start(struct hub *hub, const struct workspace *workspace, const char *route,
    json_t *message_take, double timeout_s, const struct call_listener *listener, void *arg)
{
	struct agent_request *request = xmalloc(sizeof(*request));
	double begin_within_s = timeout_s > 0 ? timeout_s : hub->options->call_timeout_s;

	*request = (struct agent_request){
		.hub = hub,
		.to = address_of(workspace),
		.runs_something = strcmp(route, LINK_INSPECT) != 0,
		.timeout_s = timeout_s,
		.timeout = timer_new(hub->base, on_timeout, request),
		.listener = listener,
		.arg = arg,
	};
	if (workspace->is_our_agent) {
		make_id(request->id, sizeof(request->id));
		agent_add_link_fields(hub, workspace, message_take);
		json_object_set_new(message_take, "id", json_string(request->id));
		json_object_set_new(message_take, "deadline",
		    json_integer(clock_wall_ms() + (int64_t)(begin_within_s * 1000)));
	}
	if (timeout_s > 0)
		timer_start(request->timeout, timeout_s);
	request->fetch = fetch(hub, &request->to, route,
	    &(struct http_options){ .json = message_take,
		.progress = listener->progress != NULL ? on_events : NULL,
		.max_bytes = MAX_REPLY_BYTES },
	    on_response, request);
	json_decref(message_take);
	return request;
}

json_t *
agent_call_message(const struct workspace *workspace, const char *caller, const char *tool,
    json_t *arguments, json_t *facts)
{
	if (workspace->is_our_agent)
		return json_build("{s:s, s:O, s:O*, s:s}", "tool", tool, "arguments", arguments,
		    "facts", facts, "caller", caller);

	json_t *filled = json_copy(arguments);
	/* Editor extensions expect both of these, even where the caller gave neither. */
	if (text_equal(tool, "terminal_create")) {
		json_t *expected = json_build("{s:s, s:s}", "name", "signalbox", "cwd", "");
		json_object_update_missing(filled, expected);
		json_decref(expected);
	}
	return json_build("{s:s, s:o}", "tool", tool, "arguments", filled);
}

void
agent_probe_cancel(struct agent_probe *probe)
{
	if (probe == NULL)
		return;
	http_fetch_cancel(probe->fetch);
	address_clear(&probe->to);
	free(probe);
}

static void send_probe(struct agent_probe *probe);

static void
on_probed(struct http_response *response, void *arg)
{
	struct agent_probe *probe = arg, ended = *probe;

	/* A child that a killed agent had just forked keeps its port open for a moment. */
	if (response->sent && response->ending == HTTP_FAILED && probe->count < MAX_PROBES) {
		send_probe(probe);
		return;
	}
	probe->fetch = NULL;
	agent_probe_cancel(probe);
	/* At the same address, an agent that does not know the secret is a successor. */
	if (ended.to.is_our_agent && response->status == 401)
		ended.done(true, ended.arg);
	else
		ended.done(
		    !response->sent && (response->ending == HTTP_FAILED || !ended.to.is_our_agent),
		    ended.arg);
}

static void
send_probe(struct agent_probe *probe)
{
	probe->count++;
	probe->fetch = fetch(probe->hub, &probe->to, LINK_PING,
	    &(struct http_options){ .timeout_s = PROBE_TIMEOUT_S, .max_bytes = KIB(64) }, on_probed,
	    probe);
}

struct agent_probe *
agent_probe_start(struct hub *hub, const struct workspace *workspace,
    void (*done)(bool is_gone, void *arg), void *arg)
{
	struct agent_probe *probe = xmalloc(sizeof(*probe));

	*probe = (struct agent_probe){
		.hub = hub, .to = address_of(workspace), .done = done, .arg = arg
	};
	send_probe(probe);
	return probe;
}
