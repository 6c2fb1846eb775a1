#include "agent/chat/turn/goal.h"

#include <string.h>
#include <strings.h>

#include "agent/chat/turn/turn.h"
#include "lib/clock.h"
#include "lib/text.h"

#define OBJECTIVE_MAX_BYTES KIB(16)

static bool
has_status(const json_t *goal, const char *status)
{
	return text_equal(json_get_text(goal, "status"), status);
}

json_t *
goal_read(struct chat *chat)
{
	json_t *event = chat_last(chat, "goal"), *goal = json_object_get(event, "goal");

	goal = json_is_object(goal) ? json_incref(goal) : NULL;
	/* One that is active without a turn was cut short, and the time since does not count. */
	if (has_status(goal, "active") && chat->turn != NULL)
		json_object_set_new(goal, "elapsed_ms",
		    json_integer(json_get_integer(goal, "elapsed_ms", 0) + clock_wall_ms() -
			json_get_integer(event, "time", 0)));
	json_decref(event);
	return goal;
}

bool
goal_is_active(struct chat *chat)
{
	json_t *goal = goal_read(chat);
	bool is_active = has_status(goal, "active");

	json_decref(goal);
	return is_active;
}

char *
goal_objective(struct chat *chat)
{
	json_t *goal = goal_read(chat);
	char *objective = xstrdup(json_get_or_empty(goal, "objective"));

	json_decref(goal);
	return objective;
}

int
goal_check_resumable(struct chat *chat, struct error *err)
{
	json_t *goal = goal_read(chat);
	bool is_paused = has_status(goal, "paused");

	json_decref(goal);
	return is_paused
	    ? 0
	    : error_set(err, ERR_CONFLICT,
		  "there is no longer a paused goal to resume; /goal shows how it stands");
}

static json_int_t
current_round(struct chat *chat)
{
	json_t *goal = goal_read(chat);
	json_int_t round = json_get_integer(goal, "round", 0);

	json_decref(goal);
	return round;
}

static void
change(struct chat *chat, json_t *changes_take)
{
	json_t *goal = goal_read(chat);

	if (goal == NULL)
		goal = json_build("{s:i}", "elapsed_ms", 0);
	json_object_del(goal, "offer");
	json_object_update_new(goal, changes_take);
	chat_emit(chat, "goal", json_build("{s:o}", "goal", goal));
}

void
goal_begin(struct chat *chat, const char *objective, bool resumed)
{
	json_int_t round = resumed ? current_round(chat) % GOAL_MAX_ROUNDS + 1 : 1;

	change(chat,
	    json_build("{s:s, s:s, s:I, s:i, s:o*, s:n}", "objective", objective, "status",
		"active", "round", round, "max_rounds", GOAL_MAX_ROUNDS, "elapsed_ms",
		resumed ? NULL : json_integer(0), "reason"));
}

void
goal_next_round(struct chat *chat, const char *feedback)
{
	change(
	    chat, json_build("{s:I, s:s}", "round", current_round(chat) + 1, "reason", feedback));
}

void
goal_meet(struct chat *chat, const char *feedback)
{
	change(chat, json_build("{s:s, s:s}", "status", "met", "reason", feedback));
}

void
goal_clear(struct chat *chat)
{
	json_t *goal = goal_read(chat);

	if (goal != NULL)
		chat_emit(chat, "goal", json_build("{s:n}", "goal"));
	json_decref(goal);
}

void
goal_pause(struct chat *chat, const char *reason)
{
	if (goal_is_active(chat))
		change(chat,
		    json_build("{s:s, s:o}", "status", "paused", "reason", json_text(reason)));
}

char *
goal_offer(struct chat *chat, const char *objective)
{
	char *reason = xasprintf(
	    "You seem to have changed course. Keep the goal with /goal resume, or update it with: /goal edit %s",
	    objective);

	change(chat,
	    json_build(
		"{s:s, s:s, s:s}", "status", "paused", "reason", reason, "offer", objective));
	chat_emit(chat, "goal_offer", json_build("{s:s}", "objective", objective));
	return reason;
}

char *
goal_reason_to_pause(struct chat *chat, int idle_rounds, const char *feedback)
{
	if (idle_rounds >= GOAL_MAX_IDLE_ROUNDS)
		return xasprintf(
		    "It has stalled: %d rounds in a row made no progress. Still missing: %s",
		    idle_rounds, feedback);
	if (current_round(chat) >= GOAL_MAX_ROUNDS)
		return xasprintf(
		    "It has reached the limit of %d rounds; /goal resume allows as many again. Still missing: %s",
		    GOAL_MAX_ROUNDS, feedback);
	return NULL;
}

static void
report(struct slash *call)
{
	json_t *goal = goal_read(slash_chat(call));
	char *text = goal == NULL
	    ? xstrdup("There is no goal. Set one with `/goal OBJECTIVE`.")
	    : xasprintf("The goal is %s, in round %lld of %d: %s%s%s",
		  json_get_or_empty(goal, "status"), json_get_integer(goal, "round", 0),
		  GOAL_MAX_ROUNDS, json_get_or_empty(goal, "objective"),
		  *json_get_or_empty(goal, "reason") != '\0' ? "\n\n" : "",
		  json_get_or_empty(goal, "reason"));

	slash_reply(call, text, json_build("{s:o?}", "goal", goal));
	free(text);
}

static void
pursue(struct slash *call, const char *objective, bool resumed)
{
	struct message *message = slash_message(call);

	message->objective = xstrdup(objective);
	message->resumes_goal = resumed;
	slash_pass_to_model(call);
}

static void
resume(struct slash *call, const json_t *goal)
{
	if (has_status(goal, "paused"))
		pursue(call, json_get_or_empty(goal, "objective"), true);
	else
		report(call);
}

static void
edit(struct slash *call, const json_t *goal, const char *objective)
{
	struct chat *chat = slash_chat(call);

	if (json_object_get(goal, "offer") != NULL || goal == NULL || has_status(goal, "met")) {
		pursue(call, objective, has_status(goal, "paused"));
		return;
	}
	if (has_status(goal, "active") && chat->turn != NULL) {
		char *note = xasprintf("The user has changed the goal. It is now: %s", objective);

		turn_join(chat->turn, slash_message(call), note);
		free(note);
	}
	change(chat, json_build("{s:s}", "objective", objective));
	report(call);
}

void
goal_command(struct agent *agent UNUSED, struct slash *call, const char *arguments)
{
	struct chat *chat = slash_chat(call);
	json_t *goal = goal_read(chat);
	size_t word = strcspn(arguments, " \t\r\n");
	bool is_edit = word == 4 && strncasecmp(arguments, "edit", word) == 0;
	const char *objective = is_edit ? text_skip_blanks(arguments + word) : arguments;

	if (*arguments == '\0' || strcasecmp(arguments, "status") == 0) {
		report(call);
	} else if (strcasecmp(arguments, "pause") == 0) {
		goal_pause(chat, "You paused it.");
		report(call);
	} else if (strcasecmp(arguments, "clear") == 0) {
		goal_clear(chat);
		slash_reply(call, "The goal is cleared.", NULL);
	} else if (strcasecmp(arguments, "resume") == 0) {
		resume(call, goal);
	} else if (*objective == '\0' || strlen(objective) > OBJECTIVE_MAX_BYTES) {
		slash_failf(call, ERR_BAD_REQUEST, "give the goal's objective, in at most 16 KiB");
	} else if (is_edit || has_status(goal, "active")) {
		edit(call, goal, objective);
	} else {
		pursue(call, objective, false);
	}
	json_decref(goal);
}
