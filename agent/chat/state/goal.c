#include "agent/chat/state/goal.h"

#include "lib/clock.h"
#include "lib/text.h"

bool
goal_has_status(const json_t *goal, const char *status)
{
	return text_equal(json_get_text(goal, "status"), status);
}

json_t *
goal_read(struct chat *chat)
{
	json_t *event = chat_last(chat, "goal"), *goal = json_object_get(event, "goal");

	goal = json_is_object(goal) ? json_incref(goal) : NULL;
	/* One that is active without a turn was cut short, and the time since does not count. */
	if (goal_has_status(goal, "active") && chat->turn != NULL)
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
	bool is_active = goal_has_status(goal, "active");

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
goal_ensure_resumable(struct chat *chat, struct error *err)
{
	json_t *goal = goal_read(chat);
	bool is_paused = goal_has_status(goal, "paused");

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
goal_set_objective(struct chat *chat, const char *objective)
{
	change(chat, json_build("{s:s}", "objective", objective));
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
