#include "agent/models/completion.h"

#include <string.h>

#include "agent/models/model_error.h"
#include "lib/loop.h"
#include "lib/text.h"

#define SILENCE_MAX_S 1800 /* a processor can take many minutes to read a long prompt */
#define CLOSE_GRACE_S 0.5
#define USAGE_GRACE_S 2 /* after the finish reason only the counts may follow, if anything does */
#define QUOTED_MAX_BYTES 600

struct completion {
	struct agent *agent;
	const struct model *model;
	json_t *request;
	struct http_fetch *fetch;
	struct timer *deadline;
	struct stream stream;
	completion_progress *progress;
	completion_done *done;
	void *arg;
};

static void send_request(struct completion *completion);

void
completion_cancel(struct completion *completion)
{
	if (completion == NULL)
		return;
	http_fetch_cancel(completion->fetch);
	timer_free(completion->deadline);
	stream_clear(&completion->stream);
	json_decref(completion->request);
	free(completion);
}

static void
finish(struct completion *completion, const struct error *err)
{
	completion->done(&completion->stream, err, completion->arg);
	completion_cancel(completion);
}

/* Ends a reply that began with 200. `cut` says why it broke off, if it did. */
static void
finish_stream(struct completion *completion, const char *cut)
{
	const struct stream *stream = &completion->stream;
	const char *url = completion->model->base_url;
	struct error err;

	stream_end(&completion->stream);
	if (stream->error != NULL) {
		char *quoted = text_escaped(stream->error, QUOTED_MAX_BYTES);
		error_set(&err, ERR_MODEL_FAILED,
		    "the model server at %s failed (%s); see its log, then send the message again",
		    url, quoted);
		free(quoted);
	} else if (stream->finished) {
		finish(completion, NULL);
		return;
	} else if (cut == NULL && stream->said_bytes == 0) {
		error_set(&err, ERR_MODEL_FAILED,
		    "the model server at %s sent an empty stream; the context may be full (try /compact), or see its log and send the message again",
		    url);
	} else {
		error_set(&err, ERR_MODEL_FAILED,
		    "the answer of the model server at %s was cut off (%s); see that it is still running, then send the message again",
		    url, cut != NULL ? cut : "the stream ended early");
	}
	finish(completion, &err);
}

static void
on_deadline(void *arg)
{
	finish_stream(arg, "it was silent for 30 minutes");
}

static void
on_progress(struct http_response *response, void *arg)
{
	struct completion *completion = arg;
	struct stream *stream = &completion->stream;

	if (response->status != 200 || stream->closed || stream->error != NULL)
		return;
	stream_feed(stream, buf_text(&response->body), response->body.length);
	buf_truncate(&response->body, 0);
	timer_start(completion->deadline,
	    stream->closed || stream->error != NULL ? CLOSE_GRACE_S
		: stream->finished                  ? USAGE_GRACE_S
						    : SILENCE_MAX_S);
	if (completion->progress != NULL)
		completion->progress(stream, completion->arg);
}

/* Drops a field that the server has refused by name, if the request can do without. */
static bool
drop_refused_field(json_t *request, const struct http_response *response)
{
	static const char *const optional[] = { "reasoning_effort", "stream_options" };

	for (size_t i = 0; i < COUNT_OF(optional); i++)
		if ((response->status == 400 || response->status == 422) &&
		    strstr(buf_text(&response->body), optional[i]) != NULL &&
		    json_object_del(request, optional[i]) == 0)
			return true;
	return false;
}

static void
on_response(struct http_response *response, void *arg)
{
	struct completion *completion = arg;
	struct error err;

	completion->fetch = NULL;
	if (response->status == 200) {
		on_progress(response, completion);
		finish_stream(
		    completion, response->ending != HTTP_COMPLETE ? response->failure : NULL);
	} else if (drop_refused_field(completion->request, response)) {
		send_request(completion);
	} else {
		/* An error body may name the size of the context. */
		stream_feed(&completion->stream, buf_text(&response->body), response->body.length);
		stream_end(&completion->stream);
		model_error_explain(response, completion->model->base_url, &err);
		finish(completion, &err);
	}
}

static void
send_request(struct completion *completion)
{
	char *url = xasprintf("%s/chat/completions", completion->model->base_url);
	char *body = json_format(completion->request);
	struct http_options options = {
		.url = url,
		.bearer = completion->model->key,
		/* A server may close a kept connection just as the next step asks. */
		.headers = (const char *const[]){ "Content-Type: application/json",
		    "Connection: close", NULL },
		.body = body,
		.body_length = strlen(body),
		.max_bytes = STREAM_MAX_BYTES,
		.progress = on_progress,
	};

	completion->fetch =
	    http_fetch_start(completion->agent->http, &options, on_response, completion);
	timer_start(completion->deadline, SILENCE_MAX_S);
	free(body);
	free(url);
}

struct completion *
completion_start(struct agent *agent, const struct model *model, json_t *request_take,
    completion_progress *progress, completion_done *done, void *arg)
{
	struct completion *completion = xmalloc(sizeof(*completion));

	*completion = (struct completion){
		.agent = agent,
		.model = model,
		.request = json_build("{s:o, s:b, s:{s:b}}", "model", json_text(model->id),
		    "stream", true, "stream_options", "include_usage", true),
		.deadline = timer_new(agent->base, on_deadline, completion),
		.progress = progress,
		.done = done,
		.arg = arg,
	};
	json_object_update_new(completion->request, request_take);
	send_request(completion);
	return completion;
}

const struct stream *
completion_stream(const struct completion *completion)
{
	return &completion->stream;
}

json_t *
completion_question(const char *instructions, const char *question, size_t max_tokens)
{
	return json_build("{s:I, s:[{s:s, s:s}, {s:s, s:o}]}", "max_tokens", (json_int_t)max_tokens,
	    "messages", "role", "system", "content", instructions, "role", "user", "content",
	    json_text(question));
}
