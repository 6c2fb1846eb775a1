#include "agent/terminal/shell.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/spawn/environment.h"
#include "agent/spawn/spawn.h"
#include "agent/terminal/osdep.h"
#include "agent/terminal/pty.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/os/process_keeper.h"
#include "lib/shell_words.h"
#include "lib/text.h"

/* shell.bash knows these numbers too. */
#define SOCKET_FD 247
#define SCRIPT_FD 249
#define SCRIPT_PATH "/dev/fd/249"

#define MESSAGE_MAX_BYTES KIB(64)

extern const char terminal_shell_script[];

struct shell {
	struct process *process;
	int socket;
	struct event *readable, *writable;
	struct buf message, unsent;
	char token[32];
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

void
shell_run(struct shell *shell, const char *command)
{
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
	shell->callbacks->ready(shell->arg, (int)(status & 0xff), cwd + 1);
}

/* Other processes may have come by the socket, but only the shell itself speaks for its state. */
static void
take_message(struct shell *shell, const char *message, bool from_shell)
{
	if (from_shell && text_starts_with(message, "ready ")) {
		take_ready(shell, message + strlen("ready "));
	} else if (from_shell && text_equal(message, "started")) {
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
before_exec(void *narrowed, struct error *err UNUSED)
{
	if (narrowed != NULL)
		keeper_set_environment(narrowed);
	pty_configure(STDIN_FILENO);
	return 0;
}

static void
put_word(struct buf *script, const char *word)
{
	buf_putc(script, ' ');
	text_shell_quote(script, word);
}

/* What shell.bash restores after .bashrc: the folder, and each narrowed variable's two values. */
static void
declare_start(struct buf *script, const char *folder, char *const *narrowed)
{
	buf_puts(script, "__sb_start=(");
	put_word(script, folder);
	for (; narrowed != NULL && *narrowed != NULL; narrowed++) {
		size_t length = strcspn(*narrowed, "=");
		char *name = xstrndup(*narrowed, length);
		const char *whole = getenv(name);

		if (whole != NULL) {
			put_word(script, name);
			put_word(script, (*narrowed)[length] == '=' ? *narrowed + length + 1 : "");
			put_word(script, whole);
		}
		free(name);
	}
	buf_puts(script, ")\n");
}

/* A pipe that holds the start-up file, so that there is nothing on disk to tamper with. */
static int
open_script(const char *folder, char *const *narrowed)
{
	struct buf script = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == -1)
		return -1;
	environment_declare_for_bash(&script);
	declare_start(&script, folder, narrowed);
	buf_puts(&script, terminal_shell_script);
	if (file_write_all(ends[1], script.data, script.length) == -1) {
		close(ends[0]);
		ends[0] = -1;
	}
	buf_free(&script);
	close(ends[1]);
	return ends[0];
}

/*
 * Outside the sandbox, nothing that .bashrc runs or loads may come from where commands write. So it
 * is read as a helper is started: in "/", and with narrowed search paths.
 */
static struct process *
start_bash(struct agent *agent, const struct shell_options *options, int socket, struct error *err)
{
	char *bash = spawn_find_helper(agent, "bash", "bash", err);

	if (bash == NULL)
		return NULL;
	const struct helper_search search = spawn_helper_search(agent);
	char **narrowed = options->unconfined ? helper_environment(&search, NULL) : NULL;
	int script = open_script(options->cwd, narrowed);
	const struct process_options process = {
		.argv = (const char *const[]){ bash, "--rcfile", SCRIPT_PATH, "-i", NULL },
		.env = (const char *const[]){ "TERM=xterm-256color",
		    options->skip_bashrc ? "__sb_skip_bashrc=1" : "__sb_skip_bashrc", "BASHOPTS",
		    "COLUMNS", "LINES", "OLDPWD", "POSIXLY_CORRECT", "PROMPT_COMMAND", "PS1", "PWD",
		    "SHELLOPTS", NULL },
		.cwd = options->unconfined && path_is_folder(options->cwd) ? "/" : options->cwd,
		.pty_columns = (unsigned short)options->columns,
		.pty_rows = (unsigned short)options->rows,
		.descriptors = { { socket, SOCKET_FD }, { script, SCRIPT_FD } },
		.before_exec = before_exec,
		.before_exec_arg = narrowed,
		.output = options->callbacks->output,
		.exited = options->callbacks->exited,
		.arg = options->arg,
	};
	struct process *started = NULL;

	if (script == -1) {
		error_set(err, ERR_FAILED, "cannot start bash: %s", strerror(errno));
	} else {
		started = spawn(agent, &process, options->unconfined ? SPAWN_UNCONFINED : 0, err);
		close(script);
	}
	shell_words_free(narrowed);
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
	free(shell);
}

struct process *
shell_process(const struct shell *shell)
{
	return shell->process;
}
