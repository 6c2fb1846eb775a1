/* A hub and an agent for each folder, as children of one foreground process. */

#include <event2/event.h>
#include <signal.h>
#include <sys/wait.h>

#include "agent/main/main.h"
#include "cli/args/commands.h"
#include "cli/ui/print.h"
#include "cli/up/banner.h"
#include "cli/up/detach.h"
#include "cli/up/launch.h"
#include "cli/up/monitor.h"
#include "cli/up/running.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/log.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/state_dir.h"

#define POLL_S 0.01
#define START_TIMEOUT_S 30
#define MIN_LIFE_TO_RESTART_S 1

struct child {
	char *root; /* NULL for the hub */
	json_t *arguments;
	pid_t pid; /* 0 unless it is a running child of ours */
	double started_s;
};

struct up {
	const struct invocation *invocation;
	struct client client;
	struct child *children; /* the hub, then the agents */
	size_t count;
	bool serving, stopping, failed;
};

static int
start_child(struct up *up, struct child *child, struct error *err)
{
	pid_t pid = launch_child(up->invocation, child->arguments, err);

	child->pid = pid > 0 ? pid : 0;
	child->started_s = clock_steady_s();
	return pid > 0 ? 0 : -1;
}

/* A child that fails has said why. One that is killed comes back, unless it dies at once. */
static void
handle_exit(struct up *up, struct child *child, int status)
{
	struct error err;

	child->pid = 0;
	if (WIFSIGNALED(status) && !up->stopping) {
		bool restarts =
		    up->serving && clock_steady_s() - child->started_s > MIN_LIFE_TO_RESTART_S;
		log_line("the %s%s was ended by signal %d%s",
		    child->root != NULL ? "agent of " : "hub",
		    child->root != NULL ? child->root : "", WTERMSIG(status),
		    restarts ? "; starting it again" : "");
		if (restarts && start_child(up, child, &err) == 0)
			return;
	}
	up->failed |= status != 0 && !up->stopping;
	up->stopping |= !up->serving || (child->root == NULL && status == 0);
}

static void
on_child_signal(evutil_socket_t number UNUSED, short what UNUSED, void *arg)
{
	struct up *up = arg;
	int status;

	for (size_t i = 0; i < up->count; i++)
		if (up->children[i].pid != 0 && waitpid(up->children[i].pid, &status, WNOHANG) > 0)
			handle_exit(up, &up->children[i], status);
}

static size_t
count_children(const struct up *up, size_t first, size_t end)
{
	size_t count = 0;

	for (size_t i = first; i < end; i++)
		count += up->children[i].pid != 0;
	return count;
}

static void
on_pause_over(void *over)
{
	*(bool *)over = true;
}

/* Waits a moment, and says whether it is worth looking again. */
static bool
wait_and_retry(struct up *up, double deadline_s)
{
	bool over = false;
	struct timer *timer = timer_new(up->client.base, on_pause_over, &over);

	timer_start(timer, POLL_S);
	client_wait(&up->client, &over);
	timer_free(timer);
	return over && !up->stopping && clock_steady_s() < deadline_s;
}

static int
ensure_hub(struct up *up, struct error *err)
{
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;
	json_t *status = client_request(&up->client, err, "GET", NULL, "/api/status");
	int result = status != NULL ? running_hub_check(&up->client, status, err) : -1;
	struct error ignored;
	struct url url;

	json_decref(status);
	if (status != NULL || err->code == ERR_UNAUTHORIZED || up->client.interrupted ||
	    url_parse(up->client.hub_url, &url, &ignored) == -1 || !url_is_loopback(&url))
		return result;
	if (start_child(up, &up->children[0], err) == -1)
		return -1;
	for (int port; wait_and_retry(up, deadline_s);) {
		/* The hub writes its token a moment after it takes its lock. */
		if (state_hub(up->invocation->state_dir, &port) == 0 ||
		    (up->invocation->token == NULL && !client_is_operator(&up->client)))
			continue;
		if ((status = client_request(&up->client, err, "GET", NULL, "/api/status")) !=
		    NULL) {
			json_decref(status);
			return 0;
		}
	}
	return -1;
}

/* One at a time, so that of two folders with one name the first keeps it. */
static json_t *
ensure_agent(struct up *up, struct child *agent, struct error *err)
{
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;

	do {
		json_t *status = client_request(&up->client, err, "GET", NULL, "/api/status");
		json_t *workspace =
		    json_incref(running_workspace_find(up->invocation, status, agent->root));

		json_decref(status);
		if (status == NULL || workspace != NULL)
			return workspace;
		if (agent->started_s == 0 && start_child(up, agent, err) == -1)
			return NULL;
	} while (wait_and_retry(up, deadline_s));
	error_set(err, ERR_TIMEOUT, "the agent of %s did not register", agent->root);
	return NULL;
}

static int
start_agents(struct up *up, struct error *err)
{
	json_t *workspaces = json_array(), *status = NULL;

	for (size_t i = 1; i < up->count && json_array_size(workspaces) == i - 1; i++)
		json_array_append_new(workspaces, ensure_agent(up, &up->children[i], err));
	if (json_array_size(workspaces) == up->count - 1)
		status = client_request(&up->client, err, "GET", NULL, "/api/status");
	if (status != NULL && up->invocation->json)
		print_json_line(status);
	else if (status != NULL)
		banner_print(&up->client, status, workspaces);
	json_decref(workspaces);
	json_decref(status);
	return status != NULL ? 0 : -1;
}

static int
serve(struct up *up, struct error *err)
{
	if (ensure_hub(up, err) == -1)
		return -1;
	struct monitor *monitor = client_is_operator(&up->client) ? monitor_new(&up->client) : NULL;
	int status = start_agents(up, err);
	bool only_watches = count_children(up, 0, up->count) == 0;

	up->serving = status == 0;
	if (up->serving && monitor != NULL)
		monitor_begin(monitor);
	while (up->serving && !up->stopping && !up->client.interrupted &&
	    (only_watches ? monitor != NULL && monitor_is_connected(monitor)
			  : count_children(up, 0, up->count) > 0))
		event_base_loop(up->client.base, EVLOOP_ONCE);
	monitor_free(monitor);
	return status;
}

/* A further signal is passed on, which makes the hub stop at once. */
static void
stop_children(struct up *up, size_t first, size_t end)
{
	for (bool again = true; count_children(up, first, end) > 0;
	     again = up->client.interrupted) {
		up->client.interrupted = false;
		for (size_t i = first; again && i < end; i++)
			if (up->children[i].pid != 0)
				kill(up->children[i].pid, SIGTERM);
		event_base_loop(up->client.base, EVLOOP_ONCE);
	}
}

static int
add_agent(struct up *up, const char *folder, const char *hub_url, struct error *err)
{
	char *root = agent_find_root(folder, err);

	if (root == NULL)
		return -1;
	for (size_t i = 1; i < up->count; i++) {
		if (text_equal(up->children[i].root, root)) {
			free(root);
			return 0;
		}
	}
	json_t *arguments = launch_arguments(up->invocation, "agent");
	json_t *own = json_build("[s,s,s,s]", root, "--quiet", "--hub", hub_url);
	json_array_extend(arguments, own);
	json_decref(own);
	up->children[up->count++] = (struct child){ .root = root, .arguments = arguments };
	return 0;
}

static int
list_children(struct up *up, const char *hub_url, struct error *err)
{
	const struct invocation *invocation = up->invocation;
	json_t *arguments = launch_arguments(invocation, "hub");

	json_array_append_new(arguments, json_string("--quiet"));
	json_array_append_new(
	    arguments, json_sprintf("--port=%d", invocation_hub_port(invocation)));
	up->children[up->count++].arguments = arguments;
	if (invocation->word_count == 0)
		return add_agent(up, ".", hub_url, err);
	for (size_t i = 0; i < invocation->word_count; i++)
		if (add_agent(up, invocation->words[i], hub_url, err) == -1)
			return -1;
	return 0;
}

/* By its address, since some clients try ::1 alone for "localhost". */
static char *
hub_url_of(const struct invocation *invocation)
{
	struct error ignored;
	struct url url;

	if (json_object_get(invocation->flags, "port") == NULL &&
	    url_parse(invocation->hub_url, &url, &ignored) == 0 &&
	    !text_equal(url.host, "localhost"))
		return xstrdup(invocation->hub_url);
	return xasprintf("http://127.0.0.1:%d", invocation_hub_port(invocation));
}

static int
run(const struct invocation *invocation)
{
	if (invocation->word_count > 1 && json_object_get(invocation->flags, "name") != NULL)
		return command_misused(invocation->command,
		    "--name takes one folder; start the others with `signalbox agent DIR --name NAME`");
	if (invocation_hub_port(invocation) == 0)
		return command_misused(invocation->command,
		    "--port 0 is for `signalbox hub`; `up` needs a fixed port");

	if (json_get_bool(invocation->settings, "detach", false)) {
		char *url = hub_url_of(invocation);
		int status = detach_run(invocation, url);
		free(url);
		return status;
	}
	struct up up = { .invocation = invocation,
		.children = xcalloc(invocation->word_count + 2, sizeof(struct child)) };
	char *hub_url = hub_url_of(invocation);
	struct error err;

	client_open(&up.client, invocation);
	up.client.hub_url = hub_url;
	struct event *child_signal =
	    xcheck(evsignal_new(up.client.base, SIGCHLD, on_child_signal, &up));
	evsignal_add(child_signal, NULL);

	if ((list_children(&up, hub_url, &err) == -1 || serve(&up, &err) == -1) && !up.stopping &&
	    !up.client.interrupted)
		up.failed = command_fail(&err) != 0;
	up.stopping = true;
	stop_children(&up, 1, up.count);
	stop_children(&up, 0, 1);

	for (size_t i = 0; i < up.count; i++) {
		free(up.children[i].root);
		json_decref(up.children[i].arguments);
	}
	event_free(child_signal);
	client_close(&up.client);
	free(up.children);
	free(hub_url);
	return up.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command command_up = { "up", "[DIR…] [FLAG…]",
	"Serve folders (default: this one), with a hub unless one runs.\nIt shows each call, and asks you for approvals.",
	0, ANY_NUMBER, run };
