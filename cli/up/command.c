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
#include "protocol/state_dir.h"

#define POLL_S 0.01
#define START_TIMEOUT_S 30
#define MIN_LIFE_TO_RESTART_S 1

struct child {
	const char *root; /* NULL for the hub */
	pid_t pid;        /* 0 unless it is a running child of ours */
	double started_s;
};

struct up {
	struct client *client;
	struct child *children; /* the hub, then the agents */
	size_t count;
	bool serving, stopping, failed;
};

static int
start_child(struct up *up, struct child *child, struct error *err)
{
	const struct invocation *invocation = up->client->invocation;
	json_t *arguments = launch_server_arguments(invocation, up->client->hub_url, child->root);

	json_array_append_new(arguments, json_string("--quiet"));
	pid_t pid = launch_child(invocation, arguments, err);
	json_decref(arguments);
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

/* Waits a moment, and says whether it is worth looking again. */
static bool
wait_and_retry(struct up *up, double deadline_s)
{
	client_wait_at_most(up->client, &up->stopping, POLL_S);
	return !up->client->interrupted && !up->stopping && clock_steady_s() < deadline_s;
}

static int
ensure_hub(struct up *up, struct error *err)
{
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;
	json_t *status = client_request(up->client, err, "GET", NULL, "/api/status");
	int result = status != NULL ? running_hub_check(up->client, status, err) : -1;
	struct error ignored;
	struct url url;

	json_decref(status);
	if (status != NULL || err->code == ERR_UNAUTHORIZED || up->client->interrupted ||
	    url_parse(up->client->hub_url, &url, &ignored) == -1 || !url_is_loopback(&url))
		return result;
	if (start_child(up, &up->children[0], err) == -1)
		return -1;
	for (int port; wait_and_retry(up, deadline_s);) {
		/* The hub writes its token a moment after it takes its lock. */
		if (state_hub(up->client->invocation->state_dir, &port) == 0 ||
		    (up->client->invocation->token == NULL && !client_is_operator(up->client)))
			continue;
		if ((status = client_request(up->client, err, "GET", NULL, "/api/status")) !=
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
		json_t *status = client_request(up->client, err, "GET", NULL, "/api/status");
		json_t *workspace = json_incref(
		    running_workspace_find(up->client->invocation->state_dir, status, agent->root));

		json_decref(status);
		if (workspace != NULL && agent->started_s == 0 &&
		    running_agent_check(up->client->invocation, workspace, err) == -1) {
			json_decref(workspace);
			return NULL;
		}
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
		status = client_request(up->client, err, "GET", NULL, "/api/status");
	if (status != NULL && up->client->invocation->json)
		print_json_line(status);
	else if (status != NULL)
		banner_print(up->client, status, workspaces);
	json_decref(workspaces);
	json_decref(status);
	return status != NULL ? 0 : -1;
}

static int
serve(struct up *up, struct error *err)
{
	if (ensure_hub(up, err) == -1)
		return -1;
	struct monitor *monitor = client_is_operator(up->client) ? monitor_new(up->client) : NULL;
	int status = start_agents(up, err);
	bool only_watches = count_children(up, 0, up->count) == 0;

	up->serving = status == 0;
	if (up->serving && monitor != NULL)
		monitor_begin(monitor);
	while (up->serving && !up->stopping && !up->client->interrupted &&
	    (only_watches ? monitor != NULL && monitor_is_connected(monitor)
			  : count_children(up, 0, up->count) > 0))
		event_base_loop(up->client->base, EVLOOP_ONCE);
	monitor_free(monitor);
	return status;
}

/* A further signal is passed on, which makes the hub stop at once. */
static void
stop_children(struct up *up, size_t first, size_t end)
{
	for (bool again = true; count_children(up, first, end) > 0;
	     again = up->client->interrupted) {
		up->client->interrupted = false;
		for (size_t i = first; again && i < end; i++)
			if (up->children[i].pid != 0)
				kill(up->children[i].pid, SIGTERM);
		event_base_loop(up->client->base, EVLOOP_ONCE);
	}
}

static void
add_agent(struct up *up, const char *root)
{
	for (size_t i = 1; i < up->count; i++)
		if (text_equal(up->children[i].root, root))
			return;
	up->children[up->count++].root = root;
}

static int
run_in_foreground(struct client *client, const json_t *roots)
{
	struct up up = { .client = client,
		.children = xcalloc(1 + json_array_size(roots), sizeof(struct child)),
		.count = 1 };
	struct event *child_signal =
	    xcheck(evsignal_new(client->base, SIGCHLD, on_child_signal, &up));
	struct error err;

	evsignal_add(child_signal, NULL);
	for (size_t i = 0; i < json_array_size(roots); i++)
		add_agent(&up, json_string_value(json_array_get(roots, i)));
	if (serve(&up, &err) == -1 && !up.stopping && !client->interrupted)
		up.failed = command_fail(&err) != 0;
	up.stopping = true;
	stop_children(&up, 1, up.count);
	stop_children(&up, 0, 1);
	event_free(child_signal);
	free(up.children);
	return up.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static json_t *
find_roots(const struct invocation *invocation, struct error *err)
{
	json_t *roots = json_array();

	for (size_t i = 0; i == 0 || i < invocation->word_count; i++) {
		char *root =
		    agent_find_root(invocation->word_count > 0 ? invocation->words[i] : ".", err);

		if (root == NULL) {
			json_decref(roots);
			return NULL;
		}
		json_array_append_new(roots, json_string(root));
		free(root);
	}
	return roots;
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

	bool detaches = json_get_bool(invocation->settings, "detach", false);
	struct client client;
	struct error err;
	json_t *roots = detaches && json_get_bool(invocation->settings, "hub_only", false)
	    ? json_array()
	    : find_roots(invocation, &err);

	if (roots == NULL)
		return command_fail(&err);
	char *hub_url = hub_url_of(invocation);
	client_open(&client, invocation);
	client.hub_url = hub_url;
	int status = detaches ? detach_run(&client, roots) : run_in_foreground(&client, roots);
	client_close(&client);
	json_decref(roots);
	free(hub_url);
	return status;
}

const struct command command_up = { "up", "[DIR…] [FLAG…]",
	"Serve folders (default: this one), with a hub unless one runs.\nIt shows each call, and asks you for approvals.",
	0, ANY_NUMBER, run };
