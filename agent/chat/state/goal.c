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
goal_is(struct chat *chat, const char *status)
{
	json_t *goal = goal_read(chat);
	bool matches = goal_has_status(goal, status);

	json_decref(goal);
	return matches;
}

void
goal_update(struct chat *chat, json_t *changes_take)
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
	json_t *earlier = resumed ? goal_read(chat) : NULL;
	json_int_t round = json_get_integer(earlier, "round", 0) % GOAL_MAX_ROUNDS + 1;

	json_decref(earlier);
	goal_update(chat,
	    json_build("{s:s, s:s, s:I, s:i, s:o*, s:n}", "objective", objective, "status",
		"active", "round", round, "max_rounds", GOAL_MAX_ROUNDS, "elapsed_ms",
		resumed ? NULL : json_integer(0), "reason"));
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
	if (goal_is(chat, "active"))
		goal_update(chat,
		    json_build("{s:s, s:o}", "status", "paused", "reason", json_text(reason)));
}

char *
goal_offer(struct chat *chat, const char *objective)
{
	char *reason = xasprintf(
	    "You seem to have changed course. Keep the goal with /goal resume, or update it with: /goal edit %s",
	    objective);

	goal_update(chat,
	    json_build(
		"{s:s, s:s, s:s}", "status", "paused", "reason", reason, "offer", objective));
	chat_emit(chat, "goal_offer", json_build("{s:s}", "objective", objective));
	return reason;
}
