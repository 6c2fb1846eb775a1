#include "cli/chat/interactive.h"

#include <string.h>
#include <strings.h>

#include "cli/chat/editor.h"
#include "cli/chat/status.h"
#include "cli/ui/call.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "lib/timer.h"

#define RECONNECT_S 2
#define LEAVE_WITHIN_S 2

struct live {
	struct chat_session *session;
	struct chat_view view;
	struct chat_editor *editor;
	struct timer *tick, *reconnect;
	json_t *commands;
	json_int_t replayed_to;
	json_t *asked;      /* the `approval` event whose card is on the screen */
	json_t *answerable; /* what that was when the line was begun */
	char *draft;
	double interrupted_s;
	bool is_operator, is_lost, is_over;
};

struct local_command {
	const char *name, *hint, *description;
	int (*run)(struct live *live, const char *arguments, struct error *err);
};

static void show_local_help(struct live *live);

static void
replace(json_t **slot, json_t *value)
{
	json_incref(value);
	json_decref(*slot);
	*slot = value;
}

static void
show_card(struct live *live)
{
	json_t *held =
	    live->session->cursor >= live->replayed_to ? chat_view_held(&live->view) : NULL;
	const json_t *card = json_object_get(held, "approval");

	if (held != NULL && held != live->asked) {
		show_approval(stdout, card);
		chat_view_note_card(&live->view, held);
		if (!live->is_operator)
			chat_text_line(stdout, STYLE_PLAIN, 0,
			    "  The operator answers with `signalbox approve %s`.",
			    show_text(card, "id"));
	}
	replace(&live->asked, held);
}

static size_t
draw(const char **prompt, void *arg)
{
	struct live *live = arg;

	show_card(live);
	if (live->view.turn != NULL && !live->is_lost)
		timer_start(live->tick, 1);

	size_t rows = chat_status_draw(live->session, &live->view);
	bool asks = live->asked != NULL && live->is_operator;
	if (asks)
		chat_text_line(stdout, STYLE_AMBER, 0,
		    "[y] once  [a] always  [always WORDS] for that prefix  [n] deny");
	*prompt = asks ? "allow? " : "› ";
	return rows + asks;
}

/* What was being typed when a card appeared is no answer to it. */
static void
on_began(void *arg)
{
	struct live *live = arg;

	replace(&live->answerable, live->asked);
}

static const json_t *
list_commands(void *live)
{
	return ((struct live *)live)->commands;
}

static void
on_tick(void *live)
{
	chat_editor_hide(((struct live *)live)->editor);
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
	struct live *live = arg;

	chat_editor_hide(live->editor);
	live->is_lost = false;
	chat_view_add(&live->view, event);
	if (answers_help(&live->view, event))
		show_local_help(live);
}

static void
on_reconnect(void *arg)
{
	chat_session_follow(((struct live *)arg)->session);
}

static void
on_lost(const struct error *err, void *arg)
{
	struct live *live = arg;

	if (!live->is_lost) {
		chat_editor_hide(live->editor);
		chat_view_remark(&live->view, STYLE_RED, "%s%s", err->message,
		    err->code == ERR_NOT_FOUND ? "; /new begins another" : "");
	}
	live->is_lost = true;
	if (err->code != ERR_NOT_FOUND)
		timer_start(live->reconnect, RECONNECT_S);
}

static void
begin_view(struct live *live, bool shows_thinking)
{
	chat_view_init(&live->view, stdout);
	live->view.shows_messages = live->view.shows_replies = true;
	live->view.shows_thinking = shows_thinking;
}

static int
send_message(struct live *live, const char *text, bool queue, struct error *err)
{
	char *id = chat_session_send(live->session, text, queue, err);
	int status = id != NULL ? 0 : -1;

	free(id);
	return status;
}

static int
run_exit(struct live *live, const char *arguments UNUSED, struct error *err UNUSED)
{
	live->is_over = true;
	return 0;
}

static int
run_new(struct live *live, const char *arguments UNUSED, struct error *err UNUSED)
{
	struct chat_session *session = live->session;
	bool shows_thinking = live->view.shows_thinking;

	chat_session_unfollow(session);
	free(session->id);
	session->id = NULL;
	session->cursor = live->replayed_to = 0;
	live->is_lost = false;
	chat_view_clear(&live->view);
	begin_view(live, shows_thinking);
	fputc('\n', stdout);
	chat_view_remark(&live->view, STYLE_DIM, "A new chat begins.");
	return 0;
}

static int
run_mode(struct live *live, const char *arguments, struct error *err)
{
	if (text_equal(arguments, "bypass") && !live->is_operator)
		return error_set(err, ERR_FORBIDDEN, "only the operator can choose bypass");
	if (!text_equal(arguments, "auto") && !text_equal(arguments, "manual") &&
	    !text_equal(arguments, "bypass"))
		return error_set(err, ERR_BAD_REQUEST, "/mode takes auto, manual or bypass");
	if (live->view.turn != NULL)
		chat_view_remark(&live->view, STYLE_DIM,
		    "That holds from your next message; this turn keeps its mode.");
	return json_object_set_new(live->session->fields, "mode", json_string(arguments));
}

static int
run_attach(struct live *live, const char *arguments, struct error *err)
{
	if (*arguments == '\0') {
		json_object_del(live->session->fields, "attachments");
		return 0;
	}
	char *cwd = realpath(".", NULL);
	char *path = path_absolute(arguments, cwd != NULL ? cwd : "/", path_home());
	int status = chat_session_attach(live->session, path, err);

	free(path);
	free(cwd);
	return status;
}

static int
run_queue(struct live *live, const char *arguments, struct error *err)
{
	return send_message(live, arguments, true, err);
}

static int
change_waiting(struct live *live, bool cancels, struct error *err)
{
	const json_t *last =
	    json_array_get(live->view.pending, json_array_size(live->view.pending) - 1);

	if (last == NULL)
		return error_set(err, ERR_NOT_FOUND, "no message is waiting");

	char *id = url_encode(show_text(last, "id")), *route = xasprintf("/pending/%s", id);
	int status = chat_session_act(live->session, cancels ? "DELETE" : "POST", route,
	    cancels ? NULL : json_build("{s:b}", "queue", !json_get_bool(last, "queue", false)),
	    err);
	free(route);
	free(id);
	return status;
}

static int
run_switch(struct live *live, const char *arguments UNUSED, struct error *err)
{
	return change_waiting(live, false, err);
}

static int
run_cancel(struct live *live, const char *arguments UNUSED, struct error *err)
{
	return change_waiting(live, true, err);
}

static int
run_thinking(struct live *live, const char *arguments UNUSED, struct error *err UNUSED)
{
	live->view.shows_thinking = !live->view.shows_thinking;
	chat_view_remark(&live->view, STYLE_DIM, "Thinking is now %s.",
	    live->view.shows_thinking ? "shown" : "hidden");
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
show_local_help(struct live *live)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < COUNT_OF(local_commands); i++)
		if (local_commands[i].description != NULL)
			buf_printf(&text, "- `%s%s`: %s\n", local_commands[i].name,
			    local_commands[i].hint, local_commands[i].description);
	chat_view_remark(&live->view, STYLE_PLAIN, "In this terminal:\n%s", text.data);
	buf_free(&text);
}

/* Anything else is a message, so "a better idea is…" grants nothing. */
static json_t *
read_decision(const char *line)
{
	static const char *const words[][2] = { { "y", "once" }, { "yes", "once" },
		{ "a", "always" }, { "always", "always" }, { "n", "deny" }, { "no", "deny" } };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcasecmp(line, words[i][0]) == 0)
			return json_build("{s:s}", "decision", words[i][1]);
	if (text_starts_with(line, "always "))
		return json_build("{s:s, s:o}", "decision", "always", "prefix",
		    json_text(line + strlen("always ")));
	return NULL;
}

static int
answer_card(struct live *live, json_t *decision_take, struct error *err)
{
	json_t *held = json_incref(live->asked);
	char *id = url_encode(show_text(json_object_get(held, "approval"), "id"));

	chat_text_line(stdout, STYLE_DIM, 0, "  answer: %s %s",
	    show_text(decision_take, "decision"), show_text(decision_take, "prefix"));
	json_t *reply = client_request(
	    &live->session->client, err, "POST", decision_take, "/api/approvals/%s", id);
	int status = reply != NULL ? 0 : -1;

	if (json_get_text(reply, "note") != NULL)
		chat_view_remark(&live->view, STYLE_DIM, "%s", json_get_text(reply, "note"));
	if (chat_view_held(&live->view) == held &&
	    (reply != NULL || err->code == ERR_NOT_FOUND || err->code == ERR_CONFLICT))
		chat_view_release(&live->view, json_get_text(held, "call_id"));
	json_decref(reply);
	json_decref(held);
	free(id);
	return status;
}

static int
take_line(struct live *live, const char *line, bool queue, struct error *err)
{
	size_t name_length = strcspn(line, " \t\n");
	json_t *decision = live->is_operator && (live->asked != NULL || live->answerable != NULL)
	    ? read_decision(line)
	    : NULL;

	if (decision != NULL && live->asked == live->answerable)
		return answer_card(live, decision, err);
	if (decision != NULL) {
		json_decref(decision);
		chat_view_remark(&live->view, STYLE_AMBER, "%s",
		    live->asked != NULL
			? "That was begun before this question appeared; type your answer again."
			: "That question is no longer open.");
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(local_commands); i++)
		if (strlen(local_commands[i].name) == name_length &&
		    strncasecmp(local_commands[i].name, line, name_length) == 0)
			return local_commands[i].run(
			    live, line + name_length + strspn(line + name_length, " \t"), err);
	return send_message(live, line, queue, err);
}

/* Ctrl-C stops a turn and keeps what was typed; else it wipes the line; else, twice, it leaves. */
static int
take_interrupt(struct live *live, const char *line, struct error *err)
{
	if (!live->is_lost &&
	    (live->view.turn != NULL || json_array_size(live->view.pending) > 0)) {
		live->draft = *line != '\0' ? xstrdup(line) : NULL;
		return chat_session_act(live->session, "POST", "/stop", NULL, err);
	}
	if (*line != '\0')
		return 0;
	live->is_over = clock_steady_s() < live->interrupted_s + LEAVE_WITHIN_S;
	live->interrupted_s = clock_steady_s();
	if (!live->is_over)
		chat_view_remark(&live->view, STYLE_DIM, "Press Ctrl-C again to leave.");
	return 0;
}

static void
read_and_act(struct live *live)
{
	char *line;
	enum chat_input input = chat_editor_read(live->editor, live->draft, &line);
	struct error err;
	int status = 0;

	free(live->draft);
	live->draft = NULL;
	for (size_t length = strlen(line); length > 0 && strchr(" \t\n", line[length - 1]) != NULL;)
		line[--length] = '\0';
	if (input == CHAT_INPUT_END)
		live->is_over = true;
	else if (input == CHAT_INPUT_INTERRUPT)
		status = take_interrupt(live, line, &err);
	else if (*line != '\0')
		status = take_line(live, line, input == CHAT_INPUT_QUEUED, &err);
	if (status == -1)
		chat_view_remark(&live->view, STYLE_RED, "%s", err.message);
	free(line);
}

/* It also shows at once that the workspace is there, and can chat. */
static int
learn_commands(struct live *live, struct error *err)
{
	json_t *menu = client_request(
		   &live->session->client, err, "GET", NULL, "%s/chat-menu", live->session->route),
	       *command;
	size_t i;

	if (menu == NULL)
		return -1;
	json_array_foreach(json_object_get(menu, "commands"), i, command)
		if (text_is_printable(show_text(command, "name")))
			json_array_append_new(
			    live->commands, json_sprintf("/%s", show_text(command, "name")));
	for (i = 0; i < COUNT_OF(local_commands); i++)
		json_array_append_new(live->commands, json_string(local_commands[i].name));
	json_decref(menu);
	return 0;
}

static int
find_end_of_history(struct live *live, struct error *err)
{
	struct chat_session *session = live->session;

	if (session->id == NULL)
		return 0;

	char *id = url_encode(session->id);
	json_t *state =
	    client_request(&session->client, err, "GET", NULL, "%s/chats/%s", session->route, id);
	int status = state != NULL ? 0 : -1;
	live->replayed_to = json_get_integer(state, "cursor", 0);
	json_decref(state);
	free(id);
	return status;
}

static void
converse(struct live *live)
{
	struct chat_session *session = live->session;
	struct chat_editor_hooks hooks = { draw, on_began, list_commands, live };

	begin_view(live,
	    !text_equal(json_get_text(session->client.invocation->settings, "thinking"), "off"));
	live->editor = chat_editor_new(session, &hooks);
	live->tick = timer_new(session->client.base, on_tick, live);
	live->reconnect = timer_new(session->client.base, on_reconnect, live);
	session->event = on_event;
	session->lost = on_lost;
	session->arg = live;
	chat_view_remark(&live->view, STYLE_DIM,
	    "Chatting in %s. /help lists the commands, and Ctrl-D leaves.\nWhile it works, Enter steers it and Alt-Enter queues.",
	    session->workspace);
	chat_session_follow(session);
	while (!live->is_over)
		read_and_act(live);
	chat_session_unfollow(session);
	if (*show_text(live->view.settings, "title") != '\0')
		chat_view_remark(&live->view, STYLE_DIM,
		    "%sReturn to it with --resume, or --chat %s",
		    live->view.turn != NULL ? "The chat is still at work. " : "", session->id);
	chat_view_clear(&live->view);
	timer_free(live->tick);
	timer_free(live->reconnect);
	chat_editor_free(live->editor);
}

int
chat_live(struct chat_session *session)
{
	static char buffer[KIB(64)];
	struct live live = { .session = session,
		.commands = json_array(),
		.is_operator = client_is_operator(&session->client) };
	struct error err;
	int status = EXIT_SUCCESS;

	/* A redraw that is written in one piece does not flicker. */
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (learn_commands(&live, &err) == -1 || find_end_of_history(&live, &err) == -1)
		status = command_fail(&err);
	else
		converse(&live);
	json_decref(live.commands);
	json_decref(live.asked);
	json_decref(live.answerable);
	free(live.draft);
	return status;
}
