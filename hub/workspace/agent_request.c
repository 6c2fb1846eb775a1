#include "hub/workspace/agent_request.h"

#include <math.h>
#include <string.h>

#include "hub/workspace/team_policy.h"
#include "lib/budget.h"
#include "lib/clock.h"
#include "lib/http/client.h"
#include "lib/http/sse.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/link.h"

#define MAX_REPLY_BYTES MIB(64)
#define FOREIGN_ERROR_PREFIX "Error: "
#define CANCEL_TIMEOUT_S 5
#define PROBE_TIMEOUT_S 2
#define MAX_PROBES 3
#define CHECK_EVERY_S 1
/* libevent's clock is coarser than ours. */
#define TIMER_SLACK_S 0.005

struct agent_request {
	struct hub *hub;
	char *name, *url, *secret; /* of the workspace, which may be removed meanwhile */
	bool is_our_agent;
	char id[32]; /* empty if there is nothing that the agent could abandon */
	int probes;
	struct http_fetch *fetch;
	bool runs_something;
	double timeout_s, counted_from_s;
	struct timer *check;
	bool went_stale, is_paused;
	struct sse_reader events;
	json_t *streamed_answer;
	const struct call_listener *listener;
	void *arg;
};

static struct http_fetch *
fetch(struct agent_request *request, const char *route, struct http_options *options,
    void (*done)(struct http_response *response, void *request))
{
	char *url = xasprintf("%s%s", request->url, route);

	options->url = url;
	options->bearer = request->secret;
	struct http_fetch *started = http_fetch_start(request->hub->http, options, done, request);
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
	if (sent && request->id[0] != '\0') {
		json_t *message =
		    json_build("{s:i, s:s}", "link_version", LINK_VERSION, "id", request->id);

		fetch(request, LINK_CANCEL,
		    &(struct http_options){
			.json = message, .timeout_s = CANCEL_TIMEOUT_S, .max_bytes = KIB(64) },
		    ignore_response);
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

	timer_free(request->check);
	sse_clear(&request->events);
	json_decref(request->streamed_answer);
	free(request->name);
	free(request->url);
	free(request->secret);
	free(request);
	return sent;
}

bool
agent_request_leave(struct agent_request *request)
{
	if (request != NULL)
		request->id[0] = '\0';
	return agent_request_cancel(request);
}

void
agent_request_pause(struct agent_request *request, bool is_paused)
{
	if (request == NULL || request->is_paused == is_paused)
		return;
	request->is_paused = is_paused;
	request->counted_from_s = clock_steady_s();
}

static enum outcome
explain_no_answer(
    const struct agent_request *request, const struct http_response *response, struct error *err)
{
	const char *name = request->name,
		   *consequence = request->runs_something
	    ? "the call was sent and may have run, so check before you repeat it"
	    : "the call did not run";

	if (!response->sent) {
		error_set(err, ERR_UNREACHABLE,
		    "cannot reach the workspace \"%s\" (%s); the call was not sent, so fix that or restart its agent, and try again",
		    name, response->failure);
		return OUTCOME_NOT_SENT;
	}
	if (request->went_stale)
		error_set(err, ERR_TIMEOUT,
		    "the agent of \"%s\" has stopped sending heartbeats; %s", name, consequence);
	else if (response->ending == HTTP_TIMED_OUT)
		error_set(err, ERR_TIMEOUT, "the workspace \"%s\" did not answer within %g s; %s",
		    name, request->timeout_s, consequence);
	else if (response->ending == HTTP_COMPLETE &&
	    json_count_values(buf_text(&response->body)) > JSON_MAX_VALUES)
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the workspace \"%s\" answered without a JSON result of at most %d values; %s",
		    name, JSON_MAX_VALUES, consequence);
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
	bool is_ours = request->is_our_agent;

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
		    request->name);
		return (struct call_reply){ OUTCOME_NOT_SENT, err };
	} else if (err->code == ERR_OUTCOME_UNKNOWN) {
		return (struct call_reply){ OUTCOME_UNKNOWN, err };
	}
	bool ran = !is_ours || json_get_bool(body, "ran", true);
	return (struct call_reply){ ran ? OUTCOME_DONE : OUTCOME_NOT_SENT, err };
}

static void
finish(struct agent_request *request, const struct call_reply *reply)
{
	const struct call_listener *listener = request->listener;
	void *arg = request->arg;

	request->fetch = NULL;
	agent_request_cancel(request);
	listener->done(reply, arg);
}

static struct workspace *
workspace_of(const struct agent_request *request)
{
	return registry_find(request->hub->registry, request->name);
}

/* Other replies of that workspace may be queued behind this one, where the hub cannot see them. */
static void
note_large_reply(struct agent_request *request)
{
	struct workspace *workspace = workspace_of(request);

	request->counted_from_s = clock_steady_s();
	if (workspace != NULL && request->is_our_agent)
		workspace->large_reply_s = request->counted_from_s;
}

static void
on_response(struct http_response *response, void *arg)
{
	struct agent_request *request = arg;
	json_t *body = request->streamed_answer != NULL ? json_incref(request->streamed_answer)
							: http_response_json(response);
	struct error err;
	struct call_reply reply = read_reply(request, response, body, &err);

	if (response->body.length > BUDGET_SMALL_BYTES)
		note_large_reply(request);
	team_policy_update(workspace_of(request), body);
	reply.version = json_get_text(body, "version");
	finish(request, &reply);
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

		request->counted_from_s = clock_steady_s();
		if (text_equal(event->name.data, LINK_EVENT_ANSWER) &&
		    request->streamed_answer == NULL)
			request->streamed_answer = json_incref(value);
		else if (json_is_object(value))
			request->listener->progress(value, request->arg);
		json_decref(value);
	}
}

static void
time_out(struct agent_request *request, bool sent)
{
	on_response(
	    &(struct http_response){
		.ending = HTTP_TIMED_OUT, .sent = sent, .failure = "timed out" },
	    request);
}

/* Waiting for a turn among large replies does not count against the timeout. */
static void
on_check(void *arg)
{
	struct agent_request *request = arg;
	const struct workspace *workspace = workspace_of(request);

	if (http_fetch_waits(request->fetch))
		note_large_reply(request);
	if (request->is_paused)
		request->counted_from_s = clock_steady_s();
	if (workspace != NULL) {
		request->counted_from_s = fmax(request->counted_from_s, workspace->large_reply_s);
		request->went_stale = request->is_our_agent && workspace->stale_since_ms != 0;
	}
	double left_s = request->counted_from_s + request->timeout_s - clock_steady_s();

	/* A stale agent gets no cancel: if it comes back, it finishes the change that it had begun.
	 */
	if (request->went_stale)
		time_out(request, http_fetch_cancel(request->fetch));
	else if (left_s <= 0)
		time_out(request, abandon(request));
	else
		timer_start(request->check, fmin(left_s + TIMER_SLACK_S, CHECK_EVERY_S));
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

static struct agent_request *
request_new(struct hub *hub, const struct workspace *workspace,
    const struct call_listener *listener, void *arg)
{
	struct agent_request *request = xmalloc(sizeof(*request));

	*request = (struct agent_request){
		.hub = hub,
		.name = xstrdup(workspace->name),
		.url = xstrdup(workspace->url),
		.secret = xstrdup_or_null(workspace->secret),
		.is_our_agent = workspace->is_our_agent,
		.check = timer_new(hub->base, on_check, request),
		.listener = listener,
		.arg = arg,
	};
	return request;
}

struct agent_request *
agent_request_start(struct hub *hub, const struct workspace *workspace, const char *route,
    json_t *message_take, double timeout_s, const struct call_listener *listener, void *arg)
{
	struct agent_request *request = request_new(hub, workspace, listener, arg);
	double begin_within_s = timeout_s > 0 ? timeout_s : hub->options->call_timeout_s;

	request->runs_something = strcmp(route, LINK_INSPECT) != 0;
	request->timeout_s = timeout_s;
	request->counted_from_s = clock_steady_s();
	if (workspace->is_our_agent) {
		int64_t now_ms = clock_wall_ms();

		make_id(request->id, sizeof(request->id));
		agent_add_link_fields(hub, workspace, message_take);
		json_object_set_new(message_take, "id", json_string(request->id));
		json_object_set_new(message_take, "time", json_integer(now_ms));
		json_object_set_new(message_take, "deadline",
		    json_integer(now_ms + (int64_t)(begin_within_s * 1000)));
	}
	if (timeout_s > 0)
		timer_start(request->check, fmin(timeout_s, CHECK_EVERY_S));
	request->fetch = fetch(request, route,
	    &(struct http_options){ .json = message_take,
		.progress = listener->progress != NULL ? on_events : NULL,
		.takes_turns = true,
		.max_bytes = MAX_REPLY_BYTES },
	    on_response);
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
	/* Editor extensions expect these, even where the caller left them out. */
	if (text_equal(tool, "terminal_create"))
		json_object_update_missing_new(
		    filled, json_build("{s:s, s:s}", "name", "signalbox", "cwd", ""));
	if (text_equal(tool, "terminal_read"))
		json_object_update_missing_new(filled, json_build("{s:i}", "since_index", 0));
	return json_build("{s:s, s:o}", "tool", tool, "arguments", filled);
}

static void send_probe(struct agent_request *probe);

static void
on_probed(struct http_response *response, void *arg)
{
	struct agent_request *probe = arg;
	/* At the same address, an agent that does not know the secret is a successor. */
	bool is_gone = (probe->is_our_agent && response->status == 401) ||
	    (!response->sent && (response->ending == HTTP_FAILED || !probe->is_our_agent));

	/* A child that a killed agent had just forked keeps its port open for a moment. */
	if (response->sent && response->ending == HTTP_FAILED && probe->probes < MAX_PROBES)
		send_probe(probe);
	else
		finish(probe, &(struct call_reply){ is_gone ? OUTCOME_NOT_SENT : OUTCOME_DONE });
}

static void
send_probe(struct agent_request *probe)
{
	probe->probes++;
	probe->fetch = fetch(probe, LINK_PING,
	    &(struct http_options){ .timeout_s = PROBE_TIMEOUT_S, .max_bytes = KIB(64) },
	    on_probed);
}

struct agent_request *
agent_request_probe(struct hub *hub, const struct workspace *workspace,
    const struct call_listener *listener, void *arg)
{
	struct agent_request *probe = request_new(hub, workspace, listener, arg);

	send_probe(probe);
	return probe;
}
