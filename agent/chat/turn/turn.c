#include "agent/chat/turn/turn.h"

#include "agent/chat/calls/reply.h"
#include "agent/chat/state/goal.h"
#include "agent/chat/state/settings.h"
#include "agent/chat/state/undo_turns.h"
#include "agent/chat/turn/goal_check.h"
#include "agent/chat/turn/step_loop.h"
#include "agent/chat/turn/user_message.h"
#include "agent/models/completion.h"
#include "agent/undo/undo.h"
#include "lib/text.h"
#include "protocol/caller_id.h"

struct turn {
	struct chat *chat;
	struct turn_state state;
	struct conversation conv;
	json_t *ids; /* of the messages that it will answer */
	struct step_loop *loop;
	struct message *reading;
	struct user_message *draft;
	struct completion *check; /* of the goal */
	struct undo_wait *closing;
	bool awaits_answer;
	bool is_for_goal;
	bool was_steered; /* in this round */
	int idle_rounds;
	char *reply;
	enum turn_outcome outcome;
	struct error err;
};

static void advance(struct turn *turn);

static void
cancel_work(struct turn *turn)
{
	user_message_cancel(turn->draft);
	completion_cancel(turn->check);
	step_loop_free(turn->loop);
	turn->draft = NULL;
	turn->check = NULL;
	turn->loop = NULL;
	authority_clear(turn->chat->agent, &turn->state.authority);
}

void
turn_free(struct turn *turn)
{
	if (turn == NULL)
		return;
	cancel_work(turn);
	undo_cancel(turn->closing);
	message_free(turn->reading);
	conversation_clear(&turn->conv);
	json_decref(turn->ids);
	json_decref(turn->state.work);
	turn->chat->turn = NULL;
	buf_free(&turn->state.reply_notes);
	free(turn->state.note);
	free(turn->reply);
	free(turn);
}

static void
on_closed(json_t *result UNUSED, const struct error *err, void *arg)
{
	struct turn *turn = arg;

	turn->closing = NULL;
	if (err != NULL)
		chat_warn(turn->chat, "/undo will not cover this turn in full: %s", err->message);
	chat_answer(turn->chat, turn->ids,
	    &(struct answer){ turn->outcome, turn->reply,
		turn->outcome == TURN_FAILED ? &turn->err : NULL, .ends_turn = true });
	turn_free(turn);
}

static void
set_reply(struct turn *turn, char *reply_take)
{
	free(turn->reply);
	turn->reply = reply_take;
}

static void
finish(struct turn *turn, enum turn_outcome outcome)
{
	turn->outcome = outcome;
	if (turn->reply != NULL)
		set_reply(turn, xasprintf("%s%s", turn->reply, buf_text(&turn->state.reply_notes)));
	cancel_work(turn);
	if (turn->reading != NULL)
		json_array_append_new(turn->ids, json_string(turn->reading->id));
	turn->closing = undo_end(turn->chat->agent, turn->chat->record.id, on_closed, turn);
	if (turn->closing == NULL)
		on_closed(NULL, NULL, turn);
}

/* The reply of a goal's turn says how the goal stands. */
static void
finish_goal(struct turn *turn, const char *status, const char *reason)
{
	set_reply(turn,
	    xasprintf("%s%s[The goal is %s. %s]", turn->reply != NULL ? turn->reply : "",
		turn->reply != NULL ? "\n\n" : "", status, reason));
	finish(turn, TURN_DONE);
}

static void PRINTF_LIKE(2, 3) pause_goal(struct turn *turn, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *reason = xvasprintf(format, args);
	va_end(args);
	goal_pause(turn->chat, reason);
	finish_goal(turn, "paused", reason);
	free(reason);
}

static void
fail(struct turn *turn, const struct error *err)
{
	turn->err = *err;
	if (err->code == ERR_DENIED && goal_is(turn->chat, "active")) {
		pause_goal(turn, "It cannot go on alone: %s. Use /goal resume.", err->message);
		return;
	}
	goal_pause(turn->chat, err->message);
	set_reply(turn, NULL);
	finish(turn, TURN_FAILED);
}

void
turn_stop(struct turn *turn)
{
	if (turn->closing != NULL)
		return;
	goal_pause(turn->chat, "It was stopped.");
	set_reply(turn, xstrdup("[Stopped.]"));
	finish(turn, TURN_STOPPED);
}

void
turn_fail(struct turn *turn, const struct error *err)
{
	if (turn->closing == NULL)
		fail(turn, err);
}

void
turn_stop_goal(struct turn *turn, bool even_if_begun)
{
	if (turn != NULL && turn->is_for_goal && (even_if_begun || json_array_size(turn->ids) == 0))
		turn_stop(turn);
}

static void
expect_answer(struct turn *turn)
{
	turn->awaits_answer = true;
	step_loop_reset_limits(turn->loop);
}

static void
on_step(const char *reply, const struct error *err, void *arg)
{
	struct turn *turn = arg;

	if (err != NULL) {
		fail(turn, err);
		return;
	}
	if (reply != NULL) {
		set_reply(turn, xstrdup(reply));
		turn->awaits_answer = false;
	}
	advance(turn);
}

static void
add_profile(struct turn *turn, json_t *profile)
{
	step_loop_narrow(turn->loop, profile);
	user_message_review(turn->draft);
}

static void
add_profiles_of(struct turn *turn, const struct message *message)
{
	const char *name;
	json_t *profile;

	add_profile(turn, message->profile);
	json_object_foreach(message->later_profiles, name, profile)
		add_profile(turn, profile);
}

static void
narrow_mode(struct turn *turn, enum call_mode mode)
{
	if (mode_stricter(turn->state.authority.mode, mode) == turn->state.authority.mode)
		return;
	turn->state.authority.mode = mode;
	chat_emit(turn->chat, "mode", json_build("{s:s}", "mode", mode_name(mode)));
}

void
turn_narrow(struct chat *chat, enum call_mode mode, json_t *profile)
{
	struct message *message;

	TAILQ_FOREACH(message, &chat->waiting, link) {
		message->authority.mode = mode_stricter(message->authority.mode, mode);
		if (profile != NULL)
			json_object_set(
			    message->later_profiles, json_get_or_empty(profile, "name"), profile);
	}
	if (chat->turn == NULL || chat->turn->loop == NULL)
		return;
	narrow_mode(chat->turn, mode);
	if (profile != NULL)
		add_profile(chat->turn, profile);
}

void
turn_join(struct turn *turn, struct message *message, const char *note)
{
	if (turn->loop == NULL)
		return; /* it is closing */
	narrow_mode(turn, message->authority.mode);
	authority_merge(&turn->state.authority, &message->authority);
	add_profiles_of(turn, message);
	if (note != NULL) {
		free(turn->state.note);
		turn->state.note = xstrdup(note);
	}
}

static void
record_message(struct turn *turn, struct message *message, const char *prompt)
{
	const char *subagent = json_get_text(message->command, "subagent");
	json_t *attachment;
	size_t i;

	/* The text of an attached file is in the prompt, and need not be stored twice. */
	json_array_foreach(message->attachments, i, attachment)
		if (text_equal(json_get_text(attachment, "type"), "file"))
			json_object_del(attachment, "text");
	settings_list_as(
	    turn->chat, message->objective != NULL ? message->objective : message->text);
	conversation_emit(&turn->conv, "user",
	    json_build("{s:s, s:s, s:o, s:O, s:o*}", "id", message->id, "text", message->text,
		"caller", caller_id_to_name(message->caller), "attachments", message->attachments,
		"prompt", text_equal(prompt, message->text) ? NULL : json_text(prompt)));
	turn->was_steered = json_array_size(turn->ids) > 0;
	json_array_append_new(turn->ids, json_string(message->id));
	if (message->objective != NULL)
		goal_begin(turn->chat, message->objective, message->resumes_goal);
	if (subagent != NULL)
		step_loop_force_call(turn->loop, reply_make_task(subagent, prompt));
	expect_answer(turn);
}

static void
on_composed(const char *prompt, const struct error *err, void *arg)
{
	struct turn *turn = arg;
	struct message *message = turn->reading;

	turn->draft = NULL;
	if (err != NULL && json_array_size(turn->ids) == 0) {
		fail(turn, err);
		return;
	}
	turn->reading = NULL;
	if (err != NULL) {
		chat_answer_message(
		    turn->chat, message, &(struct answer){ TURN_FAILED, .err = err });
	} else {
		record_message(turn, message, prompt);
		message_free(message);
	}
	advance(turn);
}

static void
read_message(struct turn *turn, struct message *take)
{
	turn->reading = take;
	turn->draft = user_message_start(&turn->conv, take, on_composed, turn);
}

static struct message *
find_steering(struct turn *turn)
{
	/* A goal may go on for hours, so what is queued is read between its rounds. */
	bool between_rounds = !turn->awaits_answer && goal_is(turn->chat, "active");
	struct message *message;

	TAILQ_FOREACH(message, &turn->chat->waiting, link)
		if (message_can_steer(message) && (!message->queue || between_rounds))
			return message;
	return NULL;
}

/* Begins another round of an unmet goal, unless it has stalled or has had its last. */
static void
continue_goal(struct turn *turn, const char *feedback)
{
	json_t *goal = goal_read(turn->chat);
	json_int_t round = json_get_integer(goal, "round", 0);

	if (turn->idle_rounds >= GOAL_MAX_IDLE_ROUNDS) {
		pause_goal(turn,
		    "It has stalled: %d rounds in a row made no progress. Still missing: %s",
		    turn->idle_rounds, feedback);
	} else if (round >= GOAL_MAX_ROUNDS) {
		pause_goal(turn,
		    "It has reached the limit of %d rounds; /goal resume allows as many again. Still missing: %s",
		    GOAL_MAX_ROUNDS, feedback);
	} else {
		goal_update(
		    turn->chat, json_build("{s:I, s:s}", "round", round + 1, "reason", feedback));
		conversation_emit(&turn->conv, "user",
		    json_build("{s:s, s:s, s:[], s:o}", "origin", "goal", "text", feedback,
			"attachments", "prompt",
			json_sprintf(
			    "The goal is not met yet: %s\nKeep working on it. The goal: %s",
			    feedback, json_get_or_empty(goal, "objective"))));
		turn->state.did_new_work = turn->was_steered = false;
		expect_answer(turn);
		advance(turn);
	}
	json_decref(goal);
}

static void
on_verdict(const struct stream *stream, const struct error *failure, void *arg)
{
	struct turn *turn = arg;
	struct error err;
	json_t *verdict = goal_check_read(stream, failure, &err);
	const char *feedback = json_get_or_empty(verdict, "feedback");
	const char *new_objective = json_get_or_empty(verdict, "new_objective");

	turn->check = NULL;
	turn->idle_rounds = turn->state.did_new_work ? 0 : turn->idle_rounds + 1;
	if (!goal_is(turn->chat, "active") || turn->state.note != NULL) {
		advance(turn); /* the person has changed it meanwhile */
	} else if (verdict == NULL) {
		pause_goal(turn, "%s", err.message);
	} else if (turn->was_steered && *new_objective != '\0') {
		char *reason = goal_offer(turn->chat, new_objective);

		finish_goal(turn, "paused", reason);
		free(reason);
	} else if (json_get_bool(verdict, "met", false)) {
		goal_update(
		    turn->chat, json_build("{s:s, s:s}", "status", "met", "reason", feedback));
		finish_goal(turn, "met", feedback);
	} else {
		continue_goal(turn, feedback);
	}
	json_decref(verdict);
}

static void
advance(struct turn *turn)
{
	struct message *message = find_steering(turn);

	if (message != NULL) {
		TAILQ_REMOVE(&turn->chat->waiting, message, link);
		turn_join(turn, message, NULL);
		read_message(turn, message);
		return;
	}
	if (turn->state.note != NULL) {
		conversation_nudge(&turn->conv, turn->state.note);
		free(turn->state.note);
		turn->state.note = NULL;
		turn->was_steered = false;
		expect_answer(turn);
	}
	if (turn->awaits_answer)
		step_loop_next(turn->loop);
	else if (goal_is(turn->chat, "active"))
		turn->check = completion_start(turn->chat->agent, step_loop_model(turn->loop),
		    goal_check_request(&turn->conv, turn->was_steered), NULL, on_verdict, turn);
	else
		finish(turn, TURN_DONE);
}

/* A command's options come before its profile's, and those before the chat's. */
static json_t *
merge_options(const struct chat *chat, const struct message *message, json_t *profile)
{
	json_t *options =
	    json_build("{s:s*, s:s*}", "model", json_get_text(chat->record.state, "model"),
		"effort", json_get_text(chat->record.state, "effort"));

	json_object_update(options, profile);
	json_object_update_new(options,
	    json_build("{s:s*, s:s*}", "model", json_get_text(message->command, "model"), "effort",
		json_get_text(message->command, "effort")));
	return options;
}

void
turn_start(struct chat *chat, struct message *take)
{
	json_t *profile = json_object_get(take->command, "profile");
	struct conversation conv;
	struct error err;
	/* The goal may have been met or cleared while the message waited. */
	int status = take->resumes_goal && !goal_is(chat, "paused")
	    ? error_set(&err, ERR_CONFLICT,
		  "there is no longer a paused goal to resume; /goal shows how it stands")
	    : conversation_load(&conv, chat, &err);

	if (status == -1) {
		chat_answer_message(chat, take, &(struct answer){ TURN_FAILED, .err = &err });
		return;
	}
	if (profile == NULL)
		profile = take->profile;

	struct turn *turn = chat->turn = xcalloc(1, sizeof(*turn));
	json_t *options = merge_options(chat, take, profile);

	turn->chat = chat;
	turn->conv = conv;
	turn->conv.turn = &turn->state;
	turn->ids = json_array();
	turn->state.work = json_object();
	undo_turns_begin(chat);
	turn->state.authority = take->authority;
	take->authority.ticket = NULL;
	turn->is_for_goal = take->objective != NULL;
	turn->loop = step_loop_new(&turn->conv, options, on_step, turn);
	add_profiles_of(turn, take);
	add_profile(turn, profile);
	json_decref(options);
	chat_emit(chat, "turn",
	    json_build("{s:s, s:s}", "agent", json_get_or_empty(profile, "name"), "mode",
		mode_name(turn->state.authority.mode)));
	read_message(turn, take);
}
