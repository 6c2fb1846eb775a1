#include "cli/chat/batch.h"

#include <unistd.h>

#include "cli/chat/view.h"
#include "cli/ui/approval_prompt.h"
#include "lib/text.h"

struct once {
	struct chat_view view;
	struct prompt *prompt;
	char *message_id;
	json_t *answer; /* the `done` event */
	struct error err;
	bool is_over;
};

static bool
answers(const json_t *event, const char *message_id)
{
	const json_t *ids = json_object_get(event, "messages");

	for (size_t i = 0; i < json_array_size(ids); i++)
		if (text_equal(json_string_value(json_array_get(ids, i)), message_id))
			return true;
	return false;
}

static void
on_event(json_t *event, void *arg)
{
	struct once *once = arg;
	json_t *was_held = json_incref(chat_view_held(&once->view));

	if (once->is_over) {
		json_decref(was_held);
		return;
	}
	prompt_hide(once->prompt);
	chat_view_add(&once->view, event);

	json_t *held = chat_view_held(&once->view);
	if (held != was_held) {
		prompt_drop(once->prompt, NULL);
		prompt_add(once->prompt, json_object_get(held, "approval"));
		chat_view_note_card(&once->view, held);
	}
	prompt_restore(once->prompt);
	json_decref(was_held);
	if (answers(event, once->message_id)) {
		once->answer = json_incref(event);
		once->is_over = true;
	}
}

static void
on_lost(const struct error *err, void *arg)
{
	struct once *once = arg;

	if (!once->is_over)
		once->err = *err;
	once->is_over = true;
}

/* The first Ctrl-C stops the turn. Any other signal only ends this client. */
static void
await_answer(struct chat_session *session, struct once *once)
{
	if (client_wait(&session->client, &once->is_over))
		return;
	if (chat_session_take_ctrl_c(session) &&
	    (chat_session_act(session, "POST", "/stop", NULL, &once->err) == -1 ||
		client_wait(&session->client, &once->is_over)))
		return;
	error_set(&once->err, ERR_FAILED, "interrupted; the turn goes on, and --chat %s shows it",
	    session->id);
}

/* Fills once->err unless all went well. */
static bool
has_succeeded(struct once *once)
{
	const char *outcome = show_text(once->answer, "outcome");
	const json_t *goal = json_object_get(once->view.goal, "goal");

	if (once->answer == NULL || json_to_error(once->answer, &once->err))
		return false;
	if (!text_equal(outcome, "done"))
		return error_set(&once->err, ERR_FAILED, "the turn was %s", outcome) == 0;
	if (json_get_bool(once->answer, "turn", false) &&
	    text_equal(json_get_text(goal, "status"), "paused"))
		return error_set(&once->err, ERR_FAILED, "the goal is paused, and not met") == 0;
	return true;
}

static void
print_json(const struct chat_session *session, const struct once *once, bool succeeded)
{
	json_t *result = json_build("{s:s*, s:O*, s:s, s:O*}", "chat_id", session->id, "reply",
	    json_object_get(once->answer, "reply"), "outcome",
	    once->answer != NULL ? show_text(once->answer, "outcome") : "failed", "data",
	    json_object_get(once->answer, "data"));

	if (!succeeded)
		json_object_update_new(result, json_from_error(&once->err));
	show_json_line(result);
	json_decref(result);
}

int
chat_once(struct chat_session *session, const char *text)
{
	const struct invocation *invocation = session->client.invocation;
	bool is_watched = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) && !invocation->json;
	struct once once = { .prompt = prompt_new(&session->client, stderr) };

	chat_view_init(&once.view, is_watched ? stdout : stderr);
	once.view.shows_replies = is_watched;
	once.view.shows_thinking =
	    !text_equal(json_get_text(invocation->settings, "thinking"), "off");
	session->event = on_event;
	session->lost = on_lost;
	session->arg = &once;
	session->cursor = -1;
	once.message_id = chat_session_send(
	    session, text, json_get_bool(invocation->flags, "queue", false), &once.err);
	if (once.message_id != NULL)
		await_answer(session, &once);
	chat_session_unfollow(session);
	prompt_free(once.prompt);

	bool succeeded = has_succeeded(&once);
	chat_view_clear(&once.view);
	if (invocation->json)
		print_json(session, &once, succeeded);
	else if (!is_watched && text_equal(json_get_text(once.answer, "outcome"), "done"))
		chat_text_print_plain(stdout, json_object_get(once.answer, "reply"));
	json_decref(once.answer);
	free(once.message_id);
	return succeeded ? EXIT_SUCCESS : command_fail(&once.err);
}
