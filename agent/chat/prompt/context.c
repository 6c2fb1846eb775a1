#include "agent/chat/prompt/context.h"

#include <math.h>
#include <string.h>

#include "lib/text.h"

#define MESSAGE_OVERHEAD_BYTES 24
#define IMAGE_BYTES 4000 /* about a thousand tokens */
#define TYPICAL_BYTES_PER_TOKEN 3.6
#define MOST_BYTES_PER_TOKEN 5.0
#define TRANSCRIPT_RESULT_BYTES 1200
#define TRANSCRIPT_ARGUMENT_BYTES 400
#define STOPPED_NOTE \
	"[The user stopped me here. That request is withdrawn, unless they ask for it again.]"
#define FAILED_NOTE "[The turn failed here. I go on with it only if the next message asks me to.]"

struct context *
context_new(void)
{
	struct context *context = xcalloc(1, sizeof(*context));

	context->messages = json_array();
	context->open_calls = json_array();
	return context;
}

void
context_free(struct context *context)
{
	if (context == NULL)
		return;
	json_decref(context->messages);
	json_decref(context->open_calls);
	json_decref(context->summary);
	json_decref(context->request);
	buf_free(&context->asides);
	buf_free(&context->sent_asides);
	free(context);
}

size_t
context_content_bytes(const json_t *content)
{
	size_t bytes = json_string_length(content), i;
	json_t *part;

	json_array_foreach(content, i, part)
		bytes += json_object_get(part, "text") != NULL
		    ? strlen(json_get_or_empty(part, "text"))
		    : IMAGE_BYTES;
	return bytes;
}

static json_t *
last_message(const struct context *context)
{
	return json_array_get(context->messages, json_array_size(context->messages) - 1);
}

static bool
has_role(const json_t *message, const char *role)
{
	return text_equal(json_get_text(message, "role"), role);
}

json_t *
context_unanswered(const struct context *context)
{
	json_t *last = last_message(context);

	return has_role(last, "user") ? json_object_get(last, "content") : NULL;
}

static json_t *
append(struct context *context, const char *role, json_t *content_take)
{
	json_t *message = json_build("{s:s, s:o}", "role", role, "content", content_take);

	context->bytes += MESSAGE_OVERHEAD_BYTES + context_content_bytes(content_take);
	json_array_append_new(context->messages, message);
	if (text_equal(role, "assistant"))
		buf_free(&context->sent_asides);
	return message;
}

static void
drop_unanswered(struct context *context)
{
	if (context_unanswered(context) == NULL)
		return;
	context->bytes -=
	    MESSAGE_OVERHEAD_BYTES + context_content_bytes(context_unanswered(context));
	json_array_remove(context->messages, json_array_size(context->messages) - 1);
}

static void
answer_call(struct context *context, size_t index, json_t *output_take)
{
	json_object_set(append(context, "tool", output_take), "tool_call_id",
	    json_array_get(context->open_calls, index));
	json_array_remove(context->open_calls, index);
}

static void
close_calls(struct context *context)
{
	while (json_array_size(context->open_calls) > 0)
		answer_call(context, 0, json_string("Not run: the turn ended first."));
}

static void
append_parts(json_t *parts, json_t *content)
{
	if (json_is_array(content))
		json_array_extend(parts, content);
	else
		json_array_append_new(
		    parts, json_build("{s:s, s:O}", "type", "text", "text", content));
}

static json_t *
join_contents(json_t *first, json_t *second)
{
	if (json_is_string(first) && json_is_string(second))
		return json_sprintf(
		    "%s\n\n%s", json_string_value(first), json_string_value(second));

	json_t *parts = json_array();
	append_parts(parts, first);
	append_parts(parts, second);
	return parts;
}

static void
add_user_content(struct context *context, json_t *content)
{
	close_calls(context);

	json_t *earlier = context_unanswered(context);
	json_t *whole = earlier != NULL ? join_contents(earlier, content) : json_incref(content);

	drop_unanswered(context);
	/* Some templates do not count a tool call as the assistant's turn. */
	if (has_role(last_message(context), "tool"))
		append(context, "assistant", json_string("(A message has come in.)"));
	append(context, "user", whole);
}

static json_t *
image_part(const json_t *event, size_t position, json_t *url)
{
	return url != NULL
	    ? json_build("{s:s, s:{s:O}}", "type", "image_url", "image_url", "url", url)
	    : json_build("{s:s, s:I, s:I}", "type", "image_url", "seq",
		  json_get_integer(event, "seq", 0), "position", (json_int_t)position);
}

static void
add_user(struct context *context, const json_t *event)
{
	json_t *text = json_object_get(event, "prompt"), *parts = json_array(), *attachment;
	size_t i;

	if (text == NULL)
		text = json_object_get(event, "text");
	if (json_object_get(event, "id") != NULL) {
		json_decref(context->request);
		context->request = json_incref(text);
	}
	if (context->asides.length > 0) {
		json_t *asides = json_take_buf(&context->asides);
		add_user_content(context, asides);
		buf_puts(&context->sent_asides, json_string_value(asides));
		json_decref(asides);
	}
	append_parts(parts, text);
	json_array_foreach(json_object_get(event, "attachments"), i, attachment)
		if (text_equal(json_get_text(attachment, "type"), "image"))
			json_array_append_new(
			    parts, image_part(event, i, json_object_get(attachment, "url")));
	add_user_content(context, json_array_size(parts) > 1 ? parts : text);
	context->in_turn = true;
	json_decref(parts);
}

static void
add_assistant(struct context *context, const json_t *event)
{
	const char *thinking_key = json_get_text(event, "thinking_key");
	json_t *given = json_object_get(event, "calls"), *calls = NULL, *call;
	size_t i;

	if (text_is_blank(json_get_or_empty(event, "text")) && json_array_size(given) == 0)
		return;
	close_calls(context);
	context->failed_turns = 0;
	json_t *message = append(context, "assistant", json_text(json_get_or_empty(event, "text")));
	if (thinking_key != NULL) {
		json_object_set_new(
		    message, thinking_key, json_text(json_get_or_empty(event, "thinking")));
		context->bytes += strlen(json_get_or_empty(event, "thinking"));
		context->has_thinking = true;
	}
	if (json_array_size(given) > 0)
		json_object_set_new(message, "tool_calls", calls = json_array());
	json_array_foreach(given, i, call) {
		json_array_append_new(calls,
		    json_build("{s:s, s:s, s:{s:s, s:s}}", "id", json_get_or_empty(call, "id"),
			"type", "function", "function", "name", json_get_or_empty(call, "name"),
			"arguments", json_get_or_empty(call, "arguments")));
		json_array_append(context->open_calls, json_object_get(call, "id"));
		context->bytes +=
		    2 * MESSAGE_OVERHEAD_BYTES + strlen(json_get_or_empty(call, "arguments"));
	}
}

static void
add_tool_result(struct context *context, const json_t *event)
{
	for (size_t i = 0; i < json_array_size(context->open_calls); i++)
		if (json_equal(
			json_array_get(context->open_calls, i), json_object_get(event, "call_id")))
			answer_call(context, i, json_text(json_get_or_empty(event, "output")));
}

static void
add_meter(struct context *context, const json_t *event)
{
	context->prompt_tokens = (size_t)json_get_integer(event, "prompt_tokens", 0);
	if (context->prompt_tokens == 0)
		return;
	context->measured_tokens = (size_t)json_get_integer(event, "used", 0);
	context->measured_bytes = context->bytes;
}

static void
start_afresh(struct context *context, const json_t *event)
{
	json_array_clear(context->messages);
	json_array_clear(context->open_calls);
	context->bytes = context->measured_bytes = context->measured_tokens = 0;
	context->prompt_tokens = context->images_refused = 0;
	context->has_thinking = false;
	context->since = json_get_integer(event, "seq", 0);
	json_decref(context->summary);
	context->summary = json_incref(json_object_get(event, "prompt"));
	if (context->summary != NULL)
		add_user_content(context, context->summary);
	if (json_object_get(event, "kept") != NULL)
		add_user_content(context, json_object_get(event, "kept"));
	context->in_turn = json_get_bool(event, "automatic", false);
	buf_free(&context->asides);
	buf_free(&context->sent_asides);
	buf_puts(&context->asides, json_get_or_empty(event, "asides"));
	buf_puts(&context->sent_asides, json_get_or_empty(event, "kept_asides"));
}

static void
add_aside(struct context *context, const json_t *event)
{
	buf_printf(&context->asides, "[%s]", json_get_or_empty(event, "text"));
}

/* A message that the server cannot take would otherwise fail every later request too. */
static void
retract(struct context *context, const json_t *event UNUSED)
{
	drop_unanswered(context);
	if (json_array_size(context->messages) == 0 && context->summary != NULL)
		add_user_content(context, context->summary);
	context->in_turn = false;
	buf_puts(&context->sent_asides, buf_text(&context->asides));
	buf_free(&context->asides);
	context->asides = context->sent_asides;
	context->sent_asides = (struct buf){ 0 };
}

static void
refuse_images(struct context *context, const json_t *event UNUSED)
{
	context->images_refused = json_array_size(context->messages);
}

/* Without a note, a request that was cut short would read as a part of the next one. */
static void
end_turn(struct context *context, const json_t *event)
{
	bool stopped = text_equal(json_get_text(event, "outcome"), "stopped"),
	     failed = text_equal(json_get_text(event, "outcome"), "failed");

	if (!context->in_turn || !json_get_bool(event, "turn", false))
		return;
	context->in_turn = false;
	context->failed_turns += failed;
	if (!stopped && !failed)
		return;
	close_calls(context);

	json_t *last = last_message(context);
	if (!has_role(last, "assistant")) {
		append(context, "assistant", json_string(stopped ? STOPPED_NOTE : FAILED_NOTE));
	} else if (stopped) {
		/* No request has held this answer yet, so it can still grow. */
		json_object_set_new(last, "content",
		    json_sprintf("%s\n\n" STOPPED_NOTE, json_get_or_empty(last, "content")));
		context->bytes += sizeof(STOPPED_NOTE);
	}
}

void
context_add(struct context *context, const json_t *event)
{
	static const struct {
		const char *type;
		void (*add)(struct context *context, const json_t *event);
	} readers[] = {
		{ "user", add_user },
		{ "nudge", add_user },
		{ "assistant", add_assistant },
		{ "tool_result", add_tool_result },
		{ "meter", add_meter },
		{ "compaction", start_afresh },
		{ "cleared", start_afresh },
		{ "aside", add_aside },
		{ "retracted", retract },
		{ "images_refused", refuse_images },
		{ "done", end_turn },
	};

	for (size_t i = 0; i < COUNT_OF(readers); i++)
		if (text_equal(json_get_text(event, "type"), readers[i].type))
			readers[i].add(context, event);
}

size_t
context_tokens(const struct context *context, size_t fixed_bytes)
{
	double bytes = (double)(fixed_bytes + context->bytes);
	double measured_bytes = (double)(fixed_bytes + context->measured_bytes);
	double measured_tokens = (double)context->measured_tokens;

	if (context->measured_tokens == 0)
		return (size_t)(bytes / TYPICAL_BYTES_PER_TOKEN);

	double rate = fmin(fmax(measured_bytes / measured_tokens, 1), TYPICAL_BYTES_PER_TOKEN);
	/* A server that silently drops what does not fit also counts too little. */
	return (size_t)fmax(
	    measured_tokens + (bytes - measured_bytes) / rate, bytes / MOST_BYTES_PER_TOKEN);
}

bool
context_has_call(const struct context *context, const char *id)
{
	json_t *message;
	size_t i;

	json_array_foreach(context->messages, i, message)
		if (text_equal(json_get_text(message, "tool_call_id"), id))
			return true;
	return false;
}

bool
context_mentions(const struct context *context, const char *text)
{
	json_t *message;
	size_t i;

	json_array_foreach(context->messages, i, message)
		if (strstr(json_get_or_empty(message, "content"), text) != NULL)
			return true;
	return false;
}

static void
transcribe_message(const json_t *message, struct buf *out)
{
	const char *content = json_get_or_empty(message, "content");
	json_t *item;
	size_t i;

	buf_printf(out, "\n[%s]\n", json_get_or_empty(message, "role"));
	text_clip(out, content, strlen(content),
	    has_role(message, "tool") ? TRANSCRIPT_RESULT_BYTES : SIZE_MAX);
	json_array_foreach(json_object_get(message, "content"), i, item)
		buf_puts(out,
		    json_object_get(item, "text") != NULL ? json_get_or_empty(item, "text")
							  : " (an image) ");
	json_array_foreach(json_object_get(message, "tool_calls"), i, item) {
		const json_t *function = json_object_get(item, "function");
		const char *arguments = json_get_or_empty(function, "arguments");

		buf_printf(out, "\ncalled %s ", json_get_or_empty(function, "name"));
		text_clip(out, arguments, strlen(arguments), TRANSCRIPT_ARGUMENT_BYTES);
	}
	buf_putc(out, '\n');
}

void
context_transcribe(const struct context *context, size_t count, size_t max, struct buf *out)
{
	struct buf whole = { 0 };

	for (size_t i = 0; i < count; i++)
		transcribe_message(json_array_get(context->messages, i), &whole);
	text_clip(out, buf_text(&whole), whole.length, max);
	buf_free(&whole);
}
