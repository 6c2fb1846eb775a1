#include "cli/chat/interactive.h"

#include <string.h>
#include <strings.h>

#include "cli/chat/editor.h"
#include "cli/chat/status.h"
#include "cli/client/approval_answer.h"
#include "cli/ui/print_call.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/mode.h"

#define RECONNECT_S 2
#define LEAVE_WITHIN_S 2

struct interactive {
	struct chat_session *session;
	struct chat_view view;
	struct chat_editor *editor;
	struct timer *tick, *reconnect;
	json_t *commands;
	json_int_t replayed_to;
	json_t *asked;              /* the `approval` event whose card is on the screen */
	json_t *asked_at_first_key; /* what that was when the line was begun */
	char *draft;
	double interrupted_s;
	bool is_operator, is_lost, is_over;
};

struct local_command {
	const char *name, *hint, *description;
	int (*run)(struct interactive *chat, const char *arguments, struct error *err);
};

static void show_local_help(struct interactive *chat);

static void
show_card(struct interactive *chat)
{
	json_t *held =
	    chat->session->cursor >= chat->replayed_to ? chat_view_held(&chat->view) : NULL;
	const json_t *card = json_object_get(held, "approval");

	if (held != NULL && held != chat->asked) {
		print_call_card(stdout, card);
		chat_view_note_card(&chat->view, held);
		if (!chat->is_operator)
			chat_text_line(stdout, STYLE_PLAIN, 0,
			    "  The operator answers with `signalbox approve %s`.",
			    json_get_or_empty(card, "id"));
	}
	chat_view_keep(&chat->asked, held);
}

static size_t
draw(const char **prompt, void *arg)
{
	struct interactive *chat = arg;

	show_card(chat);
	if (chat->view.turn != NULL && !chat->is_lost)
		timer_start(chat->tick, 1);

	size_t rows = chat_status_draw(chat->session, &chat->view);
	bool asks = chat->asked != NULL && chat->is_operator;
	if (asks)
		chat_text_line(stdout, STYLE_AMBER, 0, "%s",
		    approval_answer_hint(json_object_get(chat->asked, "approval")));
	*prompt = asks ? "allow? " : "› ";
	return rows + asks;
}

/* What was being typed when a card appeared is no answer to it. */
static void
on_line_begun(void *arg)
{
	struct interactive *chat = arg;

	chat_view_keep(&chat->asked_at_first_key, chat->asked);
}

static void
on_tick(void *chat)
{
	chat_editor_hide(((struct interactive *)chat)->editor);
}

static bool
answers_help(const struct chat_view *view, const json_t *event)
{
	return text_equal(json_get_text(view->last_message, "text"), "/help") &&
	    json_equal(json_array_get(json_object_get(event, "messages"), 0),
		json_object_get(view->last_message, "id"));
}

static void
on_event(json_t *event, void *arg)
{
	struct interactive *chat = arg;

	chat_editor_hide(chat->editor);
	chat->is_lost = false;
	chat_view_add(&chat->view, event);
	if (answers_help(&chat->view, event))
		show_local_help(chat);
}

static void
on_reconnect(void *arg)
{
	chat_session_follow(((struct interactive *)arg)->session);
}

static void
on_lost(const struct error *err, void *arg)
{
	struct interactive *chat = arg;

	if (!chat->is_lost) {
		chat_editor_hide(chat->editor);
		chat_view_print(&chat->view, STYLE_RED, "✗", "%s%s", err->message,
		    err->code == ERR_NOT_FOUND ? "; /new begins another" : "");
	}
	chat->is_lost = true;
	if (err->code != ERR_NOT_FOUND)
		timer_start(chat->reconnect, RECONNECT_S);
}

static void
begin_view(struct interactive *chat, bool shows_thinking)
{
	chat_view_init(&chat->view, stdout);
	chat->view.shows_messages = chat->view.shows_replies = true;
	chat->view.shows_thinking = shows_thinking;
}

static int
send_message(struct interactive *chat, const char *text, bool queue, struct error *err)
{
	char *id = chat_session_send(chat->session, text, queue, err);
	int status = id != NULL ? 0 : -1;

	if (id == NULL)
		chat_view_print(&chat->view, STYLE_AMBER, "›", "%s; Up brings it back: %s",
		    err->code == ERR_OUTCOME_UNKNOWN || err->code == ERR_TIMEOUT
			? "Perhaps not sent"
			: "Not sent",
		    text);
	free(id);
	return status;
}

static int
run_exit(struct interactive *chat, const char *arguments UNUSED, struct error *err UNUSED)
{
	chat->is_over = true;
	return 0;
}

static int
run_new(struct interactive *chat, const char *arguments UNUSED, struct error *err UNUSED)
{
	struct chat_session *session = chat->session;
	bool shows_thinking = chat->view.shows_thinking;

	chat_session_unfollow(session);
	free(session->id);
	session->id = NULL;
	session->cursor = chat->replayed_to = 0;
	chat->is_lost = false;
	chat_view_clear(&chat->view);
	begin_view(chat, shows_thinking);
	fputc('\n', stdout);
	chat_view_print(&chat->view, STYLE_DIM, NULL, "A new chat begins.");
	return 0;
}

static int
run_mode(struct interactive *chat, const char *arguments, struct error *err)
{
	enum call_mode mode;

	if (!mode_from_name(arguments, &mode))
		return error_set(err, ERR_BAD_REQUEST, "/mode takes auto, manual or bypass");
	if (mode == MODE_BYPASS && !chat->is_operator)
		return error_set(err, ERR_FORBIDDEN, "only the operator can choose bypass");
	if (chat->view.turn != NULL)
		chat_view_print(&chat->view, STYLE_DIM, NULL,
		    "A stricter mode holds at once, and a looser one from the next turn.");
	json_object_set_new(chat->session->fields, "mode", json_string(arguments));
	if (chat->session->id == NULL)
		return 0;
	return chat_session_act(
	    chat->session, "POST", "", json_build("{s:s}", "mode", arguments), err);
}

static int
run_attach(struct interactive *chat, const char *arguments, struct error *err)
{
	if (*arguments == '\0') {
		json_object_del(chat->session->fields, "attachments");
		return 0;
	}
	char *cwd = realpath(".", NULL);
	char *path = path_absolute(arguments, cwd != NULL ? cwd : "/", path_home());
	int status = chat_session_attach(chat->session, path, err);

	free(path);
	free(cwd);
	return status;
}

static int
run_queue(struct interactive *chat, const char *arguments, struct error *err)
{
	return send_message(chat, arguments, true, err);
}

static int
change_waiting(struct interactive *chat, bool cancels, struct error *err)
{
	const json_t *last =
	    json_array_get(chat->view.pending, json_array_size(chat->view.pending) - 1);

	if (last == NULL)
		return error_set(err, ERR_NOT_FOUND, "no message is waiting");

	char *id = url_encode(json_get_or_empty(last, "id")), *route = xasprintf("/pending/%s", id);
	int status = chat_session_act(chat->session, cancels ? "DELETE" : "POST", route,
	    cancels ? NULL : json_build("{s:b}", "queue", !json_get_bool(last, "queue", false)),
	    err);
	free(route);
	free(id);
	return status;
}

static int
run_switch(struct interactive *chat, const char *arguments UNUSED, struct error *err)
{
	return change_waiting(chat, false, err);
}

static int
run_cancel(struct interactive *chat, const char *arguments UNUSED, struct error *err)
{
	return change_waiting(chat, true, err);
}

static int
run_thinking(struct interactive *chat, const char *arguments UNUSED, struct error *err UNUSED)
{
	chat->view.shows_thinking = !chat->view.shows_thinking;
	chat_view_print(&chat->view, STYLE_DIM, NULL, "Thinking is now %s.",
	    chat->view.shows_thinking ? "shown" : "hidden");
	return 0;
}

static const struct local_command local_commands[] = {
	{ "/attach", " [PATH]", "Send a text file or an image along; without PATH, send none.",
	    run_attach },
	{ "/queue", " TEXT", "Send it after this turn, as Alt-Enter does.", run_queue },
	{ "/switch", "", "Switch the last waiting message between steering and queued.",
	    run_switch },
	{ "/cancel", "", "Cancel the last waiting message.", run_cancel },
	{ "/mode", " auto|manual|bypass", "Choose when a call asks.", run_mode },
	{ "/thinking", "", "Show or hide the model's thinking.", run_thinking },
	{ "/new", "", "Begin another chat.", run_new },
	{ "/exit", "", "Leave, as Ctrl-D does. A turn under way goes on.", run_exit },
	{ "/quit", "", NULL, run_exit },
};

static void
show_local_help(struct interactive *chat)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < COUNT_OF(local_commands); i++)
		if (local_commands[i].description != NULL)
			buf_printf(&text, "- `%s%s`: %s\n", local_commands[i].name,
			    local_commands[i].hint, local_commands[i].description);
	chat_view_print(&chat->view, STYLE_PLAIN, NULL, "In this terminal:\n%s", text.data);
	buf_free(&text);
}

/* NULL for a message. The card that was open when the line was begun counts too, if it has gone. */
static json_t *
read_answer(const struct interactive *chat, const char *line)
{
	const json_t *held[] = { chat->asked, chat->asked_at_first_key };

	for (size_t i = 0; i < COUNT_OF(held) && chat->is_operator; i++) {
		const json_t *card = json_object_get(held[i], "approval");
		json_t *answer = held[i] != NULL ? approval_answer_read(line, card) : NULL;

		if (answer != NULL && approval_answer_fits(answer, card))
			return answer;
		json_decref(answer);
	}
	return NULL;
}

static int
answer_card(struct interactive *chat, const char *line, json_t *decision_take, struct error *err)
{
	json_t *held = json_incref(chat->asked);
	char *id = url_encode(json_get_or_empty(json_object_get(held, "approval"), "id"));
	const char *rest = json_get_text(decision_take, "reason");

	if (rest == NULL)
		rest = text_skip_blanks(line + strcspn(line, " \t\n"));
	chat_text_line(stdout, STYLE_DIM, 0, "  answer: %s %s",
	    json_get_or_empty(decision_take, "decision"), rest);
	json_t *reply = client_request(
	    &chat->session->client, err, "POST", decision_take, "/api/approvals/%s", id);
	int status = reply != NULL ? 0 : -1;

	if (json_get_text(reply, "note") != NULL)
		chat_view_print(&chat->view, STYLE_DIM, NULL, "%s", json_get_text(reply, "note"));
	if (chat_view_held(&chat->view) == held &&
	    (reply != NULL || err->code == ERR_NOT_FOUND || err->code == ERR_CONFLICT))
		chat_view_release(&chat->view, json_get_text(held, "call_id"));
	json_decref(reply);
	json_decref(held);
	free(id);
	return status;
}

/* Words that were meant for the model reach it, as a message if no denial can carry them. */
static int
deny_with_reason(struct interactive *chat, const char *line, json_t *decision_take, bool queue,
    struct error *err)
{
	if (queue || chat->asked != chat->asked_at_first_key)
		json_decref(decision_take);
	else if (answer_card(chat, line, decision_take, err) == 0)
		return 0;
	else
		chat_view_print(
		    &chat->view, STYLE_AMBER, NULL, "%s. It goes as a message.", err->message);
	return send_message(chat, line, queue, err);
}

static int
handle_line(struct interactive *chat, const char *line, bool queue, struct error *err)
{
	size_t name_length = strcspn(line, " \t\n");

	if (chat->asked != NULL && chat->is_operator && approval_answer_wants_help(line)) {
		approval_answer_print_help(stdout, json_object_get(chat->asked, "approval"));
		return 0;
	}
	json_t *decision = read_answer(chat, line);

	if (json_object_get(decision, "reason") != NULL)
		return deny_with_reason(chat, line, decision, queue, err);
	if (decision != NULL && chat->asked == chat->asked_at_first_key)
		return answer_card(chat, text_skip_blanks(line), decision, err);
	if (decision != NULL) {
		json_decref(decision);
		chat_view_print(&chat->view, STYLE_AMBER, NULL, "%s",
		    chat->asked != NULL
			? "That was begun before this question appeared; type your answer again."
			: "That question is no longer open.");
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(local_commands); i++)
		if (strlen(local_commands[i].name) == name_length &&
		    strncasecmp(local_commands[i].name, line, name_length) == 0)
			return local_commands[i].run(
			    chat, line + name_length + strspn(line + name_length, " \t"), err);
	return send_message(chat, line, queue, err);
}

/* Ctrl-C stops a turn and keeps what was typed; else it wipes the line; else, twice, it leaves. */
static int
handle_interrupt(struct interactive *chat, const char *line, struct error *err)
{
	if (!chat->is_lost &&
	    (chat->view.turn != NULL || json_array_size(chat->view.pending) > 0)) {
		chat->draft = *line != '\0' ? xstrdup(line) : NULL;
		return chat_session_act(chat->session, "POST", "/stop", NULL, err);
	}
	if (*line != '\0')
		return 0;
	chat->is_over = clock_steady_s() < chat->interrupted_s + LEAVE_WITHIN_S;
	chat->interrupted_s = clock_steady_s();
	if (!chat->is_over)
		chat_view_print(&chat->view, STYLE_DIM, NULL, "Press Ctrl-C again to leave.");
	return 0;
}

static void
read_and_act(struct interactive *chat)
{
	char *line;
	enum chat_input input = chat_editor_read(chat->editor, chat->draft, &line);
	struct error err;
	int status = 0;

	free(chat->draft);
	chat->draft = NULL;
	line[text_trim_end(line, strlen(line))] = '\0';
	if (input == CHAT_INPUT_END)
		chat->is_over = true;
	else if (input == CHAT_INPUT_INTERRUPT)
		status = handle_interrupt(chat, line, &err);
	else if (*line != '\0')
		status = handle_line(chat, line, input == CHAT_INPUT_QUEUED, &err);
	if (status == -1)
		chat_view_print(&chat->view, STYLE_RED, "✗", "%s", err.message);
	free(line);
}

/* It also shows at once that the workspace is there, and can chat. */
static int
fetch_commands(struct interactive *chat, struct error *err)
{
	json_t *menu = client_request(
		   &chat->session->client, err, "GET", NULL, "%s/chat-menu", chat->session->route),
	       *command;
	size_t i;

	if (menu == NULL)
		return -1;
	json_array_foreach(json_object_get(menu, "commands"), i, command)
		if (text_is_printable(json_get_or_empty(command, "name")))
			json_array_append_new(chat->commands,
			    json_sprintf("/%s", json_get_or_empty(command, "name")));
	for (i = 0; i < COUNT_OF(local_commands); i++)
		json_array_append_new(chat->commands, json_string(local_commands[i].name));
	json_decref(menu);
	return 0;
}

static int
find_end_of_history(struct interactive *chat, struct error *err)
{
	struct chat_session *session = chat->session;

	if (session->id == NULL)
		return 0;

	char *id = url_encode(session->id);
	json_t *state =
	    client_request(&session->client, err, "GET", NULL, "%s/chats/%s", session->route, id);
	int status = state != NULL ? 0 : -1;
	chat->replayed_to = json_get_integer(state, "cursor", 0);
	json_decref(state);
	free(id);
	return status;
}

static void
run_loop(struct interactive *chat)
{
	struct chat_session *session = chat->session;
	struct chat_editor_hooks hooks = { draw, on_line_begun, chat->commands, chat };

	begin_view(chat,
	    !text_equal(json_get_text(session->client.invocation->settings, "thinking"), "off"));
	chat->editor = chat_editor_new(session, &hooks);
	chat->tick = timer_new(session->client.base, on_tick, chat);
	chat->reconnect = timer_new(session->client.base, on_reconnect, chat);
	session->event = on_event;
	session->lost = on_lost;
	session->arg = chat;
	chat_view_print(&chat->view, STYLE_DIM, NULL,
	    "Chatting in %s. /help lists the commands, and Ctrl-D leaves.\nWhile it works, Enter steers it and Alt-Enter queues.",
	    session->workspace);
	chat_session_follow(session);
	while (!chat->is_over)
		read_and_act(chat);
	chat_session_unfollow(session);
	if (*json_get_or_empty(chat->view.settings, "title") != '\0')
		chat_view_print(&chat->view, STYLE_DIM, NULL,
		    "%sReturn to it with --resume, or --chat %s",
		    chat->view.turn != NULL ? "The chat is still at work. " : "", session->id);
	chat_view_clear(&chat->view);
	timer_free(chat->tick);
	timer_free(chat->reconnect);
	chat_editor_free(chat->editor);
}

int
chat_interactive_run(struct chat_session *session)
{
	static char buffer[KIB(64)];
	struct interactive chat = { .session = session,
		.commands = json_array(),
		.is_operator = client_is_operator(&session->client) };
	struct error err;
	int status = EXIT_SUCCESS;

	/* A redraw that is written in one piece does not flicker. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (fetch_commands(&chat, &err) == -1 || find_end_of_history(&chat, &err) == -1)
		status = command_fail(&err);
	else
		run_loop(&chat);
	json_decref(chat.commands);
	json_decref(chat.asked);
	json_decref(chat.asked_at_first_key);
	free(chat.draft);
	return status;
}
