#include "agent/chat/turn/batch.h"

#include <string.h>

#include "agent/chat/calls/aliases.h"
#include "agent/chat/calls/tool_call.h"
#include "agent/chat/state/goal.h"
#include "agent/chat/state/todos.h"
#include "agent/chat/turn/subagent.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/tools/chat.h"

#define REPEAT_WARNING \
	"\n[Warning: you are repeating the same call. Do something else, or you will be stopped.]"

struct batch {
	struct conversation *conv;
	json_t *list;
	size_t next;
	const char *id, *tool, *suffix; /* of the call under way */
	struct digest digest;
	struct loop_guard *guard;
	const struct model *model;
	struct timer *timer;
	struct tool_call *tool_call;
	struct subagent *subagent;
	void (*done)(const struct error *err, void *arg);
	void *arg;
};

void
batch_cancel(struct batch *batch)
{
	struct error err;

	if (batch == NULL)
		return;
	tool_call_cancel(batch->tool_call);
	if (batch->subagent != NULL) {
		subagent_cancel(batch->subagent);
		error_set(&err, ERR_OUTCOME_UNKNOWN,
		    "the turn was stopped before the subagent had finished");
		tool_call_emit_result(batch->conv, batch->id, batch->tool, "", &err);
	}
	timer_free(batch->timer);
	json_decref(batch->list);
	free(batch);
}

static void
finish(struct batch *batch, const struct error *err)
{
	void (*done)(const struct error *, void *) = batch->done;
	void *arg = batch->arg;

	batch_cancel(batch);
	done(err, arg);
}

static void
end_call(struct batch *batch, const char *output, const struct error *err)
{
	char *text = xasprintf("%s%s", output, batch->suffix != NULL ? batch->suffix : "");

	tool_call_emit_result(batch->conv, batch->id, batch->tool, text, err);
	free(text);
	timer_start(batch->timer, 0);
}

/* A goal is paused after some rounds in which no call or result was new. */
static void
note_work(struct turn_state *turn, const struct digest *call, const char *output)
{
	char *key = xasprintf("%.16s%.16s", call->text, secret_digest(output).text);

	turn->did_new_work |= json_object_get(turn->work, key) == NULL;
	json_object_set_new(turn->work, key, json_true());
	free(key);
}

static void
on_call_done(const struct hub_call_outcome *ending, const char *output, void *arg)
{
	struct batch *batch = arg;
	struct turn_state *turn = batch->conv->turn;
	struct error err;

	batch->tool_call = NULL;
	if (ending->result != NULL)
		note_work(turn, &batch->digest, output);
	if (ending->hub_lost) {
		error_set(&err, ending->err.code, "%s. The chat is kept: send a message to go on",
		    ending->err.message);
	} else if (ending->unanswered && goal_is_active(batch->conv->chat)) {
		error_set(&err, ERR_DENIED, "nobody answered the approval for %s", batch->tool);
	} else {
		timer_start(batch->timer, 0);
		return;
	}
	turn->must_end = true;
	finish(batch, &err);
}

static void
on_task_done(const char *reply, const struct error *err, void *arg)
{
	struct batch *batch = arg;
	struct buf output = { 0 };

	batch->subagent = NULL;
	if (err == NULL)
		text_clip(&output, reply, strlen(reply), conversation_output_max(batch->conv));
	end_call(batch, buf_text(&output), err);
	buf_free(&output);
	if (batch->conv->turn->must_end)
		finish(batch, err);
}

static void
answer_locally(struct batch *batch, const json_t *call, json_t *arguments)
{
	struct buf output = { 0 };
	struct error err;
	int status = 0;

	tool_call_emit_start(batch->conv, batch->id, batch->tool, arguments);
	if (json_object_get(call, "problem") != NULL) {
		status = error_set(&err, ERR_BAD_REQUEST, "%s", json_get_or_empty(call, "problem"));
	} else if (text_equal(batch->tool, CHAT_TODO_TOOL)) {
		status = todos_write(batch->conv->chat, arguments, &output, &err);
	} else {
		batch->subagent = subagent_start(batch->conv, batch->id, arguments,
		    json_get_bool(call, "by_user", false), batch->model, on_task_done, batch, &err);
		status = batch->subagent != NULL ? 0 : -1;
	}
	if (batch->subagent == NULL)
		end_call(batch, buf_text(&output), status == -1 ? &err : NULL);
	buf_free(&output);
}

static void
stop_repeating(struct batch *batch, json_t *arguments)
{
	struct error err;

	error_set(&err, ERR_MODEL_FAILED,
	    "the model kept repeating the same call to %s, so it was stopped; tell it what to try instead",
	    batch->tool);
	tool_call_emit_start(batch->conv, batch->id, batch->tool, arguments);
	tool_call_emit_result(batch->conv, batch->id, batch->tool, "", &err);
	finish(batch, &err);
}

static void
on_next(void *arg)
{
	struct batch *batch = arg;
	struct chat *chat = batch->conv->chat;
	const json_t *call = json_array_get(batch->list, batch->next++);

	if (call == NULL || chat->store_failed) {
		finish(batch, chat->store_failed ? &chat->store_error : NULL);
		return;
	}
	json_t *arguments = xcheck(aliases_parse_arguments(json_get_or_empty(call, "arguments")));
	batch->id = json_get_or_empty(call, "id");
	batch->tool = json_get_or_empty(call, "name");
	aliases_rename_arguments(batch->tool, arguments);
	batch->digest = loop_guard_digest(batch->tool, arguments);

	size_t times = loop_guard_note(batch->guard, batch->tool, arguments);
	batch->suffix = times >= LOOP_GUARD_WARN_AT ? REPEAT_WARNING : NULL;
	if (times >= LOOP_GUARD_STOP_AT)
		stop_repeating(batch, arguments);
	else if (json_object_get(call, "problem") != NULL ||
	    text_equal(batch->tool, CHAT_TODO_TOOL) || text_equal(batch->tool, CHAT_TASK_TOOL))
		answer_locally(batch, call, arguments);
	else
		batch->tool_call = tool_call_start(batch->conv,
		    &(struct tool_call_request){ batch->id, batch->tool, arguments, batch->suffix },
		    on_call_done, batch);
	json_decref(arguments);
}

struct batch *
batch_start(struct conversation *conv, json_t *list, struct loop_guard *guard,
    const struct model *model, void (*done)(const struct error *err, void *arg), void *arg)
{
	struct batch *batch = xmalloc(sizeof(*batch));

	*batch = (struct batch){
		.conv = conv,
		.list = json_incref(list),
		.guard = guard,
		.model = model,
		.timer = timer_new(conv->chat->agent->base, on_next, batch),
		.done = done,
		.arg = arg,
	};
	timer_start(batch->timer, 0);
	return batch;
}
