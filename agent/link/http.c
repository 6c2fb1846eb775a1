#include "agent/link/http.h"

#include <stdio.h>

#include "agent/link/dispatch.h"
#include "agent/link/link.h"
#include "lib/http/url.h"
#include "lib/secret.h"
#include "protocol/link.h"

/* A request and the job that answers it. */
struct exchange {
	struct http_request *request;
	struct job *job;
	bool streaming;
};

static void
on_progress(void *arg, const json_t *report)
{
	struct exchange *exchange = arg;

	if (!exchange->streaming)
		http_stream_start(exchange->request);
	exchange->streaming = true;
	http_stream_event(exchange->request, LINK_EVENT_PROGRESS, report);
}

static int
status_of(const json_t *answer)
{
	const char *code = json_get_text(answer, "code");

	if (code != NULL)
		return error_code_status(error_code_from_name(code));
	return json_object_get(answer, "facts") != NULL ? 409 : 200;
}

static void
on_answer(void *arg, json_t *answer_take)
{
	struct exchange *exchange = arg;

	if (exchange->streaming) {
		http_stream_event(exchange->request, LINK_EVENT_ANSWER, answer_take);
		http_stream_end(exchange->request);
		json_decref(answer_take);
	} else {
		http_reply_json(exchange->request, status_of(answer_take), answer_take);
	}
	free(exchange);
}

static void
on_hangup(void *arg)
{
	struct exchange *exchange = arg;

	job_abandon(exchange->job);
	free(exchange);
}

static void
on_request(struct http_request *request, void *arg)
{
	static const struct job_callbacks callbacks = { on_progress, on_answer };
	struct agent *agent = arg;
	struct error err;

	if (!secret_equal(http_bearer(request), link_secret(agent->link))) {
		http_reply_errorf(request, ERR_UNAUTHORIZED,
		    "this agent answers only its hub; send the call there");
		return;
	}
	json_t *message = http_body_object(request, &err);
	if (message == NULL) {
		http_reply_error(request, &err);
		return;
	}
	struct exchange *exchange = xmalloc(sizeof(*exchange));
	*exchange = (struct exchange){ .request = request,
		.job = job_new(agent, message, &callbacks, exchange) };
	http_on_hangup(request, on_hangup, exchange);
	link_dispatch(agent, http_path(request), exchange->job);
}

struct http_server *
link_http_new(struct agent *agent)
{
	return http_server_new(agent->base, on_request, agent);
}

char *
link_http_listen(struct http_server *server, const struct agent_options *options, struct error *err)
{
	struct url own = { 0 };

	own.port = http_server_listen(server, options->listen_host, options->port, err);
	if (own.port == -1)
		return NULL;
	if (options->public_url != NULL)
		return xstrdup(options->public_url);
	snprintf(own.host, sizeof(own.host), "%s", options->listen_host);
	if (!url_is_wildcard(&own))
		return url_origin(&own);
	error_set(err, ERR_BAD_REQUEST,
	    "with --listen %s, also give --url, the address at which the hub reaches this agent",
	    own.host);
	return NULL;
}
