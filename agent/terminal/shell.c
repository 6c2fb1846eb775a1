#include "agent/terminal/shell.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/spawn/call_environment.h"
#include "agent/spawn/environment.h"
#include "agent/spawn/spawn.h"
#include "agent/spawn/variables.h"
#include "agent/terminal/osdep.h"
#include "agent/terminal/pty.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

/* shell.bash knows these numbers too. */
#define SOCKET_FD 247
#define SCRIPT_FD 249
#define SCRIPT_PATH "/dev/fd/249"

#define MESSAGE_MAX_BYTES KIB(64)

extern const char terminal_shell_script[];

struct shell {
	struct agent *agent;
	const struct contained *contained;
	json_t *variables, *sent_variables; /* a contained one's: that it has taken, and may yet */
	struct process *process;
	int socket;
	struct event *readable, *writable;
	struct buf message, unsent;
	char token[32];
	json_t *search_paths, *reported_paths; /* as of the last "ready", and since */
	const struct shell_callbacks *callbacks;
	void *arg;
};

static void
send_unsent(struct shell *shell)
{
	ssize_t sent = send(shell->socket, buf_text(&shell->unsent), shell->unsent.length,
	    MSG_DONTWAIT | MSG_NOSIGNAL);

	if (sent >= 0)
		buf_consume(&shell->unsent, (size_t)sent);
	if (shell->unsent.length > 0 && (sent >= 0 || errno == EAGAIN))
		event_add(shell->writable, NULL);
	else
		buf_free(&shell->unsent);
}

static void
on_writable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	send_unsent(arg);
}

static void
answer(struct shell *shell, const char *verb, const char *text)
{
	buf_printf(&shell->unsent, "%s %s %zu:%s", shell->token, verb, strlen(text), text);
	buf_putc(&shell->unsent, '\0');
	send_unsent(shell);
}

static void
narrow_search_paths(struct shell *shell)
{
	json_t *narrowed = json_build("{}"), *value;
	const char *name;

	for (const char *const *each = helper_search_paths; *each != NULL; each++)
		json_object_set_new(narrowed, *each, json_null());
	json_object_update(narrowed, shell->search_paths);
	call_narrow_variables(shell->agent, narrowed);
	json_object_foreach(narrowed, name, value) {
		const char *kept = json_get_or_empty(narrowed, name);

		if (text_equal(kept, json_get_or_empty(shell->search_paths, name)))
			continue;
		char *assignment = xasprintf("%s=%s", name, kept);
		answer(shell, "narrow", assignment);
		free(assignment);
	}
	json_decref(narrowed);
}

/* Another .envrc may apply by now. */
static void
update_variables(struct shell *shell, const char *cwd)
{
	json_decref(shell->sent_variables);
	shell->sent_variables = call_contained_variables(shell->agent, shell->contained, cwd);
	json_t *changes = variables_changes(shell->variables, shell->sent_variables);
	char **assignments = environment_from(changes);

	for (char **assignment = assignments; *assignment != NULL; assignment++)
		answer(shell, "set", *assignment);
	shell_words_free(assignments);
	json_decref(changes);
}

void
shell_run(struct shell *shell, const char *command, const json_t *call, const char *cwd)
{
	if (shell->contained != NULL)
		update_variables(shell, cwd);
	else if (call_is_unasked(call))
		narrow_search_paths(shell);
	answer(shell, "run", command);
}

void
shell_show_prompt(struct shell *shell)
{
	answer(shell, "person", "");
}

void
shell_interrupt(struct shell *shell)
{
	kill(process_pid(shell->process), SIGINT);
}

bool
shell_has_spoken(const struct shell *shell)
{
	char byte;

	return recv(shell->socket, &byte, 1, MSG_DONTWAIT | MSG_PEEK) == 1;
}

static void
take_ready(struct shell *shell, const char *fields)
{
	size_t length = strspn(fields, "0123456789");
	char *cwd;

	if (length >= sizeof(shell->token))
		return;
	long status = strtol(fields + length, &cwd, 10);
	if (*cwd != ' ')
		return;
	memcpy(shell->token, fields, length);
	shell->token[length] = '\0';
	json_decref(shell->search_paths);
	shell->search_paths = shell->reported_paths;
	shell->reported_paths = json_build("{}");
	shell->callbacks->ready(shell->arg, (int)(status & 0xff), cwd + 1);
}

static void
take_search_path(struct shell *shell, const char *assignment)
{
	for (const char *const *name = helper_search_paths; *name != NULL; name++)
		if (text_starts_with(assignment, *name) && assignment[strlen(*name)] == '=')
			json_object_set_new(shell->reported_paths, *name,
			    json_string_nocheck(assignment + strlen(*name) + 1));
}

/* Other processes may have come by the socket, but only the shell itself speaks for its state. */
static void
take_message(struct shell *shell, const char *message, bool from_shell)
{
	if (from_shell && text_starts_with(message, "ready ")) {
		take_ready(shell, message + strlen("ready "));
	} else if (from_shell && text_starts_with(message, "search ")) {
		take_search_path(shell, message + strlen("search "));
	} else if (from_shell && text_equal(message, "started")) {
		json_decref(shell->variables);
		shell->variables = json_incref(shell->sent_variables);
		shell->callbacks->started(shell->arg);
	} else if (text_starts_with(message, "entered ")) {
		message += strlen("entered ");
		message += strspn(message, " ");
		message += strspn(message, "0123456789");
		shell->callbacks->entered(shell->arg, message + strspn(message, "* "));
	}
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct shell *shell = arg;
	char chunk[KIB(8)];
	pid_t sender;
	ssize_t got = osdep_receive(fd, chunk, sizeof(chunk), &sender);

	if (got == 0 || (got == -1 && errno != EAGAIN && errno != EINTR))
		event_del(shell->readable);
	if (got <= 0)
		return;
	if (sender != process_pid(shell->process)) {
		if (chunk[got - 1] == '\0')
			take_message(shell, chunk, false);
		return;
	}
	for (ssize_t at = 0; at < got; at++) {
		if (chunk[at] == '\0') {
			take_message(shell, buf_text(&shell->message), true);
			buf_truncate(&shell->message, 0);
		} else if (shell->message.length < MESSAGE_MAX_BYTES) {
			buf_putc(&shell->message, chunk[at]);
		}
	}
}

static int
set_up_pty(void *arg UNUSED, struct error *err UNUSED)
{
	pty_configure(STDIN_FILENO);
	return 0;
}

static void
put_word(struct buf *script, const char *word)
{
	buf_putc(script, ' ');
	text_shell_quote(script, word);
}

/* What shell.bash restores after .bashrc: each narrowed variable's two values. */
static void
narrow_for_start(const struct agent *agent, json_t *variables, struct buf *script)
{
	json_t *before = json_copy(variables), *value;
	const char *name;

	call_narrow_variables(agent, variables);
	buf_puts(script, "__sb_whole=(");
	json_object_foreach(variables, name, value) {
		const char *whole = json_get_text(before, name);

		if (whole == NULL && (whole = getenv(name)) == NULL)
			continue;
		put_word(script, name);
		put_word(script, json_get_or_empty(variables, name));
		put_word(script, whole);
	}
	buf_puts(script, ")\n");
	json_decref(before);
}

/*
 * Where nobody has agreed to that, nothing that .bashrc runs or loads may come from where commands
 * write. So it is read as a helper is started: in "/", and with narrowed search paths.
 */
static bool
starts_as_helper(const struct shell_options *options)
{
	return options->contained == NULL && (options->unconfined || options->unasked);
}

/* Also writes the lines that go ahead of shell.bash. */
static char **
make_environment(struct agent *agent, const struct shell_options *options, struct buf *script)
{
	static const char *const removed[] = { "BASHOPTS", "COLUMNS", "LINES", "OLDPWD",
		"POSIXLY_CORRECT", "PROMPT_COMMAND", "PS1", "PWD", "SHELLOPTS" };
	bool contained = options->contained != NULL;
	json_t *variables = contained
	    ? call_contained_variables(agent, options->contained, options->cwd)
	    : call_wider_variables(agent);

	environment_declare_for_bash(script);
	buf_printf(script, "__sb_startup=%s __sb_folder=",
	    contained                  ? "managers"
		: options->skip_bashrc ? "none"
				       : "bashrc");
	text_shell_quote(script, options->cwd);
	buf_puts(script, " __sb_search=(");
	for (const char *const *name = helper_search_paths; !contained && *name != NULL; name++)
		put_word(script, *name);
	buf_puts(script, ")\n");
	if (starts_as_helper(options))
		narrow_for_start(agent, variables, script);
	json_object_set_new(variables, "TERM", json_string(PTY_TERM));
	for (size_t i = 0; i < COUNT_OF(removed); i++)
		json_object_set_new(variables, removed[i], json_null());
	char **env = environment_from(variables);
	json_decref(variables);
	return env;
}

/* A pipe that holds the start-up file, so that there is nothing on disk to tamper with. */
static int
open_script(const struct buf *script)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == -1)
		return -1;
	if (file_write_all(ends[1], script->data, script->length) == -1) {
		close(ends[0]);
		ends[0] = -1;
	}
	close(ends[1]);
	return ends[0];
}

bool
shell_has_own_arguments(const struct buf *arguments)
{
	return memmem(buf_text(arguments), arguments->length, SCRIPT_PATH, sizeof(SCRIPT_PATH)) !=
	    NULL;
}

static struct process *
start_bash(struct agent *agent, const struct shell_options *options, int socket, struct error *err)
{
	char *bash = spawn_find_helper(agent, "bash", "bash", err);

	if (bash == NULL)
		return NULL;
	struct buf text = { 0 };
	char **env = make_environment(agent, options, &text);

	buf_puts(&text, terminal_shell_script);
	int script = open_script(&text);
	const struct process_options process = {
		.argv = (const char *const[]){ bash, "--rcfile", SCRIPT_PATH, "-i", NULL },
		.env = (const char *const *)env,
		.fresh_env = options->contained != NULL,
		.cwd =
		    starts_as_helper(options) && path_is_folder(options->cwd) ? "/" : options->cwd,
		.pty_columns = (unsigned short)options->columns,
		.pty_rows = (unsigned short)options->rows,
		.descriptors = { { socket, SOCKET_FD }, { script, SCRIPT_FD } },
		.before_exec = set_up_pty,
		.output = options->callbacks->output,
		.exited = options->callbacks->exited,
		.arg = options->arg,
	};
	struct process *started = NULL;

	if (script == -1) {
		error_set(err, ERR_FAILED, "cannot start bash: %s", strerror(errno));
	} else {
		started = options->watch != NULL
		    ? spawn_watched(agent, options->watch, &process, 0, err)
		    : spawn_contained(agent, options->contained, &process,
			  options->unconfined ? SPAWN_UNCONFINED : 0, err);
		close(script);
	}
	shell_words_free(env);
	buf_free(&text);
	free(bash);
	return started;
}

struct shell *
shell_start(struct agent *agent, const struct shell_options *options, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == -1) {
		error_set(err, ERR_FAILED, "cannot start bash: %s", strerror(errno));
		return NULL;
	}
	osdep_track_senders(ends[0]);

	struct shell *shell = xcalloc(1, sizeof(*shell));
	shell->agent = agent;
	shell->contained = options->contained;
	if (shell->contained != NULL)
		shell->variables = call_contained_variables(agent, shell->contained, options->cwd);
	shell->reported_paths = json_build("{}");
	shell->socket = ends[0];
	shell->callbacks = options->callbacks;
	shell->arg = options->arg;
	shell->readable =
	    xcheck(event_new(agent->base, ends[0], EV_READ | EV_PERSIST, on_readable, shell));
	shell->writable = xcheck(event_new(agent->base, ends[0], EV_WRITE, on_writable, shell));
	shell->process = start_bash(agent, options, ends[1], err);
	close(ends[1]);
	if (shell->process == NULL) {
		shell_free(shell);
		return NULL;
	}
	event_add(shell->readable, NULL);
	return shell;
}

void
shell_free(struct shell *shell)
{
	if (shell == NULL)
		return;
	process_free(shell->process);
	event_free(shell->readable);
	event_free(shell->writable);
	close(shell->socket);
	buf_free(&shell->message);
	buf_free(&shell->unsent);
	json_decref(shell->variables);
	json_decref(shell->sent_variables);
	json_decref(shell->search_paths);
	json_decref(shell->reported_paths);
	free(shell);
}

struct process *
shell_process(const struct shell *shell)
{
	return shell->process;
}
