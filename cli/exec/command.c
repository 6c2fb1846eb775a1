/* `signalbox exec` runs nothing itself: it redeems a ticket, and relays for the agent that does. */
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/exec/listener.h"
#include "cli/exec/relay.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/hooks.h"
#include "protocol/link.h"

#define EXIT_NOT_RUN 126
#define CWD_FD 3
#define PATCHER "apply_patch"
#define RECORD_WAIT_S 1 /* for the hub, so that the row is whole when the client goes on */
#define STALL_MAX_S 2   /* after a signal, for someone to take the output */

#define SEND_PLAIN "send the plain command, which signalbox's hook puts into `signalbox exec`"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH };

struct run {
	struct client client;
	struct listener *listener;
	struct relay relay;
	struct client_stream *request; /* NULL once the hub has said all */
	struct error failure;          /* why, if nothing has run by then */
	struct event *signal_events[COUNT_OF(signals)];
	struct timer *stall;
	int last_signal;
	bool gives_up; /* it ends by that signal, and so ends the command */
};

static void
on_connected(int socket, void *arg)
{
	relay_connect(&((struct run *)arg)->relay, socket);
}

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct run *run = arg;

	if (text_equal(name, LINK_EVENT_HELD) && json_get_text(data, "message") != NULL)
		relay_say(&run->relay, json_get_text(data, "message"));
	else if (text_equal(name, LINK_EVENT_ANSWER))
		json_to_error(data, &run->failure);
}

static void
on_request_ended(const struct error *err, void *arg)
{
	struct run *run = arg;

	run->request = NULL;
	if (err != NULL && (err->code == ERR_UNREACHABLE || err->code == ERR_OUTCOME_UNKNOWN))
		error_set(&run->failure, err->code, "nothing ran: %s; then send the command again",
		    err->message);
	else if (err != NULL)
		run->failure = *err;
}

static void
on_stall_check(void *arg)
{
	struct run *run = arg;

	run->gives_up =
	    run->relay.stalled_s != 0 && clock_steady_s() - run->relay.stalled_s >= STALL_MAX_S;
	timer_start(run->stall, STALL_MAX_S / 4.0);
}

static void
on_signal(evutil_socket_t number, short what UNUSED, void *arg)
{
	struct run *run = arg;

	if (number == SIGWINCH) {
		relay_resize(&run->relay);
		return;
	}
	run->last_signal = number;
	run->gives_up |= run->relay.state < RELAY_RUNNING;
	relay_signal(&run->relay, number);
	if (number != SIGUSR1 && number != SIGUSR2)
		timer_start(run->stall, STALL_MAX_S / 4.0);
}

static bool
is_ignored(int number)
{
	struct sigaction inherited;

	return sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

static void
run_open(struct run *run, const struct invocation *invocation)
{
	struct channel_setup *setup = &run->relay.streams.setup;

	setup->umask = umask(0);
	umask(setup->umask);
	setup->ignores_hangup = is_ignored(SIGHUP);
	setup->tells_cwd =
	    json_get_bool(invocation->settings, "tell_cwd", false) && fcntl(CWD_FD, F_GETFD) != -1;
	client_open(&run->client, invocation);
	run->client.as_caller = true;
	/* Signals are the command's, and one that was ignored stays so. */
	stop_signals_free(run->client.signals);
	run->client.signals = NULL;
	run->relay.base = run->client.base;
	run->stall = timer_new(run->client.base, on_stall_check, run);
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		run->signal_events[i] =
		    xcheck(evsignal_new(run->client.base, signals[i], on_signal, run));
		if (!is_ignored(signals[i]))
			evsignal_add(run->signal_events[i], NULL);
	}
	error_set(&run->failure, ERR_FAILED,
	    "nothing ran, as the hub gave no answer; send the command again");
}

static void
run_close(struct run *run)
{
	relay_disconnect(&run->relay);
	listener_free(run->listener);
	client_stream_cancel(run->request);
	timer_free(run->stall);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		event_free(run->signal_events[i]);
	client_close(&run->client);
	free(run->relay.last_cwd);
}

/* A connected agent has the last word, whatever becomes of the hub. */
static void
await_end(struct run *run)
{
	const struct relay *relay = &run->relay;

	while (!run->gives_up && relay->state < RELAY_EXITED &&
	    (relay->state != RELAY_IDLE || run->request != NULL)) {
		event_base_loop(run->client.base, EVLOOP_ONCE);
		if (relay->state >= RELAY_RUNNING) {
			listener_free(run->listener);
			run->listener = NULL;
		}
	}
	double deadline_s = clock_steady_s() + RECORD_WAIT_S;

	timer_start(run->stall, RECORD_WAIT_S);
	while (
	    relay->state == RELAY_EXITED && run->request != NULL && clock_steady_s() < deadline_s)
		event_base_loop(run->client.base, EVLOOP_ONCE);
}

static int
redeem(struct run *run, const struct invocation *invocation)
{
	struct relay *relay = &run->relay;

	run->listener =
	    listener_new(run->client.base, invocation->state_dir, on_connected, run, &run->failure);
	if (run->listener != NULL)
		run->request = client_follow(&run->client, on_event, on_request_ended, run, "POST",
		    json_build("{s:i, s:s, s:s, s:s}", "link_version", LINK_VERSION, "ticket",
			invocation->words[0], "command", invocation->words[1], "channel",
			listener_name(run->listener)),
		    HOOKS_EXEC);
	await_end(run);
	if (run->gives_up)
		return 128 + run->last_signal;
	if (relay->state != RELAY_EXITED) {
		relay_say(relay,
		    relay->state == RELAY_LOST
			? "the workspace's agent stopped, which ended this command; see what it had done, and then send it again"
			: run->failure.message);
		return EXIT_NOT_RUN;
	}
	/* The dot keeps a shell from dropping a newline at the end of the name. */
	if (relay->last_cwd != NULL && relay->streams.setup.tells_cwd)
		dprintf(CWD_FD, "%s/.", relay->last_cwd);
	if (relay->write_error == 0)
		return relay->exit_code;
	error_set(&run->failure, ERR_FAILED,
	    "the command ran, but its output could not be written: %s",
	    strerror(relay->write_error));
	relay_say(relay, run->failure.message);
	return relay->exit_code != 0 ? relay->exit_code : EXIT_FAILURE;
}

/* Clients let any such line out of their own sandboxes, so it must not reach another host. */
static int
check(const struct invocation *invocation, const char *cwd, struct error *err)
{
	struct url url;

	if (invocation->problem != NULL)
		return error_set(
		    err, ERR_BAD_REQUEST, "nothing ran (%s); " SEND_PLAIN, invocation->problem);
	if (invocation->word_count != 2 || !channel_name_is_valid(invocation->words[0]))
		return error_set(err, ERR_BAD_REQUEST,
		    "nothing ran, as this is not a ticket and a command; " SEND_PLAIN);
	if (!utf8_valid(invocation->words[1], strlen(invocation->words[1])))
		return error_set(
		    err, ERR_BAD_REQUEST, "nothing ran, as the command is not UTF-8; " SEND_PLAIN);
	if (url_parse(invocation->hub_url, &url, err) == -1 || !url_is_loopback(&url))
		return error_set(err, ERR_BAD_REQUEST,
		    "nothing ran, as the hub at %s is not on this machine; set the hooks up for one that is",
		    invocation->hub_url);
	if (cwd == NULL)
		return error_set(err, ERR_FAILED,
		    "nothing ran, as the working directory is gone; run the command in one that exists");
	return 0;
}

/*
 * Codex itself runs a command that is only `apply_patch`, but does not see one that is wrapped. It
 * has a program of that name too, whose folder a login shell may have dropped from the PATH.
 */
static void
find_codex_patcher(const char *command)
{
	if (strstr(command, PATCHER) == NULL)
		return;
	char *found = path_find_program(PATCHER);
	const char *own = getenv("CODEX_HOME");
	char *pattern = xasprintf("%s%s/tmp/arg0*/codex-arg0*/" PATCHER,
	    own != NULL ? own : path_home(), own != NULL ? "" : "/.codex");
	glob_t files = { 0 };

	if (found == NULL)
		glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && found == NULL; i++)
		if (access(files.gl_pathv[i], X_OK) == 0) {
			found = path_parent(files.gl_pathv[i]);
			char *path = xasprintf("%s:%s", path_search_list(), found);

			setenv("PATH", path, 1);
			free(path);
		}
	globfree(&files);
	free(pattern);
	free(found);
}

/* A shell stops a loop or a script only if its child died of the signal. */
static void
die_of(int number)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(number, SIG_DFL);
	raise(number);
}

static int
run_exec(const struct invocation *invocation)
{
	char *cwd = getcwd(NULL, 0);
	struct run run = { .relay.cwd = cwd };
	int status = EXIT_NOT_RUN;

	streams_inspect(&run.relay.streams);
	if (check(invocation, cwd, &run.failure) == 0) {
		find_codex_patcher(invocation->words[1]);
		run_open(&run, invocation);
		status = redeem(&run, invocation);
		run_close(&run);
	} else {
		command_fail(&run.failure);
	}
	free(cwd);
	if (run.last_signal != 0 && status == 128 + run.last_signal)
		die_of(run.last_signal);
	return status;
}

const struct command command_exec = {
	.name = "exec",
	.usage = "-- TICKET COMMAND",
	.summary = "Run a client's command in the sandbox. Its hook writes this line.\n"
		   "Without a ticket for that very command nothing runs, and the status is 126.",
	.max_words = ANY_NUMBER,
	.run = run_exec,
	.reports_problem = true,
	.takes_only_flags = true,
};
