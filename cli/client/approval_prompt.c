#include "cli/client/approval_prompt.h"

#include <event2/event.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "cli/client/approval_answer.h"
#include "cli/ui/print.h"
#include "cli/ui/print_call.h"
#include "lib/http/url.h"
#include "lib/log.h"
#include "lib/text.h"

/* All that a terminal keeps of a line, so that the end of a long one is never read as the next. */
#define MAX_LINE_BYTES KIB(4)

struct approval_prompt {
	struct client *client;
	FILE *to;
	json_t *cards;       /* the first is the one being asked */
	struct event *typed; /* NULL without a terminal */
	struct http_fetch *answer;
	char *answered_id;
	bool asking;
};

static const char *
current_id(const struct approval_prompt *prompt)
{
	return json_get_text(json_array_get(prompt->cards, 0), "id");
}

void
approval_prompt_hide(struct approval_prompt *prompt)
{
	if (prompt->asking)
		fputs(print_has_colour(prompt->to) ? "\r\033[K" : "\n", prompt->to);
	prompt->asking = false;
}

void
approval_prompt_restore(struct approval_prompt *prompt)
{
	if (prompt->typed == NULL || prompt->answer != NULL || prompt->asking ||
	    current_id(prompt) == NULL)
		return;
	print_styled(prompt->to, STYLE_AMBER, "Allow %s?", current_id(prompt));
	fprintf(prompt->to, " %s: ", approval_answer_hint(json_array_get(prompt->cards, 0)));
	fflush(prompt->to);
	prompt->asking = true;
	event_add(prompt->typed, NULL);
}

/* What was typed before a question appeared is no answer to it. */
static void
discard_typed(void)
{
	if (tcgetpgrp(STDIN_FILENO) == getpgrp())
		tcflush(STDIN_FILENO, TCIFLUSH);
}

static void
ask_next(struct approval_prompt *prompt)
{
	if (prompt->typed == NULL)
		return;
	event_del(prompt->typed);
	if (current_id(prompt) == NULL)
		return;
	discard_typed();
	print_call_card(prompt->to, json_array_get(prompt->cards, 0));
	approval_prompt_restore(prompt);
}

static void
on_answered(struct http_response *response, void *arg)
{
	struct approval_prompt *prompt = arg;
	struct error err;
	json_t *reply = client_read_reply(prompt->client, response, &err);

	prompt->answer = NULL;
	if (reply == NULL || json_get_text(reply, "note") != NULL)
		log_line("%s", reply == NULL ? err.message : json_get_text(reply, "note"));
	if (reply != NULL || (err.code != ERR_BAD_REQUEST && err.code != ERR_TOO_LARGE))
		approval_prompt_drop(prompt, prompt->answered_id);
	else
		discard_typed();
	approval_prompt_restore(prompt);
	json_decref(reply);
}

static void
show_how_to_answer(const struct approval_prompt *prompt, const char *id)
{
	print_styled(prompt->to, STYLE_PLAIN,
	    "  Answer with `signalbox approve %s` or `signalbox deny %s`.\n", id, id);
}

static void
on_typed(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct approval_prompt *prompt = arg;
	const json_t *card = json_array_get(prompt->cards, 0);
	char line[MAX_LINE_BYTES + 1];
	ssize_t length = read(fd, line, sizeof(line) - 1);

	prompt->asking = false;
	if (length <= 0) {
		/* Ctrl-D, or we are a background job. */
		fputc('\n', prompt->to);
		show_how_to_answer(prompt, current_id(prompt));
		event_del(prompt->typed);
		return;
	}
	line[length] = '\0';
	json_t *decision = approval_answer_read(line, card);
	if (decision == NULL) {
		if (!text_is_blank(line) && !approval_answer_wants_help(line))
			fputs("That is not an answer. These are:\n", prompt->to);
		if (!text_is_blank(line))
			approval_answer_print_help(prompt->to, card);
		approval_prompt_restore(prompt);
		return;
	}
	char *id = url_encode(current_id(prompt));
	event_del(prompt->typed);
	free(prompt->answered_id);
	prompt->answered_id = xstrdup(current_id(prompt));
	prompt->answer = client_start(
	    prompt->client, on_answered, prompt, "POST", decision, "/api/approvals/%s", id);
	free(id);
}

struct approval_prompt *
approval_prompt_new(struct client *client, FILE *to)
{
	struct approval_prompt *prompt = xmalloc(sizeof(*prompt));

	*prompt = (struct approval_prompt){ .client = client, .to = to, .cards = json_array() };
	if (isatty(STDIN_FILENO) && isatty(fileno(to)) && client_is_operator(client)) {
		signal(SIGTTIN, SIG_IGN);
		prompt->typed = xcheck(
		    event_new(client->base, STDIN_FILENO, EV_READ | EV_PERSIST, on_typed, prompt));
	}
	return prompt;
}

void
approval_prompt_free(struct approval_prompt *prompt)
{
	approval_prompt_hide(prompt);
	if (prompt->typed != NULL)
		event_free(prompt->typed);
	http_fetch_cancel(prompt->answer);
	json_decref(prompt->cards);
	free(prompt->answered_id);
	free(prompt);
}

static size_t
position_of(const struct approval_prompt *prompt, const char *id)
{
	size_t at = 0;

	while (at < json_array_size(prompt->cards) &&
	    !text_equal(json_get_text(json_array_get(prompt->cards, at), "id"), id))
		at++;
	return at;
}

void
approval_prompt_add(struct approval_prompt *prompt, json_t *card)
{
	const char *id = json_get_text(card, "id");

	if (id == NULL || position_of(prompt, id) < json_array_size(prompt->cards))
		return;
	json_array_append(prompt->cards, card);
	if (prompt->typed == NULL) {
		print_call_card(prompt->to, card);
		show_how_to_answer(prompt, id);
	} else if (json_array_size(prompt->cards) == 1) {
		ask_next(prompt);
	}
}

void
approval_prompt_replace(struct approval_prompt *prompt, json_t *card)
{
	const char *id = json_get_text(card, "id");

	if (text_equal(id, current_id(prompt)) || text_equal(id, prompt->answered_id))
		return;
	approval_prompt_drop(prompt, NULL);
	approval_prompt_add(prompt, card);
}

void
approval_prompt_drop(struct approval_prompt *prompt, const char *id)
{
	size_t at = id != NULL ? position_of(prompt, id) : 0;

	if (at == json_array_size(prompt->cards))
		return;
	if (id != NULL)
		json_array_remove(prompt->cards, at);
	else
		json_array_clear(prompt->cards);
	if (at == 0) {
		approval_prompt_hide(prompt);
		ask_next(prompt);
	}
}
