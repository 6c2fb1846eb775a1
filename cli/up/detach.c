#include "cli/up/detach.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "agent/main/main.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "cli/up/launch.h"
#include "cli/up/running.h"
#include "hub/auth/tokens.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/os/file.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define POLL_NS 5000000
#define START_TIMEOUT_S 30

struct detach {
	const struct invocation *invocation;
	struct client client;
	int lock; /* -1 until something has to be started */
};

/* A hub, or the agent of `root`. */
struct wanted {
	const char *root;
	json_t *found; /* what is printed of it, once it serves */
};

static int
pause_until(struct detach *detach, double deadline_s, const char *awaited, struct error *err)
{
	nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
	if (detach->client.interrupted)
		return error_set(err, ERR_FAILED, "interrupted");
	if (clock_steady_s() < deadline_s)
		return 0;
	return error_set(err, ERR_TIMEOUT, "%s did not finish starting within %d s; see %s/logs",
	    awaited, START_TIMEOUT_S, detach->invocation->state_dir);
}

/* Of two clients that start at once, the second finds what the first has started. */
static int
take_lock(struct detach *detach, struct error *err)
{
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;
	char *state_dir = state_prepare(detach->invocation->state_dir, err);

	if (state_dir == NULL)
		return -1;
	char *logs = xasprintf("%s/logs", state_dir);
	int status = file_make_folders(logs, 0700, err);

	if (status == 0 && (detach->lock = open(logs, O_RDONLY | O_CLOEXEC)) == -1)
		status = error_set(err, ERR_FAILED, "%s: cannot open it", logs);
	while (status == 0 && flock(detach->lock, LOCK_EX | LOCK_NB) == -1)
		status = pause_until(detach, deadline_s, "another signalbox", err);
	free(logs);
	free(state_dir);
	return status;
}

static json_t *
describe_workspace(const json_t *workspace, pid_t pid)
{
	return json_build("{s:O?, s:O?, s:o?}", "name", json_object_get(workspace, "name"), "root",
	    json_object_get(workspace, "root"), "pid", pid != 0 ? json_integer(pid) : NULL);
}

static json_t *
find_agent(const struct detach *detach, const json_t *status, const char *root)
{
	const json_t *workspace = running_workspace_find(detach->invocation, status, root);
	json_int_t pid = json_get_integer(json_object_get(workspace, "status"), "pid", 0);

	return workspace != NULL ? describe_workspace(workspace, (pid_t)pid) : NULL;
}

/* Returns -1 for a failure that starting a hub or an agent would not fix. */
static int
look_for(struct detach *detach, struct wanted *wanted, struct error *err)
{
	json_t *status = client_request(&detach->client, err, "GET", NULL, "/api/status");
	struct error ignored;
	struct url url;
	int port;

	if (status == NULL)
		return wanted->root == NULL && err->code == ERR_UNREACHABLE &&
			url_parse(detach->client.hub_url, &url, &ignored) == 0 &&
			url_is_loopback(&url)
		    ? 0
		    : -1;
	pid_t hub = state_hub(detach->invocation->state_dir, &port);

	wanted->found = wanted->root != NULL
	    ? find_agent(detach, status, wanted->root)
	    : json_build("{s:s, s:o?, s:O}", "url", detach->client.hub_url, "pid",
		  hub != 0 ? json_integer(hub) : NULL, "status", status);
	json_decref(status);
	return 0;
}

static char *
log_path(const struct detach *detach, const char *root)
{
	const char *state_dir = detach->invocation->state_dir;

	if (root == NULL)
		return xasprintf("%s/logs/hub.log", state_dir);
	return xasprintf("%s/logs/agent-%.100s-%.8s.log", state_dir, strrchr(root, '/') + 1,
	    secret_digest(root).text);
}

static int
start(const struct detach *detach, const char *root, struct daemon *daemon, struct error *err)
{
	const struct invocation *invocation = detach->invocation;
	json_t *arguments = launch_arguments(invocation, root != NULL ? "agent" : "hub");
	json_t *own = root != NULL
	    ? json_build("[s,s,s]", root, "--hub", detach->client.hub_url)
	    : json_build("[o]", json_sprintf("--port=%d", invocation_hub_port(invocation)));
	int port = (int)json_get_integer(invocation->settings, "agent_port", 0);
	char *log = log_path(detach, root);

	if (root != NULL && port != 0)
		json_array_append_new(own, json_sprintf("--port=%d", port));
	json_array_extend(arguments, own);
	json_array_append_new(arguments, json_string("--state-dir"));
	json_array_append_new(arguments, json_text(invocation->state_dir));
	int status = launch_daemon(daemon, arguments, invocation->token, log, err);

	json_decref(arguments);
	json_decref(own);
	free(log);
	return status;
}

/* An agent with another state folder may serve it, and then ours has been turned away. */
static json_t *
find_other_agent(struct detach *detach, const char *root)
{
	struct error ignored;
	json_t *status = client_request(&detach->client, &ignored, "GET", NULL, "/api/status");
	json_t *workspace, *found = NULL;
	size_t index;

	json_array_foreach(json_object_get(status, "workspaces"), index, workspace)
		if (found == NULL && text_equal(json_get_text(workspace, "root"), root))
			found = describe_workspace(workspace, 0);
	json_decref(status);
	return found;
}

static void
await(struct detach *detach, struct wanted *wanted, struct daemon *daemon, struct error *err)
{
	const char *what = wanted->root != NULL ? "the agent" : "the hub";
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;
	struct error logged;

	while (wanted->found == NULL && pause_until(detach, deadline_s, what, err) == 0) {
		bool ended = launch_daemon_has_ended(daemon, &logged);

		look_for(detach, wanted, err);
		if (!ended || wanted->found != NULL)
			continue;
		if (wanted->root != NULL && strstr(logged.message, "already served") != NULL)
			wanted->found = find_other_agent(detach, wanted->root);
		error_set(err, ERR_FAILED, "%s did not start: %s", what, logged.message);
		return;
	}
}

static json_t *
ensure(struct detach *detach, const char *root, struct error *err)
{
	struct wanted wanted = { .root = root };
	struct daemon daemon = { 0 };

	if (look_for(detach, &wanted, err) == -1)
		return NULL;
	/* The port may be a tunnel's, which could not come back while a hub held it. */
	if (wanted.found == NULL && root == NULL &&
	    tokens_is_foreign(detach->invocation->state_dir, detach->invocation->token)) {
		error_set(err, ERR_UNREACHABLE,
		    "no hub is at %s, and one started here would not know the token; open the tunnel to its hub, or give no token",
		    detach->client.hub_url);
		return NULL;
	}
	if (wanted.found == NULL && detach->lock == -1)
		return take_lock(detach, err) == 0 ? ensure(detach, root, err) : NULL;
	if (wanted.found == NULL && start(detach, root, &daemon, err) == 0) {
		await(detach, &wanted, &daemon, err);
		launch_daemon_release(&daemon);
	}
	if (wanted.found != NULL)
		json_object_set_new(wanted.found, "started",
		    json_boolean(json_get_integer(wanted.found, "pid", -1) == daemon.pid));
	return wanted.found;
}

static json_t *
ensure_hub(struct detach *detach, struct error *err)
{
	json_t *hub = ensure(detach, NULL, err);

	if (hub != NULL && !json_get_bool(hub, "started", false) &&
	    running_hub_check(&detach->client, json_object_get(hub, "status"), err) == -1) {
		json_decref(hub);
		return NULL;
	}
	json_object_del(hub, "status");

	/* Told only if it is this hub's, so that no client sends the token there to another. */
	char *token = state_operator_token(detach->invocation->state_dir, detach->client.hub_url);
	if (hub != NULL && token != NULL)
		json_object_set_new(hub, "state_dir", json_text(detach->invocation->state_dir));
	free(token);
	return hub;
}

static json_t *
find_roots(const struct invocation *invocation, struct error *err)
{
	json_t *roots = json_array();
	size_t count = invocation->word_count > 0 ? invocation->word_count : 1;

	for (size_t i = 0; i < count && !json_get_bool(invocation->settings, "hub_only", false);
	     i++) {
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

static json_t *
ensure_all(struct detach *detach, struct error *err)
{
	json_t *roots = find_roots(detach->invocation, err), *root;
	json_t *hub = roots != NULL ? ensure_hub(detach, err) : NULL;
	json_t *all = hub != NULL ? json_build("{s:o, s:[]}", "hub", hub, "workspaces") : NULL;
	size_t index;

	json_array_foreach(roots, index, root)
		if (all != NULL &&
		    json_array_append_new(json_object_get(all, "workspaces"),
			ensure(detach, json_string_value(root), err)) == -1) {
			json_decref(all);
			all = NULL;
		}
	json_decref(roots);
	return all;
}

static void
print_for_people(const struct detach *detach, const json_t *all)
{
	const json_t *workspaces = json_object_get(all, "workspaces");

	for (size_t i = 0; i < json_array_size(workspaces); i++) {
		const json_t *workspace = json_array_get(workspaces, i);

		print_styled(stdout, STYLE_PLAIN, "Serving %s as \"%s\".\n",
		    json_get_or_empty(workspace, "root"), json_get_or_empty(workspace, "name"));
	}
	printf(
	    "MCP is at %s/mcp. Answer approvals with `signalbox approvals`; end it all with `signalbox stop`.\n",
	    detach->client.hub_url);
}

int
detach_run(const struct invocation *invocation, const char *hub_url)
{
	struct detach detach = { .invocation = invocation, .lock = -1 };
	struct error err;

	client_open(&detach.client, invocation);
	detach.client.hub_url = hub_url;
	json_t *all = ensure_all(&detach, &err);
	int status = all != NULL ? EXIT_SUCCESS : command_fail(&err);

	if (all != NULL && invocation->json)
		print_json_line(all);
	else if (all != NULL)
		print_for_people(&detach, all);
	if (detach.lock != -1)
		close(detach.lock);
	client_close(&detach.client);
	json_decref(all);
	return status;
}
