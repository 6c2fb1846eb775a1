#include <event2/event.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/chat/batch.h"
#include "cli/chat/interactive.h"
#include "cli/ui/print.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "protocol/chat.h"

static json_t *
fetch_chats(struct chat_session *session, struct error *err)
{
	return client_request(&session->client, err, "GET", NULL, "%s/chats", session->route);
}

static void
print_chats(const json_t *reply)
{
	json_t *chat;
	size_t i;

	json_array_foreach(json_object_get(reply, "chats"), i, chat)
		json_object_set_new(chat, "updated_at",
		    json_string(clock_format(json_get_integer(chat, "updated_at", 0)).text));
	print_table(json_object_get(reply, "chats"),
	    (const char *[]){ "id", "updated_at", "owner", "busy", "title", NULL });
}

/* The operator is shown everyone's chats, but means their own. */
static int
find_latest(struct chat_session *session, struct error *err)
{
	json_t *reply = fetch_chats(session, err), *chat;
	bool is_operator = client_is_operator(&session->client);
	size_t i;

	if (reply == NULL)
		return -1;
	json_array_foreach(json_object_get(reply, "chats"), i, chat)
		if (session->id == NULL &&
		    (!is_operator || text_equal(json_get_text(chat, "owner"), "operator")))
			session->id = xstrdup(json_get_or_empty(chat, "id"));
	json_decref(reply);
	return session->id != NULL
	    ? 0
	    : error_set(err, ERR_NOT_FOUND,
		  "you have no chat to resume there; --list shows what there is");
}

/* Names each file that cannot go along, and fails if none can. */
static int
attach_files(struct chat_session *session, const json_t *files, struct error *err)
{
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *path = json_string_value(json_array_get(files, i));

		if (chat_session_attach(session, path, err) == 0)
			continue;
		if (i + 1 == json_array_size(files) &&
		    json_object_get(session->fields, "attachments") == NULL)
			return -1;
		print_styled(stderr, STYLE_AMBER, "Left out: %s\n", err->message);
	}
	return 0;
}

static int
prepare(struct chat_session *session, struct error *err)
{
	const json_t *flags = session->client.invocation->flags;

	if (attach_files(session, json_object_get(flags, "file"), err) == -1)
		return -1;
	session->id = xstrdup_or_null(json_get_text(flags, "chat"));
	return json_get_bool(flags, "resume", false) ? find_latest(session, err) : 0;
}

/* Up to the byte `end`, or EOF. Returns 1 if there was nothing, and -1 after a message. */
static int
read_input(struct chat_session *session, int end, struct buf *text)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };
	char bytes[KIB(16)];
	struct error err;
	ssize_t got = 0;

	buf_truncate(text, 0);
	/* A signal ends poll(), but not read(). What follows a line is left for an approval. */
	while (text->length <= CHAT_MESSAGE_MAX_BYTES && poll(&input, 1, -1) == 1 &&
	    (got = read(STDIN_FILENO, bytes, end == EOF ? sizeof(bytes) : 1)) > 0 &&
	    (end == EOF || bytes[0] != end))
		buf_append(text, bytes, (size_t)got);
	event_base_loop(session->client.base, EVLOOP_NONBLOCK);
	if (session->client.interrupted)
		error_set(&err, ERR_FAILED, "interrupted");
	else if (text->length > CHAT_MESSAGE_MAX_BYTES || strlen(buf_text(text)) != text->length)
		error_set(&err, ERR_TOO_LARGE, "a message must be text of at most 1 MiB");
	else
		return got <= 0 && text->length == 0;
	command_fail(&err);
	return -1;
}

/* Without a terminal to edit on, each line is a message. */
static int
chat_by_lines(struct chat_session *session)
{
	struct buf line = { 0 };
	int status = EXIT_SUCCESS, input;

	while ((input = read_input(session, '\n', &line)) == 0) {
		if (text_ends_with(line.data, "\r"))
			buf_truncate(&line, line.length - 1);
		if (text_equal(line.data, "/exit") || text_equal(line.data, "/quit"))
			break;
		if (line.length > strspn(buf_text(&line), " \t") &&
		    chat_batch_run(session, line.data) != EXIT_SUCCESS)
			status = EXIT_FAILURE;
	}
	buf_free(&line);
	return input == -1 ? EXIT_FAILURE : status;
}

static int
chat_with_prompt(struct chat_session *session, char **words)
{
	struct buf text = { 0 };
	int status = EXIT_FAILURE;

	for (size_t i = 0; words[i] != NULL; i++)
		buf_printf(&text, "%s%s", i > 0 ? " " : "", words[i]);
	if (!text_equal(text.data, "-") || read_input(session, EOF, &text) != -1)
		status = chat_batch_run(session, buf_text(&text));
	buf_free(&text);
	return status;
}

static bool
can_edit(const struct invocation *invocation)
{
	const char *terminal = getenv("TERM");

	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !invocation->json &&
	    terminal != NULL && *terminal != '\0' && !text_equal(terminal, "dumb");
}

static int
run(const struct invocation *invocation)
{
	struct chat_session session;
	struct error err;
	int status;

	if (json_get_bool(invocation->flags, "resume", false) &&
	    json_object_get(invocation->flags, "chat") != NULL)
		return command_misused(invocation->command, "give --chat or --resume, not both");
	/* Widths and line editing need a locale that knows UTF-8, which is all that we print. */
	if (setlocale(LC_CTYPE, "") == NULL || !text_equal(nl_langinfo(CODESET), "UTF-8"))
		setlocale(LC_CTYPE, "C.UTF-8");
	chat_session_open(&session, invocation);
	if (json_get_bool(invocation->flags, "list", false))
		status = client_print(invocation, print_chats, fetch_chats(&session, &err), &err);
	else if (prepare(&session, &err) == -1)
		status = command_fail(&err);
	else if (invocation->word_count > 1)
		status = chat_with_prompt(&session, invocation->words + 1);
	else
		status =
		    can_edit(invocation) ? chat_interactive_run(&session) : chat_by_lines(&session);
	chat_session_close(&session);
	return status;
}

const struct command command_chat = { "chat", "WORKSPACE [PROMPT]",
	"Chat with a workspace's coding agent.\n"
	"With PROMPT (- reads it from stdin), the reply goes to stdout and all else to stderr.",
	1, ANY_NUMBER, run };
