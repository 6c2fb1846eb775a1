#include "agent/chat/turn/batch.h"

#include <string.h>
#include <sys/param.h>

#include "agent/chat/calls/aliases.h"
#include "agent/chat/calls/tool_call.h"
#include "agent/chat/defs/permissions.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/state/goal.h"
#include "agent/chat/state/todos.h"
#include "agent/chat/turn/step_loop.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"
#include "protocol/tools/chat.h"

#define LONG_WAIT_S 10
#define REPEAT_WARNING \
	"\n[Warning: you are repeating the same call. Do something else, or you will be stopped.]"

struct batch {
	struct conversation *conv;
	json_t *list;
	size_t next;
	const char *id, *tool, *suffix; /* of the call under way */
	struct digest digest;
	struct recent_calls *recent;
	const struct model *model;
	struct timer *timer;
	struct tool_call *tool_call;
	struct step_loop *subagent;
	struct conversation subagent_conv;
	void (*done)(const struct error *err, void *arg);
	void *arg;
};

static void
free_subagent(struct batch *batch)
{
	step_loop_free(batch->subagent);
	conversation_clear(&batch->subagent_conv);
	batch->subagent = NULL;
}

void
batch_cancel(struct batch *batch)
{
	struct error err;

	if (batch == NULL)
		return;
	tool_call_cancel(batch->tool_call);
	if (batch->subagent != NULL) {
		free_subagent(batch);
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
on_call_done(const struct hub_call_outcome *outcome, const char *output, void *arg)
{
	struct batch *batch = arg;
	struct turn_state *turn = batch->conv->turn;
	struct error err;

	batch->tool_call = NULL;
	if (outcome->result != NULL)
		note_work(turn, &batch->digest, output);
	if (outcome->hub_lost) {
		error_set(&err, outcome->err.code, "%s. The chat is kept: send a message to go on",
		    outcome->err.message);
	} else if (outcome->unanswered && goal_is(batch->conv->chat, "active")) {
		error_set(&err, ERR_DENIED, "nobody answered the approval for %s", batch->tool);
	} else {
		timer_start(batch->timer, 0);
		return;
	}
	turn->must_end = true;
	finish(batch, &err);
}

static void
on_subagent_step(const char *reply, const struct error *err, void *arg)
{
	struct batch *batch = arg;
	struct buf output = { 0 };

	if (reply == NULL && err == NULL) {
		step_loop_next(batch->subagent);
		return;
	}
	if (err == NULL)
		text_clip(&output, reply, strlen(reply), conversation_output_max(batch->conv));
	free_subagent(batch);
	end_call(batch, buf_text(&output), err);
	buf_free(&output);
	if (batch->conv->turn->must_end)
		finish(batch, err);
}

/* Returns the profiles that narrow the subagent, its own last. */
static json_t *
find_profiles(struct conversation *parent, const json_t *arguments, bool by_user, struct error *err)
{
	struct agent *agent = parent->chat->agent;
	const char *name = json_get_text(arguments, "agent");
	json_t *profile = NULL, *profiles = NULL;

	if (text_is_blank(json_get_or_empty(arguments, "prompt")))
		error_set(err, ERR_BAD_REQUEST, "task needs a \"prompt\" that says what to do");
	else
		profile = profiles_find(agent, name != NULL ? name : "general",
		    by_user ? PROFILE_FOR_ANY : PROFILE_FOR_TASK, err);
	if (profile == NULL)
		return NULL;

	json_t *subject = json_build("{s:s}", "agent", json_get_or_empty(profile, "name"));
	enum permission verdict =
	    permissions_judge(agent, parent->profiles, CHAT_TASK_TOOL, subject);

	if (verdict == PERMISSION_DENY) {
		error_set(
		    err, ERR_DENIED, "this agent's definition does not let it use that subagent");
	} else {
		profiles = json_copy(parent->profiles);
		/* Starting one is no call that the hub could hold, so each of its calls asks. */
		if (verdict == PERMISSION_ASK)
			json_array_append_new(profiles, permissions_ask_always());
		json_array_append(profiles, profile);
	}
	json_decref(subject);
	json_decref(profile);
	return profiles;
}

/* `by_user`: a command asked for it, and so may name any profile. */
static int
start_subagent(struct batch *batch, const json_t *arguments, bool by_user, struct error *err)
{
	struct conversation *parent = batch->conv;
	json_t *profiles = find_profiles(parent, arguments, by_user, err);

	if (profiles == NULL)
		return -1;

	json_t *request = json_build("{s:s, s:s, s:s}", "type", "user", "id", batch->id, "text",
	    json_get_or_empty(arguments, "prompt"));
	json_t *options = json_build("{s:s, s:s*}", "model", batch->model->id, "effort",
	    json_get_text(parent->chat->record.state, "effort"));

	batch->subagent_conv = (struct conversation){
		.chat = parent->chat,
		.turn = parent->turn,
		.context = context_new(),
		.task = xstrdup(batch->id),
		.profiles = profiles,
		.context_length = parent->context_length,
	};
	context_add(batch->subagent_conv.context, request);
	json_object_update(options, json_array_get(profiles, json_array_size(profiles) - 1));
	batch->subagent = step_loop_new(&batch->subagent_conv, options, on_subagent_step, batch);
	step_loop_next(batch->subagent);
	json_decref(options);
	json_decref(request);
	return 0;
}

static void
answer_locally(struct batch *batch, const json_t *call, json_t *arguments)
{
	struct buf output = { 0 };
	struct error err;
	int status;

	tool_call_emit_start(batch->conv, batch->id, batch->tool, arguments);
	if (json_object_get(call, "problem") != NULL)
		status = error_set(&err, ERR_BAD_REQUEST, "%s", json_get_or_empty(call, "problem"));
	else if (text_equal(batch->tool, CHAT_TODO_TOOL))
		status = todos_write(batch->conv->chat, arguments, &output, &err);
	else
		status =
		    start_subagent(batch, arguments, json_get_bool(call, "by_user", false), &err);
	if (batch->subagent == NULL)
		end_call(batch, buf_text(&output), status == -1 ? &err : NULL);
	buf_free(&output);
}

/* Equal for equal calls, whatever the order of their arguments. */
static struct digest
digest_call(const char *tool, const json_t *arguments)
{
	char *sorted = json_format_sorted(arguments), *text = xasprintf("%s %s", tool, sorted);
	struct digest digest = secret_digest(text);

	free(text);
	free(sorted);
	return digest;
}

/* Waiting for a long job looks the same each time. */
static bool
is_long_wait(const struct tool *tool, const json_t *arguments)
{
	return tool_has_chat_trait(tool, CHAT_POLLS) &&
	    json_number_value(tool_argument(tool, arguments, PARAM_SECONDS)) >= LONG_WAIT_S;
}

/* Notes a call, and returns how many times in a row the cycle that it ends has now been made. */
static size_t
count_repeats(struct recent_calls *recent, const struct digest *call)
{
	struct digest *digests = recent->digests;
	size_t most = 1;

	memmove(digests + 1, digests, sizeof(recent->digests) - sizeof(*digests));
	digests[0] = *call;
	recent->count = MIN(recent->count + 1, COUNT_OF(recent->digests));
	for (size_t cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
		size_t length = cycle;

		while (length < recent->count &&
		    text_equal(digests[length].text, digests[length - cycle].text))
			length++;
		most = MAX(most, length / cycle);
	}
	return most;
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

static bool
is_steered(const struct conversation *conv)
{
	const struct message *message;

	TAILQ_FOREACH(message, &conv->chat->waiting, link)
		if (!message->queue)
			return true;
	return conv->turn->note != NULL;
}

/*
 * The model chose these calls without the person's latest words. Only reads go ahead of those: a
 * step's first, and a subagent's, whose work would otherwise be lost.
 */
static bool
must_wait(const struct batch *batch, const json_t *call)
{
	const struct tool *tool = catalog_find(json_get_or_empty(call, "name"));
	bool only_reads = tool != NULL && (tool->traits & TOOL_CHANGES) == 0;

	return is_steered(batch->conv) &&
	    !(only_reads && (batch->next == 1 || batch->conv->task != NULL));
}

static json_t *
begin_call(struct batch *batch, const json_t *call)
{
	json_t *arguments = xcheck(aliases_parse_arguments(json_get_or_empty(call, "arguments")));

	batch->id = json_get_or_empty(call, "id");
	batch->tool = json_get_or_empty(call, "name");
	aliases_rename_arguments(batch->tool, arguments);
	return arguments;
}

static void
skip_from(struct batch *batch, const json_t *call)
{
	struct error err;

	for (; call != NULL; call = json_array_get(batch->list, batch->next++)) {
		json_t *arguments = begin_call(batch, call);

		tool_call_emit_start(batch->conv, batch->id, batch->tool, arguments);
		conversation_emit(batch->conv, "tool_result",
		    json_build("{s:s, s:s, s:b, s:b, s:i, s:s}", "call_id", batch->id, "tool",
			batch->tool, "ok", false, "skipped", true, "ms", 0, "output",
			"This was not run, because the user has sent a message. Read it, then call again if that is still wanted."));
		json_decref(arguments);
	}
	error_set(&err, ERR_CONFLICT,
	    "the subagent was ended early, because the user has sent a message; what it did until then stands");
	finish(batch, batch->conv->task != NULL ? &err : NULL);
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
	if (must_wait(batch, call)) {
		skip_from(batch, call);
		return;
	}
	json_t *arguments = begin_call(batch, call);
	batch->digest = digest_call(batch->tool, arguments);

	size_t times = is_long_wait(catalog_find(batch->tool), arguments)
	    ? 1
	    : count_repeats(batch->recent, &batch->digest);
	batch->suffix = times >= REPEATS_TO_WARN ? REPEAT_WARNING : NULL;
	if (times >= REPEATS_TO_STOP)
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

void
batch_narrow(struct batch *batch, json_t *profile)
{
	tool_call_review(batch->tool_call);
	if (batch->subagent != NULL)
		step_loop_narrow(batch->subagent, profile);
}

struct batch *
batch_start(struct conversation *conv, json_t *list, struct recent_calls *recent,
    const struct model *model, void (*done)(const struct error *err, void *arg), void *arg)
{
	struct batch *batch = xmalloc(sizeof(*batch));

	*batch = (struct batch){
		.conv = conv,
		.list = json_incref(list),
		.recent = recent,
		.model = model,
		.timer = timer_new(conv->chat->agent->base, on_next, batch),
		.done = done,
		.arg = arg,
	};
	timer_start(batch->timer, 0);
	return batch;
}
