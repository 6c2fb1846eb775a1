#include "agent/chat/turn/user_message.h"

#include <string.h>

#include "agent/chat/calls/known_files.h"
#include "agent/chat/calls/tool_call.h"
#include "agent/chat/defs/template.h"
#include "lib/loop.h"
#include "lib/text.h"

#define MAX_PIECES 100

/* A piece is {text}, {shell}, {mention}, {file, attachment} or {skill, input}. */
struct user_message {
	struct conversation *conv;
	json_t *pieces;
	size_t next;
	struct buf prompt;
	json_t *attachments; /* the message's own list, borrowed */
	struct timer *timer;
	struct tool_call *tool_call;
	void (*done)(const char *prompt, const struct error *err, void *arg);
	void *arg;
};

void
user_message_cancel(struct user_message *draft)
{
	if (draft == NULL)
		return;
	tool_call_cancel(draft->tool_call);
	timer_free(draft->timer);
	buf_free(&draft->prompt);
	json_decref(draft->pieces);
	free(draft);
}

void
user_message_review(struct user_message *draft)
{
	if (draft != NULL)
		tool_call_review(draft->tool_call);
}

static void
finish(struct user_message *draft, const struct error *err)
{
	draft->done(err == NULL ? buf_text(&draft->prompt) : NULL, err, draft->arg);
	user_message_cancel(draft);
}

static size_t
attachment_max(const struct conversation *conv)
{
	return 2 * conversation_output_max(conv);
}

static void
warn_of_cut(const struct conversation *conv, const char *path)
{
	chat_warn(conv->chat,
	    "Only %zu bytes of %.300s go along: more would crowd the model's context.",
	    attachment_max(conv), path);
}

static void
put_file(struct buf *out, const char *path, const char *text, size_t max)
{
	buf_printf(out, "\n\n<file path=\"%s\">\n", path);
	text_clip(out, text, strlen(text), max);
	buf_puts(out, "\n</file>");
}

/* The other attachments go along. Without any, the message is not sent. */
static void
leave_out(struct user_message *draft, const json_t *piece, const struct error *cause)
{
	const char *path = json_get_or_empty(piece, "file");
	struct error err;

	for (size_t i = 0; i < json_array_size(draft->attachments); i++) {
		if (json_array_get(draft->attachments, i) == json_object_get(piece, "attachment")) {
			json_array_remove(draft->attachments, i);
			break;
		}
	}
	if (json_array_size(draft->attachments) == 0) {
		error_set(&err, cause->code,
		    "the message was not sent, as %.300s cannot be attached: %s", path,
		    cause->message);
		finish(draft, &err);
		return;
	}
	char *warning = xasprintf("%.300s could not be attached: %s", path, cause->message);

	chat_warn(draft->conv->chat, "%s", warning);
	buf_printf(&draft->prompt, "\n\n[%s]", warning);
	buf_printf(&draft->conv->turn->reply_notes, "\n\n[%s]", warning);
	free(warning);
	timer_start(draft->timer, 0);
}

static void
on_call_done(const struct hub_call_outcome *outcome, const char *output, void *arg)
{
	struct user_message *draft = arg;
	const json_t *piece = json_array_get(draft->pieces, draft->next - 1);
	const char *mention = json_get_text(piece, "mention"), *file = json_get_text(piece, "file");
	bool is_shell = json_object_get(piece, "shell") != NULL;

	draft->tool_call = NULL;
	if (outcome->result == NULL && file != NULL && !outcome->hub_lost) {
		leave_out(draft, piece, &outcome->err);
		return;
	}
	if (outcome->result == NULL && (outcome->hub_lost || (mention == NULL && !is_shell))) {
		finish(draft, &outcome->err);
		return;
	}
	if (is_shell) {
		const char *success = "[exit code 0]";
		size_t length =
		    strlen(output) - (text_ends_with(output, success) ? strlen(success) : 0);

		buf_append(&draft->prompt, output, text_trim_end(output, length));
	} else if (mention == NULL && file == NULL) {
		buf_puts(&draft->prompt, output);
	} else if (outcome->result != NULL) {
		put_file(&draft->prompt, file != NULL ? file : mention, output, SIZE_MAX);
		if (json_get_bool(outcome->result, "truncated", false))
			warn_of_cut(draft->conv, file != NULL ? file : mention);
	}
	timer_start(draft->timer, 0);
}

static struct tool_call_request
request_for(const struct user_message *draft, const json_t *piece)
{
	struct tool_call_request request = { .output_max = attachment_max(draft->conv) };

	if (json_object_get(piece, "shell") != NULL) {
		request.tool = "agent_execute_command";
		request.arguments =
		    json_build("{s:s}", "command", json_get_or_empty(piece, "shell"));
	} else if (json_object_get(piece, "skill") != NULL) {
		request.tool = "agent_run_skill";
		request.arguments = json_build("{s:s, s:s}", "name",
		    json_get_or_empty(piece, "skill"), "input", json_get_or_empty(piece, "input"));
	} else {
		request.tool = "agent_read_file";
		request.arguments = json_build("{s:s, s:n}", "path",
		    json_get_or_empty(
			piece, json_object_get(piece, "file") != NULL ? "file" : "mention"),
		    "limit");
	}
	return request;
}

static void
on_next(void *arg)
{
	struct user_message *draft = arg;
	const json_t *piece;
	struct error err;

	if (json_array_size(draft->pieces) > MAX_PIECES) {
		error_set(&err, ERR_TOO_LARGE,
		    "the command includes too many files and shell snippets; split it");
		finish(draft, &err);
		return;
	}
	while (
	    json_object_get(piece = json_array_get(draft->pieces, draft->next++), "text") != NULL)
		buf_puts(&draft->prompt, json_get_or_empty(piece, "text"));
	if (piece == NULL) {
		finish(draft, NULL);
		return;
	}
	struct tool_call_request request = request_for(draft, piece);
	draft->tool_call = tool_call_start(draft->conv, &request, on_call_done, draft);
	json_decref(request.arguments);
}

static void
add_attachment(struct user_message *draft, const json_t *attachment)
{
	const char *path = json_get_text(attachment, "path"),
		   *text = json_get_text(attachment, "text");
	size_t max = attachment_max(draft->conv);
	struct buf out = { 0 };

	if (text_equal(json_get_text(attachment, "type"), "image"))
		return;
	if (text == NULL) {
		json_array_append_new(draft->pieces,
		    json_build("{s:s, s:O}", "file", path, "attachment", attachment));
		return;
	}
	known_files_attached(draft->conv, path, text);
	if (strlen(text) > max)
		warn_of_cut(draft->conv, path);
	if (text_equal(json_get_text(attachment, "type"), "selection")) {
		json_int_t start = json_get_integer(attachment, "start_line", 1);

		buf_printf(&out, "\n\n<selection path=\"%s\" lines=\"%lld-%lld\">\n", path, start,
		    json_get_integer(attachment, "end_line", start));
		text_clip(&out, text, strlen(text), max);
		buf_puts(&out, "\n</selection>");
	} else {
		put_file(&out, path, text, max);
	}
	json_array_append_new(draft->pieces, json_build("{s:o}", "text", json_take_buf(&out)));
}

static void
add_words(json_t *pieces, const struct message *message)
{
	if (message->objective != NULL) {
		json_array_append_new(pieces,
		    json_build("{s:o}", "text",
			json_sprintf(
			    "Work on this goal until it is fully met, and check that it is:\n%s",
			    message->objective)));
	} else if (message->command == NULL) {
		json_array_append_new(pieces, json_build("{s:s}", "text", message->text));
	} else if (json_object_get(message->command, "body") != NULL) {
		template_expand(
		    json_get_or_empty(message->command, "body"), message->arguments, pieces);
	} else {
		const char *name = json_get_or_empty(message->command, "name");

		json_array_append_new(
		    pieces, json_build("{s:s, s:s}", "skill", name, "input", message->arguments));
		json_array_append_new(pieces,
		    json_build("{s:o}", "text",
			json_sprintf(
			    "\n\nThe above is from the skill %s, which I called. Go on from it.\n%s",
			    name, message->arguments)));
	}
}

struct user_message *
user_message_start(struct conversation *conv, struct message *message,
    void (*done)(const char *prompt, const struct error *err, void *arg), void *arg)
{
	struct user_message *draft = xmalloc(sizeof(*draft));

	*draft = (struct user_message){
		.conv = conv,
		.pieces = json_array(),
		.attachments = message->attachments,
		.timer = timer_new(conv->chat->agent->base, on_next, draft),
		.done = done,
		.arg = arg,
	};
	add_words(draft->pieces, message);
	for (size_t i = 0; i < json_array_size(message->attachments); i++)
		add_attachment(draft, json_array_get(message->attachments, i));
	timer_start(draft->timer, 0);
	return draft;
}
