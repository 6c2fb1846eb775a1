#include "hub/workspace/agent_request.h"

#include <string.h>

#include "hub/gate/policy_set.h"
#include "lib/clock.h"
#include "lib/http/client.h"
#include "lib/http/sse.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/link.h"
#include "protocol/mcp/http.h"

#define MAX_REPLY_BYTES MIB(64)
#define FOREIGN_ERROR_PREFIX "Error: "

struct forward {
	struct http_fetch *fetch;
	char *workspace;
	bool is_foreign, runs_something;
	double timeout_s;
	struct timer *silence; /* with `progress`, in place of the fetch's timeout */
	struct sse_reader events;
	json_t *streamed_answer;
	void (*progress)(json_t *, void *);
	void (*done)(const struct forward_reply *, void *);
	void *arg;
};

bool
forward_cancel(struct forward *forward)
{
	if (forward == NULL)
		return false;
	bool sent = http_fetch_cancel(forward->fetch);
	timer_free(forward->silence);
	sse_clear(&forward->events);
	json_decref(forward->streamed_answer);
	free(forward->workspace);
	free(forward);
	return sent;
}

static enum forward_ending
explain_silence(
    const struct forward *forward, const struct http_response *response, struct error *err)
{
	const char *consequence = forward->runs_something
	    ? "the call was sent and may have run, so check before you repeat it"
	    : "the call did not run";

	if (!response->sent) {
		error_set(err, ERR_UNREACHABLE,
		    "cannot reach the workspace \"%s\" (%s); the call was not sent, so mend that or restart its agent, and try again",
		    forward->workspace, response->failure);
		return FORWARD_NOT_SENT;
	}
	if (response->ending == HTTP_TIMED_OUT)
		error_set(err, ERR_TIMEOUT, "the workspace \"%s\" did not answer within %g s; %s",
		    forward->workspace, forward->timeout_s, consequence);
	else if (response->ending == HTTP_COMPLETE)
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the workspace \"%s\" answered HTTP %d without a JSON result; %s",
		    forward->workspace, response->status, consequence);
	else
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "the workspace \"%s\" gave no whole answer (%s); %s", forward->workspace,
		    response->failure, consequence);
	if (!forward->runs_something && err->code == ERR_OUTCOME_UNKNOWN)
		err->code = ERR_UNREACHABLE;
	return forward->runs_something ? FORWARD_UNKNOWN : FORWARD_NOT_SENT;
}

static enum forward_ending
classify(const struct forward *forward, const struct http_response *response, const json_t *body,
    struct error *err)
{
	const json_t *result = json_object_get(body, "result");

	/* Editor extensions report a failure as a result that starts this way. */
	if (forward->is_foreign &&
	    text_starts_with(json_string_value(result), FOREIGN_ERROR_PREFIX)) {
		error_set(err, ERR_FAILED, "%s", json_string_value(result));
		return FORWARD_FAILED;
	}
	if (response->status == 200 &&
	    (forward->runs_something ? result != NULL : json_is_object(body)))
		return FORWARD_ANSWERED;
	if (!forward->is_foreign && response->status == 409 &&
	    json_is_object(json_object_get(body, "facts")))
		return FORWARD_WRONG_FACTS;
	if (!json_to_error(body, err))
		return explain_silence(forward, response, err);
	if (forward->is_foreign) {
		err->code = ERR_FAILED;
	} else if (err->code == ERR_UNAUTHORIZED) {
		error_set(err, ERR_UNREACHABLE,
		    "another program now has the address of the workspace \"%s\"; the call did not run, so restart its agent",
		    forward->workspace);
		return FORWARD_NOT_SENT;
	}
	return FORWARD_FAILED;
}

static void
on_response(struct http_response *response, void *arg)
{
	struct forward *forward = arg;
	void (*done)(const struct forward_reply *, void *) = forward->done;
	void *done_arg = forward->arg;
	struct forward_reply reply;

	reply.body = forward->streamed_answer != NULL ? json_incref(forward->streamed_answer)
						      : http_response_json(response);
	reply.ending = classify(forward, response, reply.body, &reply.error);
	forward->fetch = NULL;
	forward_cancel(forward);
	done(&reply, done_arg);
	json_decref(reply.body);
}

static void
on_events(struct http_response *response, void *arg)
{
	struct forward *forward = arg;
	struct sse_reader *event = &forward->events;
	struct error ignored;

	while (
	    http_is_event_stream(response) && sse_next(event, &response->body, MAX_REPLY_BYTES)) {
		json_t *value = json_parse(event->data.data, event->data.length, &ignored);

		timer_start(forward->silence, forward->timeout_s);
		if (text_equal(event->name.data, LINK_EVENT_ANSWER) &&
		    forward->streamed_answer == NULL)
			forward->streamed_answer = json_incref(value);
		else if (json_is_object(value))
			forward->progress(value, forward->arg);
		json_decref(value);
	}
}

static void
on_silence(void *arg)
{
	struct forward *forward = arg;
	struct http_response silence = { .ending = HTTP_TIMED_OUT,
		.sent = http_fetch_cancel(forward->fetch),
		.failure = "timed out" };

	on_response(&silence, forward);
}

static struct forward *
start(struct hub *hub, const struct workspace *workspace, const char *route, json_t *message_take,
    double timeout_s, void (*progress)(json_t *report, void *arg),
    void (*done)(const struct forward_reply *reply, void *arg), void *arg)
{
	struct forward *forward = xmalloc(sizeof(*forward));
	char *url = xasprintf("%s%s", workspace->url, route);

	if (workspace->is_local && workspace->checks_facts)
		json_object_set(message_take, "guards", policies_guards(hub));
	if (workspace->checks_facts) {
		char *id = secret_new("", 20);
		double start_within_s = timeout_s > 0 ? timeout_s : hub->options->call_timeout_s;

		json_object_update_new(message_take,
		    json_build("{s:i, s:s, s:I}", "link_version", LINK_VERSION, "id", id,
			"deadline",
			(json_int_t)clock_wall_ms() + (json_int_t)(start_within_s * 1000)));
		free(id);
	}
	*forward = (struct forward){
		.fetch = http_fetch_start(hub->http,
		    &(struct http_options){ .url = url,
			.bearer = workspace->secret,
			.json = message_take,
			.timeout_s = progress != NULL ? 0 : timeout_s,
			.progress = progress != NULL ? on_events : NULL,
			.max_bytes = MAX_REPLY_BYTES },
		    on_response, forward),
		.workspace = xstrdup(workspace->name),
		.is_foreign = !workspace->checks_facts,
		.runs_something = strcmp(route, LINK_INSPECT) != 0,
		.timeout_s = timeout_s,
		.progress = progress,
		.done = done,
		.arg = arg,
	};
	json_decref(message_take);
	free(url);
	return forward;
}

struct forward *
forward_start(struct hub *hub, const struct workspace *workspace, const char *route,
    json_t *message_take, double timeout_s,
    void (*done)(const struct forward_reply *reply, void *arg), void *arg)
{
	return start(hub, workspace, route, message_take, timeout_s, NULL, done, arg);
}

struct forward *
forward_start_reporting(struct hub *hub, const struct workspace *workspace, json_t *message_take,
    double timeout_s, void (*progress)(json_t *report, void *arg),
    void (*done)(const struct forward_reply *reply, void *arg), void *arg)
{
	struct forward *forward =
	    start(hub, workspace, LINK_EXECUTE, message_take, timeout_s, progress, done, arg);

	forward->silence = timer_new(hub->base, on_silence, forward);
	timer_start(forward->silence, timeout_s);
	return forward;
}

json_t *
forward_message(const struct workspace *workspace, const char *caller, const char *tool,
    json_t *arguments, json_t *facts)
{
	if (workspace->checks_facts)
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
