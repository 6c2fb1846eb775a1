#include "agent/chat/turn/step_loop.h"

#include <sys/param.h>

#include "agent/chat/calls/reply.h"
#include "agent/chat/calls/server_tools.h"
#include "agent/chat/calls/text_calls.h"
#include "agent/chat/calls/toolset.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/prompt/compaction.h"
#include "agent/chat/prompt/images.h"
#include "agent/chat/prompt/system_prompt.h"
#include "agent/chat/turn/batch.h"
#include "agent/models/completion.h"
#include "agent/models/model_error.h"
#include "agent/models/models.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"

#define MAX_STEPS 200
#define OUTPUT_MAX_TOKENS 32768
#define OUTPUT_MIN_TOKENS 256
#define FAILURES_TO_BLAME_IMAGES 3
#define COUNTED_MIN_TOKENS 1000 /* below this, a shrinking count is no sign of truncation */

struct step_loop {
	struct conversation *conv;
	json_t *profile, *system, *forced_call;
	struct model *model;
	struct recent_calls recent;
	size_t steps;
	bool compacted; /* in this step */
	bool nudged;    /* about call markup, since the last real call */
	bool must_answer;
	bool omits_images;         /* in this step, to learn whether they make the server fail */
	struct image_count images; /* of the last request */

	/* At most one of these is under way. */
	struct timer *start;
	struct models_query *query;
	struct server_tools_query *listing;
	struct compaction *compaction;
	struct completion *completion;
	struct batch *batch;

	size_t text_shown, thinking_shown, max_tokens;
	double thinking_began_s, thinking_ended_s;
	step_done *stepped;
	void *arg;
};

static void ask(struct step_loop *loop);
static void proceed(struct step_loop *loop);

static void
fail(struct step_loop *loop, const struct error *err)
{
	loop->stepped(NULL, err, loop->arg);
}

/* Returns the fields of the `assistant` event, which is left out if the model said nothing. */
static json_t *
record_answer(struct step_loop *loop, const struct stream *stream, bool is_whole)
{
	json_t *fields = reply_read(loop->conv, stream, is_whole && !loop->must_answer);

	json_object_set_new(fields, "model", json_text(loop->model->id));
	json_object_set_new(fields, "thinking_ms",
	    json_integer((json_int_t)((loop->thinking_ended_s - loop->thinking_began_s) * 1000)));
	if (!is_whole || stream->hit_limit)
		json_object_set_new(fields, "partial", json_true());
	if (stream->text.length + stream->thinking.length +
		json_array_size(json_object_get(fields, "calls")) >
	    0)
		conversation_emit(loop->conv, "assistant", json_incref(fields));
	return fields;
}

void
step_loop_free(struct step_loop *loop)
{
	if (loop == NULL)
		return;
	if (loop->completion != NULL)
		json_decref(record_answer(loop, completion_stream(loop->completion), false));
	timer_free(loop->start);
	models_cancel(loop->query);
	server_tools_cancel(loop->listing);
	compaction_cancel(loop->compaction);
	completion_cancel(loop->completion);
	batch_cancel(loop->batch);
	model_free(loop->model);
	json_decref(loop->profile);
	json_decref(loop->system);
	json_decref(loop->forced_call);
	free(loop);
}

static void
on_compacted(const char *summary UNUSED, const struct error *err, void *arg)
{
	struct step_loop *loop = arg;

	loop->compaction = NULL;
	if (err != NULL)
		fail(loop, err);
	else
		proceed(loop);
}

static void
compact(struct step_loop *loop)
{
	loop->compacted = true;
	loop->compaction = compaction_start(loop->conv, loop->model, true, "", on_compacted, loop);
}

static void
on_calls_done(const struct error *err, void *arg)
{
	struct step_loop *loop = arg;

	loop->batch = NULL;
	loop->stepped(NULL, err, loop->arg);
}

static void
make_calls(struct step_loop *loop, json_t *list)
{
	loop->nudged = false;
	loop->batch =
	    batch_start(loop->conv, list, &loop->recent, loop->model, on_calls_done, loop);
}

/* Takes the last message back, as it would fail every later request too. */
static void
refuse_message(struct step_loop *loop, const char *cause)
{
	struct error err;

	conversation_emit(loop->conv, "retracted", json_object());
	error_set(&err, ERR_MODEL_FAILED, "%s. The model will not see that message", cause);
	fail(loop, &err);
}

static void
on_overflow(struct step_loop *loop)
{
	if (!loop->compacted && compaction_savings(loop->conv) > 0) {
		compact(loop);
		return;
	}
	refuse_message(loop,
	    "the request does not fit the model's context; send less at a time, use /compact or /clear, or load the model with a larger context");
}

/* For a server that does not tell the size of its context, or tells a wrong one. */
static void
learn_context_length(struct step_loop *loop, size_t tokens)
{
	loop->conv->context_length = tokens;
	json_object_set_new(loop->conv->chat->record.state, "learned",
	    json_build(
		"{s:s, s:I}", "model", loop->model->id, "context_length", (json_int_t)tokens));
}

static bool
has_unanswered_image(const struct step_loop *loop)
{
	return json_is_array(context_unanswered(loop->conv->context));
}

static bool
suspects_images(const struct step_loop *loop, const struct stream *stream)
{
	return stream->error != NULL && stream->said_bytes == 0 && loop->images.sent > 0 &&
	    (model_error_refuses_image(stream->error) ||
		loop->conv->context->failed_turns + 1 >= FAILURES_TO_BLAME_IMAGES);
}

/* Tells the person once whenever more images are left out. */
static void
report_images(struct step_loop *loop)
{
	struct chat *chat = loop->conv->chat;
	size_t count = loop->images.left_out;

	if (loop->conv->task != NULL)
		return;
	if (loop->omits_images)
		conversation_emit(loop->conv, "images_refused", json_object());
	if (count > (size_t)json_get_integer(chat->record.state, "images_left_out", 0))
		chat_warn(chat, "The model no longer sees this chat's first %zu image%s, as %s.",
		    count, text_plural((long long)count),
		    loop->omits_images              ? "its server answers only without them"
			: loop->model->lacks_vision ? "it takes none"
						    : "a request holds at most 12 MiB of images");
	json_object_set_new(chat->record.state, "images_left_out", json_integer((json_int_t)count));
}

static void
on_failure(struct step_loop *loop, const struct stream *stream, const struct error *err)
{
	json_decref(record_answer(loop, stream, false));
	if (stream->context_length >= OUTPUT_MIN_TOKENS)
		learn_context_length(loop, (size_t)stream->context_length);
	if (model_error_is_overflow(stream->error) && stream->text.length == 0) {
		on_overflow(loop);
	} else if (model_error_refuses_image(stream->error) && has_unanswered_image(loop)) {
		refuse_message(loop, err->message);
	} else if (suspects_images(loop, stream)) {
		loop->omits_images = true;
		ask(loop);
	} else {
		fail(loop, err);
	}
}

static void
update_meter(struct step_loop *loop, const struct stream *stream, size_t last_count)
{
	size_t count = (size_t)stream->prompt_tokens;

	/* Templates drop earlier thinking, which is the one good reason for a count to shrink. */
	if (count >= COUNTED_MIN_TOKENS && count < last_count &&
	    !loop->conv->context->has_thinking && loop->model->context_length == 0) {
		chat_warn(loop->conv->chat,
		    "The model server seems to drop what goes beyond about %zu tokens. Give it a larger context.",
		    last_count);
		learn_context_length(loop, last_count);
	}
	conversation_meter(loop->conv,
	    count == 0 ? NULL
		       : json_build("{s:I, s:I, s:I}", "used",
			     stream->prompt_tokens + stream->completion_tokens, "prompt_tokens",
			     stream->prompt_tokens, "cached_tokens", stream->cached_tokens));
}

static void
on_empty_answer(struct step_loop *loop, const struct stream *stream)
{
	struct error err;

	/* It is how some servers report an overflow. */
	if (stream->thinking.length == 0 && !loop->compacted &&
	    compaction_savings(loop->conv) > 0 &&
	    conversation_tokens(loop->conv) > loop->conv->context_length / 2) {
		compact(loop);
		return;
	}
	if (stream->hit_limit)
		error_set(&err, ERR_MODEL_FAILED,
		    "the model reached its output limit of %zu tokens while thinking, and gave no answer; lower /effort, use /compact, or load it with a larger context",
		    loop->max_tokens);
	else
		error_set(&err, ERR_MODEL_FAILED,
		    "the model gave an empty answer; send the message again, or use /compact if its context may be full");
	fail(loop, &err);
}

static void
finish_with(struct step_loop *loop, const struct stream *stream, const char *text)
{
	char *warning = stream->hit_limit
	    ? xasprintf(
		  "The answer was cut off at the output limit of %zu tokens. Say \"continue\" for the rest.",
		  loop->max_tokens)
	    : stream->damaged ? xstrdup("A part of the answer could not be read, and is missing.")
			      : NULL;
	char *trimmed = text_trimmed(text);
	char *reply =
	    warning != NULL ? xasprintf("%s\n\n[%s]", trimmed, warning) : xstrdup(trimmed);

	if (warning != NULL)
		chat_warn(loop->conv->chat, "%s", warning);
	loop->stepped(reply, NULL, loop->arg);
	free(reply);
	free(trimmed);
	free(warning);
}

static bool
tried_to_call(const struct stream *stream, const char *text)
{
	return text_calls_present(text_is_blank(text) ? buf_text(&stream->thinking) : text);
}

static void
on_answer(const struct stream *stream, const struct error *err, void *arg)
{
	struct step_loop *loop = arg;
	size_t last_count = loop->conv->context->prompt_tokens;

	loop->completion = NULL;
	if (err != NULL) {
		on_failure(loop, stream, err);
		return;
	}
	report_images(loop);

	json_t *answer = record_answer(loop, stream, true),
	       *calls = json_object_get(answer, "calls");
	const char *text = json_get_or_empty(answer, "text");

	if (stream->said_bytes > 0)
		update_meter(loop, stream, last_count);
	if (json_array_size(calls) > 0) {
		if (stream->hit_limit)
			chat_warn(loop->conv->chat,
			    "The model reached its output limit of %zu tokens during a tool call.",
			    loop->max_tokens);
		make_calls(loop, calls);
	} else if (!loop->nudged && !loop->must_answer && tried_to_call(stream, text)) {
		loop->nudged = true;
		conversation_nudge(loop->conv,
		    "Your tool call could not be read, so nothing ran. Call one of the offered tools properly, or answer in plain text.");
		loop->stepped(NULL, NULL, loop->arg);
	} else if (text_is_blank(text)) {
		on_empty_answer(loop, stream);
	} else {
		finish_with(loop, stream, text);
	}
	json_decref(answer);
}

static void
emit_delta(struct step_loop *loop, const char *field, const struct buf *grown, size_t *shown)
{
	if (grown->length > *shown && loop->conv->task == NULL)
		chat_emit(loop->conv->chat, "delta",
		    json_build(
			"{s:o}", field, json_bytes(grown->data + *shown, grown->length - *shown)));
	*shown = grown->length;
}

static void
on_progress(const struct stream *stream, void *arg)
{
	struct step_loop *loop = arg;

	if (stream->thinking.length > loop->thinking_shown) {
		loop->thinking_ended_s = clock_steady_s();
		if (loop->thinking_shown == 0)
			loop->thinking_began_s = loop->thinking_ended_s;
	}
	emit_delta(loop, "thinking", &stream->thinking, &loop->thinking_shown);
	emit_delta(loop, "text", &stream->text, &loop->text_shown);
}

static void
ask(struct step_loop *loop)
{
	struct conversation *conv = loop->conv;
	size_t room = conv->context_length - MIN(conversation_tokens(conv), conv->context_length);
	json_t *messages = json_build("[{s:s, s:O}]", "role", "system", "content", loop->system);
	bool has_tools = json_array_size(conv->tools) > 0;

	loop->max_tokens =
	    MAX(MIN(MIN(conv->context_length / 2, room), OUTPUT_MAX_TOKENS), OUTPUT_MIN_TOKENS);
	loop->text_shown = loop->thinking_shown = 0;
	loop->thinking_began_s = loop->thinking_ended_s = 0;
	loop->images = images_put_messages(
	    conv, loop->omits_images || loop->model->lacks_vision ? 0 : IMAGES_MAX_BYTES, messages);
	loop->completion = completion_start(conv->chat->agent, loop->model,
	    json_build("{s:O*, s:o, s:I, s:s*, s:s*, s:O*, s:O*}", "tools",
		has_tools ? conv->tools : NULL, "messages", messages, "max_tokens",
		(json_int_t)loop->max_tokens, "tool_choice",
		has_tools && loop->must_answer ? "none" : NULL, "reasoning_effort",
		model_reasoning_effort(
		    loop->model, effort_from_name(json_get_text(loop->profile, "effort"))),
		"temperature", json_object_get(loop->profile, "temperature"), "top_p",
		json_object_get(loop->profile, "top_p")),
	    on_progress, on_answer, loop);
}

static void
make_forced_call(struct step_loop *loop)
{
	json_t *list = json_build("[o]", loop->forced_call);

	loop->forced_call = NULL;
	conversation_emit(loop->conv, "assistant",
	    json_build("{s:s, s:s, s:i, s:O}", "text", "", "thinking", "", "thinking_ms", 0,
		"calls", list));
	make_calls(loop, list);
	json_decref(list);
}

/* Keeps a quarter of the context free for the answer, if a summary would free enough. */
static bool
should_compact(const struct step_loop *loop)
{
	size_t length = loop->conv->context_length;

	return !loop->compacted &&
	    conversation_tokens(loop->conv) + MIN(length / 4, OUTPUT_MAX_TOKENS) > length &&
	    compaction_savings(loop->conv) > 0 &&
	    (compaction_savings(loop->conv) > length / 4 ||
		loop->conv->context->measured_tokens > length * 7 / 8);
}

/* Some servers would silently drop a part of it. */
static bool
cannot_fit(const struct step_loop *loop)
{
	size_t bytes = loop->conv->fixed_bytes +
	    context_content_bytes(context_unanswered(loop->conv->context));

	return loop->model->context_length > 0 && bytes / 4 > loop->conv->context_length;
}

static void
proceed(struct step_loop *loop)
{
	if (loop->conv->chat->store_failed) {
		fail(loop, &loop->conv->chat->store_error);
	} else if (loop->forced_call != NULL) {
		make_forced_call(loop);
	} else if (loop->model->lacks_vision && has_unanswered_image(loop)) {
		refuse_message(loop,
		    "this model takes no images; choose one that does with /model, or send the text alone");
	} else if (cannot_fit(loop)) {
		loop->compacted = true;
		on_overflow(loop);
	} else if (should_compact(loop)) {
		compact(loop);
	} else {
		ask(loop);
	}
}

static void
on_server_tools(const json_t *server_tools, void *arg)
{
	struct step_loop *loop = arg;
	struct conversation *conv = loop->conv;

	loop->listing = NULL;
	loop->system = system_prompt_get(conv, loop->profile);
	conv->tools = toolset_offer(conv, server_tools);
	conv->fixed_bytes = json_string_length(loop->system) + json_format_length(conv->tools);
	proceed(loop);
}

static void
on_model(struct model *model_take, const struct error *err, void *arg)
{
	struct step_loop *loop = arg;
	const json_t *learned = json_object_get(loop->conv->chat->record.state, "learned");

	loop->query = NULL;
	loop->model = model_take;
	if (err != NULL) {
		fail(loop, err);
		return;
	}
	if (!text_equal(json_get_text(learned, "model"), loop->model->id))
		learned = NULL;
	loop->conv->context_length = loop->model->context_length > 0
	    ? loop->model->context_length
	    : (size_t)json_get_integer(learned, "context_length", CHAT_DEFAULT_CONTEXT);
	if (!profiles_are_read_only(loop->conv->profiles))
		loop->listing = server_tools_list(
		    loop->conv->chat, &loop->conv->turn->authority, on_server_tools, loop);
	if (loop->listing == NULL)
		on_server_tools(NULL, loop);
}

static void
on_start(void *arg)
{
	struct step_loop *loop = arg;

	loop->compacted = loop->omits_images = false;
	if (!loop->must_answer &&
	    (double)loop->steps++ >= json_get_number(loop->profile, "steps", MAX_STEPS)) {
		loop->must_answer = true;
		chat_warn(loop->conv->chat, "The limit of %zu steps was reached.", loop->steps - 1);
		conversation_nudge(loop->conv,
		    "You have used all your steps. Call no more tools: say what you did, and what is left.");
	}
	if (loop->model == NULL)
		loop->query = models_prepare(
		    loop->conv->chat->agent, json_get_text(loop->profile, "model"), on_model, loop);
	else
		proceed(loop);
}

void
step_loop_next(struct step_loop *loop)
{
	timer_start(loop->start, 0);
}

void
step_loop_force_call(struct step_loop *loop, json_t *call_take)
{
	loop->forced_call = call_take;
}

void
step_loop_narrow(struct step_loop *loop, json_t *profile)
{
	conversation_narrow(loop->conv, profile);
	if (loop->batch != NULL)
		batch_narrow(loop->batch, profile);
}

void
step_loop_reset_limits(struct step_loop *loop)
{
	loop->steps = loop->recent.count = 0;
	loop->must_answer = loop->nudged = false;
}

const struct model *
step_loop_model(const struct step_loop *loop)
{
	return loop->model;
}

struct step_loop *
step_loop_new(struct conversation *conv, json_t *profile, step_done *stepped, void *arg)
{
	struct step_loop *loop = xmalloc(sizeof(*loop));

	*loop = (struct step_loop){
		.conv = conv,
		.profile = json_incref(profile),
		.start = timer_new(conv->chat->agent->base, on_start, loop),
		.stepped = stepped,
		.arg = arg,
	};
	return loop;
}
