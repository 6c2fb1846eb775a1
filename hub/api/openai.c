/* The chat behind OpenAI's API: each workspace is a model. */
#include <string.h>

#include "hub/api/routes.h"
#include "hub/workspace/chat_stream.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MAX_MESSAGES 2000

struct completion_request {
	struct http_request *http;
	struct chat_stream *stream;
	struct timer *keep_alive;
	json_t *head; /* what every chunk repeats */
	bool wants_stream, wants_usage, streaming;
	bool has_content, answer_is_whole, was_cut;
	struct buf text, thinking; /* of the answer under way, as far as it has been passed on */
	json_int_t prompt_tokens, used_tokens;
};

static void
request_free(void *arg)
{
	struct completion_request *request = arg;

	chat_stream_cancel(request->stream);
	timer_free(request->keep_alive);
	json_decref(request->head);
	buf_free(&request->text);
	buf_free(&request->thinking);
	free(request);
}

static json_t *
error_body(const struct error *err)
{
	return json_build("{s:{s:o, s:s, s:n, s:s}}", "error", "message", json_text(err->message),
	    "type", error_code_status(err->code) < 422 ? "invalid_request_error" : "server_error",
	    "param", "code",
	    err->code == ERR_UNKNOWN_WORKSPACE ? "model_not_found" : error_code_name(err->code));
}

static void
reply_error(struct http_request *http, const struct error *err)
{
	/* OpenAI's clients would retry by themselves, though the turn may have had effects. */
	http_add_header(http, "X-Should-Retry", "false");
	http_reply_json(http, error_code_status(err->code), error_body(err));
}

static json_t *
envelope(const struct completion_request *request, const char *object, json_t *fields_take)
{
	json_t *whole = json_copy(request->head);

	json_object_set_new(whole, "object", json_string(object));
	json_object_update_new(whole, fields_take);
	return whole;
}

static void
send_chunk(struct completion_request *request, json_t *fields_take)
{
	json_t *chunk = envelope(request, "chat.completion.chunk", fields_take);

	http_stream_event(request->http, NULL, chunk);
	json_decref(chunk);
}

static void
send_delta(struct completion_request *request, json_t *delta_take, const char *finish)
{
	send_chunk(request,
	    json_build("{s:[{s:i, s:o, s:s?}]}", "choices", "index", 0, "delta", delta_take,
		"finish_reason", finish));
}

/* As late as possible, so that a turn that fails at once still gets its HTTP status. */
static void
open_stream(struct completion_request *request)
{
	if (request->streaming)
		return;
	request->streaming = true;
	http_stream_start(request->http);
	send_delta(request, json_build("{s:s, s:s}", "role", "assistant", "content", ""), NULL);
}

static void
on_keep_alive(void *arg)
{
	struct completion_request *request = arg;

	open_stream(request);
	http_stream_event(request->http, NULL, NULL);
	timer_start(request->keep_alive, CHAT_KEEP_ALIVE_S);
}

static void
pass_on(struct completion_request *request, struct buf *sent, const char *piece)
{
	bool is_text = sent == &request->text;

	if (piece == NULL || *piece == '\0')
		return;
	if (request->wants_stream) {
		const char *gap =
		    is_text && request->has_content && sent->length == 0 ? "\n\n" : "";

		open_stream(request);
		send_delta(request,
		    json_build("{s:o}", is_text ? "content" : "reasoning_content",
			json_sprintf("%s%s", gap, piece)),
		    NULL);
	}
	request->has_content |= is_text;
	buf_puts(sent, piece);
}

/* A whole answer stands for its deltas, some of which may never have been seen. */
static void
pass_on_rest(struct completion_request *request, struct buf *sent, const char *whole)
{
	if (text_starts_with(whole, buf_text(sent)))
		pass_on(request, sent, whole + sent->length);
}

static void
on_event(json_t *event, void *arg)
{
	struct completion_request *request = arg;
	const char *type = json_get_text(event, "type");
	bool is_whole = text_equal(type, "assistant");
	void (*pass)(struct completion_request *, struct buf *, const char *) =
	    is_whole ? pass_on_rest : pass_on;

	if (text_equal(type, "meter")) {
		request->used_tokens = json_get_integer(event, "used", 0);
		request->prompt_tokens =
		    json_get_integer(event, "prompt_tokens", request->used_tokens);
	}
	if (json_object_get(event, "task") != NULL || (!is_whole && !text_equal(type, "delta")))
		return;
	if (request->answer_is_whole) {
		buf_truncate(&request->text, 0);
		buf_truncate(&request->thinking, 0);
	}
	pass(request, &request->thinking, json_get_text(event, "thinking"));
	pass(request, &request->text, json_get_text(event, "text"));
	request->answer_is_whole = is_whole;
	request->was_cut = json_get_bool(event, "partial", false);
}

static json_t *
usage_of(const struct completion_request *request)
{
	return json_build("{s:I, s:I, s:I}", "prompt_tokens", request->prompt_tokens,
	    "completion_tokens", request->used_tokens - request->prompt_tokens, "total_tokens",
	    request->used_tokens);
}

/* The reply is the last answer, trimmed, with any remark of the chat's; or a command's output. */
static void
finish_stream(struct completion_request *request, const char *reply, const char *finish)
{
	struct buf *sent = &request->text;

	buf_consume(sent, (size_t)(text_skip_blanks(buf_text(sent)) - buf_text(sent)));
	buf_truncate(sent, text_trim_end(buf_text(sent), sent->length));
	if (!text_starts_with(reply, buf_text(sent)))
		buf_truncate(sent, 0);
	pass_on_rest(request, sent, reply);
	open_stream(request);
	send_delta(request, json_object(), finish);
	if (request->wants_usage)
		send_chunk(
		    request, json_build("{s:[], s:o}", "choices", "usage", usage_of(request)));
	http_stream_write(request->http, "data: [DONE]\n\n", strlen("data: [DONE]\n\n"));
	http_stream_end(request->http);
}

static void
on_ended(json_t *answer, const struct error *err, void *arg)
{
	struct completion_request *request = arg;
	const char *reply = json_get_text(answer, "reply"),
		   *finish = request->was_cut ? "length" : "stop";

	request->stream = NULL;
	if (err != NULL && !request->streaming) {
		reply_error(request->http, err);
	} else if (err != NULL) {
		json_t *body = error_body(err);

		http_stream_event(request->http, NULL, body);
		http_stream_end(request->http);
		json_decref(body);
	} else if (request->wants_stream) {
		finish_stream(request, reply, finish);
	} else {
		http_reply_json(request->http, 200,
		    envelope(request, "chat.completion",
			json_build("{s:[{s:i, s:{s:s, s:s, s:s*}, s:s}], s:o}", "choices", "index",
			    0, "message", "role", "assistant", "content", reply,
			    "reasoning_content",
			    request->thinking.length > 0 ? request->thinking.data : NULL,
			    "finish_reason", finish, "usage", usage_of(request))));
	}
	request_free(request);
}

/* Appends a message's text. Its images go to `images`, if that is not NULL. */
static void
read_content(const json_t *message, struct buf *text, json_t *images)
{
	json_t *part;
	size_t i;

	if (json_get_text(message, "content") != NULL)
		buf_printf(
		    text, "%s%s", text->length > 0 ? "\n" : "", json_get_text(message, "content"));
	json_array_foreach(json_object_get(message, "content"), i, part) {
		const json_t *image = json_object_get(part, "image_url");

		if (json_get_text(part, "text") != NULL)
			buf_printf(text, "%s%s", text->length > 0 ? "\n" : "",
			    json_get_text(part, "text"));
		else if (image != NULL && images != NULL)
			json_array_append_new(images,
			    json_build("{s:s, s:s?}", "type", "image", "url",
				json_get_text(image, "url")));
	}
}

/* The arguments of chat_send. */
static json_t *
read_messages(const json_t *messages)
{
	json_t *history = json_array(), *images = json_array();
	struct buf instructions = { 0 }, text = { 0 };
	size_t last = json_array_size(messages) - 1;

	for (size_t i = 0; i < last; i++) {
		const json_t *message = json_array_get(messages, i);
		const char *role = json_get_text(message, "role");

		if (text_equal(role, "system") || text_equal(role, "developer")) {
			read_content(message, &instructions, NULL);
		} else if (text_equal(role, "user") || text_equal(role, "assistant")) {
			read_content(message, &text, NULL);
			if (text.length > 0)
				json_array_append_new(history,
				    json_build("{s:s, s:s}", "role", role, "text", text.data));
			buf_truncate(&text, 0);
		}
	}
	read_content(json_array_get(messages, last), &text, images);

	json_t *arguments =
	    json_build("{s:o, s:s*, s:{s:s, s:o}}", "history", history, "instructions",
		instructions.data, "body", "message", buf_text(&text), "attachments", images);
	buf_free(&instructions);
	buf_free(&text);
	return arguments;
}

static int
check_request(const json_t *body, struct error *err)
{
	const json_t *messages = json_object_get(body, "messages");
	const json_t *last = json_array_get(messages, json_array_size(messages) - 1);

	if (json_get_text(body, "model") == NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"model\" must be a workspace's name; GET /v1/models lists them");
	if (!text_equal(json_get_text(last, "role"), "user"))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"messages\" must be a list that ends with the user's message");
	if (json_array_size(messages) > MAX_MESSAGES)
		return error_set(err, ERR_TOO_LARGE,
		    "there are more than %d messages; begin a new conversation", MAX_MESSAGES);
	return 0;
}

/* It answers its errors itself, in OpenAI's shape. */
static int
complete(const struct exchange *exchange, struct error *err)
{
	static const struct chat_listener listener = { .event = on_event, .ended = on_ended };
	const json_t *body = exchange->body;

	if (check_request(body, err) == -1) {
		reply_error(exchange->http, err);
		return 0;
	}
	struct completion_request *request = xmalloc(sizeof(*request));
	char *id = secret_new("chatcmpl-", 24);

	*request = (struct completion_request){
		.http = exchange->http,
		.keep_alive = timer_new(exchange->hub->base, on_keep_alive, request),
		.head = json_build("{s:s, s:I, s:s}", "id", id, "created",
		    (json_int_t)(clock_wall_ms() / 1000), "model", json_get_text(body, "model")),
		.wants_stream = json_get_bool(body, "stream", false),
		.wants_usage =
		    json_get_bool(json_object_get(body, "stream_options"), "include_usage", false),
	};
	free(id);
	request->stream =
	    chat_stream_message(exchange->hub, &exchange->who, json_get_text(body, "model"),
		read_messages(json_object_get(body, "messages")), &listener, request, err);
	if (request->stream == NULL) {
		on_ended(NULL, err, request);
		return 0;
	}
	if (request->wants_stream)
		timer_start(request->keep_alive, CHAT_KEEP_ALIVE_S);
	http_on_hangup(exchange->http, request_free, request);
	return 0;
}

static json_t *
describe_as_model(const struct workspace *workspace)
{
	if (!chat_is_served_by(workspace))
		return NULL;
	return json_build("{s:s, s:s, s:I, s:s}", "id", workspace->name, "object", "model",
	    "created", (json_int_t)(workspace->registered_ms / 1000), "owned_by", "signalbox");
}

static int
list_models(const struct exchange *exchange, struct error *err UNUSED)
{
	json_t *models = registry_list(exchange->hub->registry, &exchange->who, describe_as_model);

	return exchange_reply(exchange, json_build("{s:s, s:o}", "object", "list", "data", models));
}

const struct route openai_routes[] = {
	{ "GET", "/v1/models", ROLE_CALLER, 0, list_models,
	    "List the workspaces that can chat, as OpenAI's models." },
	{ "POST", "/v1/chat/completions", ROLE_CALLER, HTTP_MAX_BODY_BYTES, complete,
	    "Chat with a workspace, in OpenAI's shapes." },
	{ 0 },
};
