#include "agent/chat/turn/step.h"

#include <string.h>
#include <sys/param.h>

#include "agent/chat/calls/batch.h"
#include "agent/chat/calls/extras.h"
#include "agent/chat/calls/toolset.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/prompt/compact.h"
#include "agent/chat/prompt/system.h"
#include "agent/chat/turn/reply.h"
#include "agent/chat/turn/text_calls.h"
#include "agent/chat/turn/turn.h"
#include "agent/models/completion.h"
#include "agent/models/errors.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/timer.h"

#define MAX_STEPS 200
#define OUTPUT_MAX_TOKENS 32768
#define OUTPUT_MIN_TOKENS 256
#define COUNTED_MIN_TOKENS 1000 /* below this, a shrinking count is no sign of truncation */

struct run {
	struct scope *scope;
	struct agent *agent;
	json_t *role, *system, *imposed;
	struct model *model;
	struct repeats repeats;
	size_t steps;
	bool compacted; /* in this step */
	bool nudged;    /* about call markup, since the last real call */
	bool must_answer;

	/* At most one of these is under way. */
	struct timer *start;
	struct models_query *query;
	struct extras_query *listing;
	struct compaction *compaction;
	struct completion *completion;
	struct batch *batch;

	size_t text_shown, thinking_shown, max_tokens;
	double thinking_began_s, thinking_ended_s;
	run_stepped *stepped;
	void *arg;
};

static void proceed(struct run *run);

static void
fail(struct run *run, const struct error *err)
{
	run->stepped(NULL, err, run->arg);
}

/* Returns the fields of the `assistant` event, which is left out if the model said nothing. */
static json_t *
record_answer(struct run *run, const struct stream *stream, bool is_whole)
{
	json_t *fields = reply_read(run->scope, stream, is_whole && !run->must_answer);

	json_object_set_new(fields, "model", json_text(run->model->id));
	json_object_set_new(fields, "thinking_ms",
	    json_integer((json_int_t)((run->thinking_ended_s - run->thinking_began_s) * 1000)));
	if (!is_whole || stream->hit_limit)
		json_object_set_new(fields, "partial", json_true());
	if (stream->text.length + stream->thinking.length +
		json_array_size(json_object_get(fields, "calls")) >
	    0)
		scope_emit(run->scope, "assistant", json_incref(fields));
	return fields;
}

void
run_free(struct run *run)
{
	if (run == NULL)
		return;
	if (run->completion != NULL)
		json_decref(record_answer(run, completion_stream(run->completion), false));
	timer_free(run->start);
	models_cancel(run->query);
	extras_cancel(run->listing);
	compaction_cancel(run->compaction);
	completion_cancel(run->completion);
	batch_cancel(run->batch);
	model_free(run->model);
	json_decref(run->role);
	json_decref(run->system);
	json_decref(run->imposed);
	free(run);
}

static void
on_compacted(const char *summary UNUSED, const struct error *err, void *arg)
{
	struct run *run = arg;

	run->compaction = NULL;
	if (err != NULL)
		fail(run, err);
	else
		proceed(run);
}

static void
compact(struct run *run)
{
	run->compacted = true;
	run->compaction = compaction_start(run->scope, run->model, true, "", on_compacted, run);
}

static void
on_calls_done(const struct error *err, void *arg)
{
	struct run *run = arg;

	run->batch = NULL;
	run->stepped(NULL, err, run->arg);
}

static void
make_calls(struct run *run, json_t *list)
{
	run->nudged = false;
	run->batch = batch_start(run->scope, list, &run->repeats, run->model, on_calls_done, run);
}

/* Takes the last message back, as it would fail every later request too. */
static void
refuse_message(struct run *run, const char *cause)
{
	struct error err;

	scope_emit(run->scope, "retracted", json_object());
	error_set(&err, ERR_MODEL_FAILED, "%s", cause);
	fail(run, &err);
}

static void
on_overflow(struct run *run)
{
	if (!run->compacted && compaction_gain(run->scope) > 0) {
		compact(run);
		return;
	}
	refuse_message(run,
	    "the request does not fit the model's context; send less at a time, use /compact or /clear, or load the model with a larger context");
}

/* For a server that does not tell the size of its context, or tells a wrong one. */
static void
learn_context_length(struct run *run, size_t tokens)
{
	run->scope->context_length = tokens;
	json_object_set_new(run->scope->chat->record.state, "learned",
	    json_build(
		"{s:s, s:I}", "model", run->model->id, "context_length", (json_int_t)tokens));
}

static bool
has_unanswered_image(const struct run *run)
{
	return json_is_array(context_unanswered(run->scope->context));
}

static void
on_failure(struct run *run, const struct stream *stream, const struct error *err)
{
	json_decref(record_answer(run, stream, false));
	if (stream->context_length >= OUTPUT_MIN_TOKENS)
		learn_context_length(run, (size_t)stream->context_length);
	if (failure_is_overflow(stream->error) && stream->text.length == 0)
		on_overflow(run);
	else if (stream->error != NULL && has_unanswered_image(run))
		refuse_message(run, err->message);
	else
		fail(run, err);
}

static void
update_meter(struct run *run, const struct stream *stream, size_t last_count)
{
	size_t count = (size_t)stream->prompt_tokens;

	/* Templates drop earlier thinking, which is the one good reason for a count to shrink. */
	if (count >= COUNTED_MIN_TOKENS && count < last_count &&
	    !run->scope->context->has_thinking && run->model->context_length == 0) {
		chat_notice(run->scope->chat, "warning",
		    "The model server seems to drop what goes beyond about %zu tokens. Give it a larger context.",
		    last_count);
		learn_context_length(run, last_count);
	}
	scope_meter(run->scope,
	    count == 0 ? NULL
		       : json_build("{s:I, s:I, s:I}", "used",
			     stream->prompt_tokens + stream->completion_tokens, "prompt_tokens",
			     stream->prompt_tokens, "cached_tokens", stream->cached_tokens));
}

static void
on_silence(struct run *run, const struct stream *stream)
{
	struct error err;

	/* It is how some servers report an overflow. */
	if (stream->thinking.length == 0 && !run->compacted && compaction_gain(run->scope) > 0 &&
	    scope_tokens(run->scope) > run->scope->context_length / 2) {
		compact(run);
		return;
	}
	if (stream->hit_limit)
		error_set(&err, ERR_MODEL_FAILED,
		    "the model reached its output limit of %zu tokens while thinking, and gave no answer; lower /effort, use /compact, or load it with a larger context",
		    run->max_tokens);
	else
		error_set(&err, ERR_MODEL_FAILED,
		    "the model gave an empty answer; send the message again, or use /compact if its context may be full");
	fail(run, &err);
}

static void
finish_with(struct run *run, const struct stream *stream, const char *text)
{
	char *warning = stream->hit_limit
	    ? xasprintf(
		  "The answer was cut off at the output limit of %zu tokens. Say \"continue\" for the rest.",
		  run->max_tokens)
	    : stream->damaged ? xstrdup("A part of the answer could not be read, and is missing.")
			      : NULL;
	char *trimmed = text_trimmed(text);
	char *reply =
	    warning != NULL ? xasprintf("%s\n\n[%s]", trimmed, warning) : xstrdup(trimmed);

	if (warning != NULL)
		chat_notice(run->scope->chat, "warning", "%s", warning);
	run->stepped(reply, NULL, run->arg);
	free(reply);
	free(trimmed);
	free(warning);
}

static bool
tried_to_call(const struct stream *stream, const char *text)
{
	return markup_is_present(text_is_blank(text) ? buf_text(&stream->thinking) : text);
}

static void
on_answer(const struct stream *stream, const struct error *err, void *arg)
{
	struct run *run = arg;
	size_t last_count = run->scope->context->prompt_tokens;

	run->completion = NULL;
	if (err != NULL) {
		on_failure(run, stream, err);
		return;
	}
	json_t *answer = record_answer(run, stream, true),
	       *calls = json_object_get(answer, "calls");
	const char *text = json_get_or_empty(answer, "text");

	if (stream->said_bytes > 0)
		update_meter(run, stream, last_count);
	if (json_array_size(calls) > 0) {
		if (stream->hit_limit)
			chat_notice(run->scope->chat, "warning",
			    "The model reached its output limit of %zu tokens during a tool call.",
			    run->max_tokens);
		make_calls(run, calls);
	} else if (!run->nudged && !run->must_answer && tried_to_call(stream, text)) {
		run->nudged = true;
		scope_nudge(run->scope,
		    "Your tool call could not be read, so nothing ran. Call one of the offered tools properly, or answer in plain text.");
		run->stepped(NULL, NULL, run->arg);
	} else if (text_is_blank(text)) {
		on_silence(run, stream);
	} else {
		finish_with(run, stream, text);
	}
	json_decref(answer);
}

static void
show_growth(struct run *run, const char *field, const struct buf *grown, size_t *shown)
{
	if (grown->length > *shown && run->scope->task == NULL)
		chat_emit(run->scope->chat, "delta",
		    json_build(
			"{s:o}", field, json_bytes(grown->data + *shown, grown->length - *shown)));
	*shown = grown->length;
}

static void
on_progress(const struct stream *stream, void *arg)
{
	struct run *run = arg;

	if (stream->thinking.length > run->thinking_shown) {
		run->thinking_ended_s = clock_steady_s();
		if (run->thinking_shown == 0)
			run->thinking_began_s = run->thinking_ended_s;
	}
	show_growth(run, "thinking", &stream->thinking, &run->thinking_shown);
	show_growth(run, "text", &stream->text, &run->text_shown);
}

static void
ask(struct run *run)
{
	static const struct completion_handlers handlers = { on_progress, on_answer };
	struct scope *scope = run->scope;
	size_t room = scope->context_length - MIN(scope_tokens(scope), scope->context_length);
	json_t *messages = json_build("[{s:s, s:O}]", "role", "system", "content", run->system);
	bool has_tools = json_array_size(scope->tools) > 0;

	run->max_tokens =
	    MAX(MIN(MIN(scope->context_length / 2, room), OUTPUT_MAX_TOKENS), OUTPUT_MIN_TOKENS);
	run->text_shown = run->thinking_shown = 0;
	run->thinking_began_s = run->thinking_ended_s = 0;
	json_array_extend(messages, scope->context->messages);
	run->completion = completion_start(run->agent, run->model,
	    json_build("{s:O*, s:o, s:I, s:s*, s:s*, s:O*, s:O*}", "tools",
		has_tools ? scope->tools : NULL, "messages", messages, "max_tokens",
		(json_int_t)run->max_tokens, "tool_choice",
		has_tools && run->must_answer ? "none" : NULL, "reasoning_effort",
		model_reasoning_effort(
		    run->model, effort_from_name(json_get_text(run->role, "effort"))),
		"temperature", json_object_get(run->role, "temperature"), "top_p",
		json_object_get(run->role, "top_p")),
	    &handlers, run);
}

static void
make_imposed_call(struct run *run)
{
	json_t *list = json_build("[o]", run->imposed);

	run->imposed = NULL;
	scope_emit(run->scope, "assistant",
	    json_build("{s:s, s:s, s:i, s:O}", "text", "", "thinking", "", "thinking_ms", 0,
		"calls", list));
	make_calls(run, list);
	json_decref(list);
}

/* A quarter of the context is kept free for the answer, if a summary would free enough to matter.
 */
static bool
should_compact(const struct run *run)
{
	size_t length = run->scope->context_length;

	return !run->compacted &&
	    scope_tokens(run->scope) + MIN(length / 4, OUTPUT_MAX_TOKENS) > length &&
	    compaction_gain(run->scope) > 0 &&
	    (compaction_gain(run->scope) > length / 4 ||
		run->scope->context->measured_tokens > length * 7 / 8);
}

/* Some servers would silently drop a part of it. */
static bool
cannot_fit(const struct run *run)
{
	size_t bytes =
	    run->scope->fixed_bytes + context_weigh(context_unanswered(run->scope->context));

	return run->model->context_length > 0 && bytes / 4 > run->scope->context_length;
}

static void
proceed(struct run *run)
{
	if (run->scope->chat->broken) {
		fail(run, &run->scope->chat->breakage);
	} else if (run->imposed != NULL) {
		make_imposed_call(run);
	} else if (run->model->lacks_vision && has_unanswered_image(run)) {
		refuse_message(run,
		    "this model takes no images; choose one that does with /model, or send the text alone");
	} else if (cannot_fit(run)) {
		run->compacted = true;
		on_overflow(run);
	} else if (should_compact(run)) {
		compact(run);
	} else {
		ask(run);
	}
}

static void
on_server_tools(const json_t *server_tools, void *arg)
{
	struct run *run = arg;
	struct scope *scope = run->scope;

	run->listing = NULL;
	run->system = prompt_for(scope, run->role);
	scope->tools = toolset_offer(scope, server_tools);
	scope->fixed_bytes =
	    json_string_length(run->system) + json_dumpb(scope->tools, NULL, 0, JSON_COMPACT);
	proceed(run);
}

static void
on_model(const struct model *model, const struct error *err, void *arg)
{
	struct run *run = arg;
	const json_t *learned = json_object_get(run->scope->chat->record.state, "learned");

	run->query = NULL;
	if (model == NULL) {
		fail(run, err);
		return;
	}
	run->model = model_copy(model);
	if (strcmp(json_get_or_empty(learned, "model"), model->id) != 0)
		learned = NULL;
	run->scope->context_length = model->context_length > 0
	    ? model->context_length
	    : (size_t)json_get_integer(learned, "context_length", CHAT_USUAL_CONTEXT);
	if (!roles_are_read_only(run->scope->roles))
		run->listing = extras_list_server_tools(
		    run->scope->chat, &run->scope->chat->turn->authority, on_server_tools, run);
	if (run->listing == NULL)
		on_server_tools(NULL, run);
}

static void
on_start(void *arg)
{
	struct run *run = arg;

	run->compacted = false;
	if (!run->must_answer &&
	    (double)run->steps++ >= json_get_number(run->role, "steps", MAX_STEPS)) {
		run->must_answer = true;
		chat_notice(run->scope->chat, "warning", "The limit of %zu steps was reached.",
		    run->steps - 1);
		scope_nudge(run->scope,
		    "You have used all your steps. Call no more tools: say what you did, and what is left.");
	}
	if (run->model == NULL)
		run->query =
		    models_prepare(run->agent, json_get_text(run->role, "model"), on_model, run);
	else
		proceed(run);
}

void
run_step(struct run *run)
{
	timer_start(run->start, 0);
}

void
run_impose(struct run *run, json_t *call_take)
{
	run->imposed = call_take;
}

void
run_note_message(struct run *run)
{
	run->steps = run->repeats.count = 0;
	run->must_answer = run->nudged = false;
}

const struct model *
run_model(const struct run *run)
{
	return run->model;
}

struct run *
run_new(struct scope *scope, json_t *role, run_stepped *stepped, void *arg)
{
	struct run *run = xmalloc(sizeof(*run));

	*run = (struct run){
		.scope = scope,
		.agent = scope->chat->agent,
		.role = json_incref(role),
		.start = timer_new(scope->chat->agent->base, on_start, run),
		.stepped = stepped,
		.arg = arg,
	};
	return run;
}
