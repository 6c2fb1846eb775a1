#include "cli/chat/batch.h"

#include <unistd.h>

#include "cli/chat/view.h"
#include "cli/client/approval_prompt.h"
#include "lib/text.h"

struct batch {
	struct chat_view view;
	struct approval_prompt *prompt;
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
	struct batch *batch = arg;

	if (batch->is_over)
		return;
	json_t *was_held = json_incref(chat_view_held(&batch->view));
	approval_prompt_hide(batch->prompt);
	chat_view_add(&batch->view, event);

	json_t *held = chat_view_held(&batch->view);
	if (held != was_held) {
		approval_prompt_drop(batch->prompt, NULL);
		approval_prompt_add(batch->prompt, json_object_get(held, "approval"));
		chat_view_note_card(&batch->view, held);
	}
	approval_prompt_restore(batch->prompt);
	json_decref(was_held);
	if (answers(event, batch->message_id)) {
		batch->answer = json_incref(event);
		batch->is_over = true;
	}
}

static void
on_lost(const struct error *err, void *arg)
{
	struct batch *batch = arg;

	if (!batch->is_over)
		batch->err = *err;
	batch->is_over = true;
}

/* The first Ctrl-C stops the turn. Any other signal only ends this client. */
static void
await_answer(struct chat_session *session, struct batch *batch)
{
	if (client_wait(&session->client, &batch->is_over))
		return;
	if (chat_session_take_ctrl_c(session) &&
	    (chat_session_act(session, "POST", "/stop", NULL, &batch->err) == -1 ||
		client_wait(&session->client, &batch->is_over)))
		return;
	error_set(&batch->err, ERR_FAILED, "interrupted; the turn goes on, and --chat %s shows it",
	    session->id);
}

/* Fills batch->err unless all went well. */
static bool
has_succeeded(struct batch *batch)
{
	const char *outcome = json_get_or_empty(batch->answer, "outcome");
	const json_t *goal = json_object_get(batch->view.goal, "goal");

	if (batch->answer == NULL || json_to_error(batch->answer, &batch->err))
		return false;
	if (!text_equal(outcome, "done"))
		return error_set(&batch->err, ERR_FAILED, "the turn was %s", outcome) == 0;
	if (json_get_bool(batch->answer, "turn", false) &&
	    text_equal(json_get_text(goal, "status"), "paused"))
		return error_set(&batch->err, ERR_FAILED, "the goal is paused, and not met") == 0;
	return true;
}

static void
print_result(const struct chat_session *session, const struct batch *batch, bool succeeded)
{
	json_t *result = json_build("{s:s*, s:O*, s:s, s:O*}", "chat_id", session->id, "reply",
	    json_object_get(batch->answer, "reply"), "outcome",
	    batch->answer != NULL ? json_get_or_empty(batch->answer, "outcome") : "failed", "data",
	    json_object_get(batch->answer, "data"));

	if (!succeeded)
		json_object_update_new(result, json_from_error(&batch->err));
	print_json_line(result);
	json_decref(result);
}

int
chat_batch_run(struct chat_session *session, const char *text)
{
	const struct invocation *invocation = session->client.invocation;
	bool is_watched = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) && !invocation->json;
	struct batch batch = { .prompt = approval_prompt_new(&session->client, stderr) };

	chat_view_init(&batch.view, is_watched ? stdout : stderr);
	batch.view.shows_replies = is_watched;
	batch.view.shows_thinking =
	    !text_equal(json_get_text(invocation->settings, "thinking"), "off");
	session->event = on_event;
	session->lost = on_lost;
	session->arg = &batch;
	session->cursor = -1;
	batch.message_id = chat_session_send(
	    session, text, json_get_bool(invocation->flags, "queue", false), &batch.err);
	if (batch.message_id != NULL)
		await_answer(session, &batch);
	chat_session_unfollow(session);
	approval_prompt_free(batch.prompt);

	bool succeeded = has_succeeded(&batch);
	chat_view_clear(&batch.view);
	if (invocation->json)
		print_result(session, &batch, succeeded);
	else if (!is_watched && text_equal(json_get_text(batch.answer, "outcome"), "done"))
		chat_text_print_plain(stdout, json_object_get(batch.answer, "reply"));
	json_decref(batch.answer);
	free(batch.message_id);
	return succeeded ? EXIT_SUCCESS : command_fail(&batch.err);
}
