#include "agent/link/hub_call.h"

#include "agent/link/link.h"
#include "lib/http/sse.h"
#include "lib/http/url.h"
#include "lib/text.h"
#include "protocol/chat.h"

#define RESULT_MAX_BYTES MIB(32)

struct hub_call {
	struct http_fetch *fetch;
	struct sse_reader reader;
	json_t *answer; /* {result} or an error, once it has come */
	bool is_held, has_approval;
	const struct hub_call_handlers *handlers;
	void *arg;
};

void
hub_call_cancel(struct hub_call *call)
{
	if (call == NULL)
		return;
	http_fetch_cancel(call->fetch);
	sse_clear(&call->reader);
	json_decref(call->answer);
	free(call);
}

bool
hub_call_is_held(const struct hub_call *call)
{
	return call != NULL && call->is_held;
}

static void
on_progress(struct http_response *response, void *arg)
{
	struct hub_call *call = arg;
	struct error ignored;

	if (!http_is_event_stream(response))
		return;
	while (call->answer == NULL && sse_next(&call->reader, &response->body, RESULT_MAX_BYTES)) {
		json_t *value =
		    json_parse(buf_text(&call->reader.data), call->reader.data.length, &ignored);

		bool asks = text_equal(buf_text(&call->reader.name), "approval");

		/* A call whose command's connection is asked about has begun. */
		call->is_held = asks && !text_equal(json_get_text(value, "action"), "connect");
		if (!asks && !text_equal(buf_text(&call->reader.name), CHAT_RELEASED_EVENT)) {
			call->answer = value;
			continue;
		}
		if (asks && value != NULL)
			call->handlers->held(value, call->arg);
		else if (call->has_approval && call->handlers->released != NULL)
			call->handlers->released(call->arg);
		call->has_approval = asks;
		json_decref(value);
	}
}

static void
explain_failure(
    const struct http_response *response, const json_t *answer, struct hub_call_outcome *outcome)
{
	if (response->status == 401) {
		outcome->hub_lost = true;
		error_set(&outcome->err, ERR_UNREACHABLE,
		    "the hub no longer honours this turn, as it was restarted or the caller's token was revoked; the call did not run");
	} else if (json_to_error(answer, &outcome->err)) {
		outcome->unanswered = json_get_bool(answer, "unanswered", false);
	} else if (response->ending == HTTP_TOO_LARGE) {
		error_set(
		    &outcome->err, ERR_TOO_LARGE, "the call ran, but its result is over 32 MiB");
	} else {
		outcome->hub_lost = true;
		error_set(&outcome->err, response->sent ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
		    "the hub went away; the call %s",
		    response->sent ? "may have run" : "did not run");
	}
}

static void
on_response(struct http_response *response, void *arg)
{
	struct hub_call *call = arg;

	call->fetch = NULL;
	on_progress(response, call);
	if (call->answer == NULL)
		call->answer = http_response_json(response);

	struct hub_call_outcome outcome = { .result = json_object_get(call->answer, "result") };
	if (outcome.result == NULL)
		explain_failure(response, call->answer, &outcome);
	call->handlers->done(&outcome, call->arg);
	hub_call_cancel(call);
}

struct hub_call *
hub_call_start(struct agent *agent, const struct hub_call_request *request,
    const struct hub_call_handlers *handlers, void *arg)
{
	struct hub_call *call = xcalloc(1, sizeof(*call));
	char *workspace = url_encode(link_name(agent->link)), *tool = url_encode(request->tool);
	char *url =
	    xasprintf("%s/api/workspaces/%s/tools/%s", agent->options->hub_url, workspace, tool);
	char *mode = xasprintf(CHAT_MODE_HEADER ": %s", mode_name(request->mode));
	char *tag = xasprintf(CHAT_TAG_HEADER ": %s", request->tag != NULL ? request->tag : "-");
	char *session =
	    xasprintf(CHAT_SESSION_HEADER ": %s", request->session != NULL ? request->session : "");
	struct http_options options = {
		.url = url,
		.bearer = request->ticket,
		.headers = (const char *const[]){ "Accept: text/event-stream", mode, tag, session,
		    request->read_only ? CHAT_READ_ONLY_HEADER ": true" : NULL, NULL },
		.json = request->arguments,
		.max_bytes = RESULT_MAX_BYTES,
		.progress = on_progress,
	};

	call->handlers = handlers;
	call->arg = arg;
	call->fetch = http_fetch_start(agent->http, &options, on_response, call);
	free(tag);
	free(session);
	free(mode);
	free(url);
	free(tool);
	free(workspace);
	return call;
}
