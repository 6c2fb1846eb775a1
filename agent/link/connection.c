#include "agent/link/connection.h"

#include "agent/link/link.h"
#include "agent/team_policy.h"
#include "lib/http/sse.h"
#include "lib/text.h"
#include "protocol/link.h"

#define EVENT_MAX_BYTES KIB(64)

struct request {
	struct http_fetch *fetch;
	struct sse_reader events;
	json_t *answer; /* {result} or an error, once it has come */
	void (*held)(void *arg);
	void (*done)(void *arg, const struct error *refusal);
	void *arg;
};

static void
cancel(void *handle)
{
	struct request *request = handle;

	http_fetch_cancel(request->fetch);
	sse_clear(&request->events);
	json_decref(request->answer);
	free(request);
}

/* Returns whether the hub said that the operator is asked. */
static bool
read_events(struct request *request, struct http_response *response)
{
	struct sse_reader *event = &request->events;
	struct error ignored;
	bool is_held = false;

	while (request->answer == NULL && http_is_event_stream(response) &&
	    sse_next(event, &response->body, EVENT_MAX_BYTES)) {
		is_held = text_equal(buf_text(&event->name), LINK_EVENT_HELD);
		if (!is_held)
			request->answer =
			    json_parse(buf_text(&event->data), event->data.length, &ignored);
	}
	return is_held;
}

static void
on_progress(struct http_response *response, void *arg)
{
	struct request *request = arg;

	if (read_events(request, response))
		request->held(request->arg);
}

static void
on_response(struct http_response *response, void *arg)
{
	struct request *request = arg;
	struct error err;

	request->fetch = NULL;
	read_events(request, response);
	if (request->answer == NULL)
		request->answer = http_response_json(response);
	bool is_allowed =
	    response->status == 200 && json_object_get(request->answer, "result") != NULL;

	if (!is_allowed && !json_to_error(request->answer, &err))
		error_set(&err, ERR_UNREACHABLE, "the hub, which has to allow it, did not answer");
	request->done(request->arg, is_allowed ? NULL : &err);
	cancel(request);
}

static void *
ask(void *gate_arg, const struct connection_question *question)
{
	struct agent *agent = gate_arg;
	struct request *request = xmalloc(sizeof(*request));

	*request = (struct request){
		.held = question->held, .done = question->done, .arg = question->arg
	};
	request->fetch = link_post_for_events(agent->link, LINK_CONNECT,
	    json_build("{s:o, s:o, s:O?, s:o}", "host", json_text(question->host), "command",
		json_text(question->command != NULL ? question->command : ""), "origin",
		question->origin, LINK_TEAM_POLICY, team_policy_read(agent->root)),
	    on_progress, on_response, request);
	return request;
}

const struct connection_gate link_connection_gate = { ask, cancel };
