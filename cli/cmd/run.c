#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/call.h"
#include "lib/log.h"
#include "lib/text.h"

#define POLL_S 0.25

static json_t *
read_arguments(json_t *terminal, const char *key, json_t *value_take)
{
	return json_build("{s:O, s:o, s:f, s:I}", "terminal_id", terminal, key, value_take, "wait",
	    POLL_S, "max_bytes", (json_int_t)MIB(1));
}

/* Nobody will type where our own input has ended, so the command's ends too. */
static void
answer_input(struct client *client, const char *workspace, json_t *terminal, bool *told)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct error err;
	char byte;

	if (*told)
		return;
	if (!isatty(STDIN_FILENO) && poll(&input, 1, 0) == 1) {
		if (read(STDIN_FILENO, &byte, 1) > 0) {
			log_line(
			    "the command reads input, and `run` passes none on; redirect it from a file in the workspace");
			client->interrupted = true;
			return;
		}
		json_t *sent = client_call(client, workspace, "terminal_input",
		    json_build("{s:O, s:s}", "terminal_id", terminal, "key", "ctrl-d"), &err);
		bool refused = sent == NULL && err.code == ERR_DENIED;
		json_decref(sent);
		if (!refused)
			return;
	}
	log_line("the command waits for input; type it with `signalbox attach %s %s`", workspace,
	    json_string_value(terminal));
	*told = true;
}

/* Waits for a slow reader, also where another program has made the descriptor non-blocking. */
static int
write_output(const char *bytes, size_t length)
{
	while (length > 0) {
		ssize_t wrote = write(STDOUT_FILENO, bytes, length);

		if (wrote == -1 && errno != EAGAIN && errno != EINTR)
			return -1;
		if (wrote == -1) {
			poll(&(struct pollfd){ .fd = STDOUT_FILENO, .events = POLLOUT }, 1, -1);
			continue;
		}
		bytes += wrote;
		length -= (size_t)wrote;
	}
	return 0;
}

/* Fails unless the output is whole. */
static int
print_reply(const json_t *reply, struct approval_prompt *prompt, struct error *err)
{
	/* An editor extension's terminal gives the output alone. */
	const json_t *output = json_is_string(reply) ? reply : json_object_get(reply, "output");
	json_int_t omitted = json_get_integer(reply, "omitted_bytes", 0);

	if (json_string_length(output) > 0)
		approval_prompt_hide(prompt);
	if (write_output(json_string_value(output), json_string_length(output)) == -1)
		return error_set(err, ERR_FAILED,
		    "cannot write the output, so the command is ended: %s", strerror(errno));
	approval_prompt_restore(prompt);
	if (omitted > 0)
		return error_set(err, ERR_FAILED,
		    "%lld bytes of the output were lost, so the command is ended; redirect it to a file in the workspace",
		    omitted);
	return 0;
}

/* Prints the output as it comes. Returns the last reply, or NULL. */
static json_t *
follow_command(struct client *client, struct approval_prompt *prompt, const char *workspace,
    json_t *terminal, const char *line, struct error *err)
{
	json_t *arguments = read_arguments(terminal, "command", json_text(line));
	bool told_of_input = false;

	json_object_set_new(arguments, "lossless", json_true());
	if (json_get_bool(client->invocation->settings, "uncontained", false))
		json_object_set_new(arguments, "contained", json_false());
	json_t *reply =
	    client_call_asking(client, prompt, workspace, "terminal_exec", arguments, err);
	while (reply != NULL) {
		if (print_reply(reply, prompt, err) == -1) {
			json_decref(reply);
			return NULL;
		}
		if (json_get_text(reply, "note") != NULL &&
		    !text_equal(json_get_text(reply, "state"), "exited") &&
		    !json_get_bool(reply, "running", false))
			log_line("%s", json_get_text(reply, "note"));
		if (!json_get_bool(reply, "running", false))
			break;
		if (text_equal(json_get_text(reply, "state"), "waiting"))
			answer_input(client, workspace, terminal, &told_of_input);
		json_t *cursor = json_integer(json_get_integer(reply, "next_index", 0));
		json_decref(reply);
		reply = client_call_asking(client, prompt, workspace, "terminal_read",
		    read_arguments(terminal, "since_index", cursor), err);
	}
	return reply;
}

/* As after `| head`, which needs no message. */
static bool
is_reader_gone(void)
{
	return poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, 0) == 1;
}

static int
run_in_terminal(struct client *client, const char *workspace, json_t *terminal, const char *line)
{
	struct error err;
	struct approval_prompt *prompt = approval_prompt_new(client, stderr);
	json_t *last = follow_command(client, prompt, workspace, terminal, line, &err);
	int status;

	approval_prompt_free(prompt);
	if (client->interrupted)
		status = 128 + SIGINT;
	else if (last == NULL)
		status = is_reader_gone() ? 128 + SIGPIPE : command_fail(&err);
	else
		status = (int)json_get_integer(
		    last, "exit_code", json_is_string(last) ? EXIT_SUCCESS : EXIT_FAILURE);
	json_decref(last);
	client->interrupted = false;
	json_decref(client_call(client, workspace, "terminal_kill",
	    json_build("{s:O}", "terminal_id", terminal), &err));
	return status;
}

static int
run(const struct invocation *invocation)
{
	const char *workspace = invocation->words[0];
	char *line = invocation_shell_line(invocation, 1);
	struct client client;
	struct error err;

	client_open(&client, invocation);
	json_t *terminal = client_call(&client, workspace, "terminal_create",
	    json_build("{s:s}", "name", "signalbox run"), &err);
	int status = terminal != NULL ? run_in_terminal(&client, workspace, terminal, line)
				      : command_fail(&err);
	json_decref(terminal);
	client_close(&client);
	free(line);
	return status;
}

const struct command command_run = { "run", "WORKSPACE -- COMMAND",
	"Run a command in a workspace, and exit with its status.\n"
	"One argument is a shell line; several are a program and its arguments.\n"
	"It runs on a terminal of its own, and gets nothing of this command's input.",
	2, ANY_NUMBER, run };
