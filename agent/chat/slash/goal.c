#include "agent/chat/slash/goal.h"

#include <string.h>
#include <strings.h>

#include "agent/chat/slash/context.h"
#include "agent/chat/state/goal.h"
#include "agent/chat/turn/turn.h"
#include "lib/text.h"

#define OBJECTIVE_MAX_BYTES KIB(16)
#define SEPARATORS " \t\r\n.,!?"

/* Pause and clear let the round under way finish; stop and cancel are the same, but do not. */
enum control {
	CONTROL_NONE,
	CONTROL_STATUS,
	CONTROL_PAUSE,
	CONTROL_STOP,
	CONTROL_CLEAR,
	CONTROL_CANCEL,
	CONTROL_RESUME,
};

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
	slash_file_attach(call->chat, call->message);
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
	bool is_at_work = goal_has_status(goal, "active") && chat->turn != NULL;

	goal_update(chat, json_build("{s:s}", "objective", objective));
	if (is_at_work && json_array_size(call->message->attachments) > 0) {
		/* It steers the turn, as only a message can bring attachments. */
		call->message->queue = false;
		slash_pass_to_model(call);
		return;
	}
	if (is_at_work) {
		char *note = xasprintf("The user has changed the goal. It is now: %s", objective);

		turn_join(chat->turn, call->message, note);
		free(note);
	}
	report(call);
}

/* Also takes back a goal that has yet to begin. Returns whether there was such a one. */
static bool
halt(struct chat *chat, bool at_once)
{
	bool was_waiting = false;

	for (struct message *at = TAILQ_FIRST(&chat->waiting), *next; at != NULL; at = next) {
		next = TAILQ_NEXT(at, link);
		if (at->objective == NULL)
			continue;
		chat_answer_waiting(chat, at, &(struct answer){ TURN_CANCELLED });
		was_waiting = true;
	}
	turn_stop_goal(chat->turn, at_once);
	return was_waiting;
}

static void
pause_goal(struct slash *call, bool at_once)
{
	bool was_waiting = halt(call->chat, at_once);

	goal_pause(call->chat, "You paused it.");
	if (was_waiting && !goal_is(call->chat, "paused"))
		slash_reply(call, NULL, "The goal had not begun, and is cancelled.");
	else
		report(call);
}

static bool
is_one_of(const char *word, size_t length, const char *list)
{
	char *padded = xasprintf(" %.*s ", (int)length, word);
	bool found = strcasestr(list, padded) != NULL;

	free(padded);
	return found;
}

/* "Stop it, please!" is a control, and must not become the objective. "Stop the leak" is none. */
static enum control
read_control(const char *text)
{
	static const char *const verbs[] = {
		[CONTROL_STATUS] = " status show help ",
		[CONTROL_PAUSE] = " pause wait hold ",
		[CONTROL_STOP] = " stop halt abort end quit exit off ",
		[CONTROL_CLEAR] = " clear reset none done ",
		[CONTROL_CANCEL] = " cancel delete remove drop ",
		[CONTROL_RESUME] = " resume continue ",
	};
	enum control control = *text == '\0' ? CONTROL_STATUS : CONTROL_NONE;

	for (size_t length; *(text += strspn(text, SEPARATORS)) != '\0'; text += length) {
		size_t verb = CONTROL_STATUS;

		length = strcspn(text, SEPARATORS);
		while (verb < COUNT_OF(verbs) && !is_one_of(text, length, verbs[verb]))
			verb++;
		if (verb < COUNT_OF(verbs) && (control == CONTROL_NONE || control == verb))
			control = (enum control)verb;
		else if (!is_one_of(text, length, " it now please the this that goal "))
			return CONTROL_NONE;
	}
	return control;
}

void
slash_goal(struct slash *call)
{
	const char *arguments = call->arguments;
	enum control control = read_control(arguments);
	json_t *goal = goal_read(call->chat);
	size_t word = strcspn(arguments, " \t\r\n");
	bool is_edit = word == 4 && strncasecmp(arguments, "edit", word) == 0;
	const char *objective = is_edit ? text_skip_blanks(arguments + word) : arguments;

	if (control == CONTROL_PAUSE || control == CONTROL_STOP) {
		pause_goal(call, control == CONTROL_STOP);
	} else if (control == CONTROL_CLEAR || control == CONTROL_CANCEL) {
		halt(call->chat, control == CONTROL_CANCEL);
		goal_clear(call->chat);
		slash_reply(call, NULL, "The goal is cleared.");
	} else if (control == CONTROL_RESUME && goal_has_status(goal, "paused")) {
		start_work(call, json_get_or_empty(goal, "objective"), true);
	} else if (control != CONTROL_NONE) {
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
