#include "agent/chat/slash/goal.h"

#include <string.h>
#include <strings.h>

#include "agent/chat/state/goal.h"
#include "agent/chat/turn/turn.h"
#include "lib/text.h"

#define OBJECTIVE_MAX_BYTES KIB(16)

static void
report(struct slash *call)
{
	json_t *goal = goal_read(call->chat), *data = json_build("{s:o?}", "goal", goal);
	const char *reason = json_get_or_empty(goal, "reason");

	if (goal == NULL)
		slash_reply(call, data, "There is no goal. Set one with `/goal OBJECTIVE`.");
	else
		slash_reply(call, data, "The goal is %s, in round %lld of %d: %s%s%s",
		    json_get_or_empty(goal, "status"), json_get_integer(goal, "round", 0),
		    GOAL_MAX_ROUNDS, json_get_or_empty(goal, "objective"),
		    *reason != '\0' ? "\n\n" : "", reason);
}

static void
start_work(struct slash *call, const char *objective, bool resumed)
{
	call->message->objective = xstrdup(objective);
	call->message->resumes_goal = resumed;
	slash_pass_to_model(call);
}

static void
edit(struct slash *call, const json_t *goal, const char *objective)
{
	struct chat *chat = call->chat;

	if (json_object_get(goal, "offer") != NULL || goal == NULL ||
	    goal_has_status(goal, "met")) {
		start_work(call, objective, goal_has_status(goal, "paused"));
		return;
	}
	if (goal_has_status(goal, "active") && chat->turn != NULL) {
		char *note = xasprintf("The user has changed the goal. It is now: %s", objective);

		turn_join(chat->turn, call->message, note);
		free(note);
	}
	goal_update(chat, json_build("{s:s}", "objective", objective));
	report(call);
}

void
slash_goal(struct slash *call)
{
	const char *arguments = call->arguments;
	json_t *goal = goal_read(call->chat);
	size_t word = strcspn(arguments, " \t\r\n");
	bool is_edit = word == 4 && strncasecmp(arguments, "edit", word) == 0;
	const char *objective = is_edit ? text_skip_blanks(arguments + word) : arguments;

	if (*arguments == '\0' || strcasecmp(arguments, "status") == 0) {
		report(call);
	} else if (strcasecmp(arguments, "pause") == 0) {
		goal_pause(call->chat, "You paused it.");
		report(call);
	} else if (strcasecmp(arguments, "clear") == 0) {
		goal_clear(call->chat);
		slash_reply(call, NULL, "The goal is cleared.");
	} else if (strcasecmp(arguments, "resume") == 0) {
		if (goal_has_status(goal, "paused"))
			start_work(call, json_get_or_empty(goal, "objective"), true);
		else
			report(call);
	} else if (*objective == '\0' || strlen(objective) > OBJECTIVE_MAX_BYTES) {
		slash_failf(call, ERR_BAD_REQUEST, "give the goal's objective, in at most 16 KiB");
	} else if (is_edit || goal_has_status(goal, "active")) {
		edit(call, goal, objective);
	} else {
		start_work(call, objective, false);
	}
	json_decref(goal);
}
