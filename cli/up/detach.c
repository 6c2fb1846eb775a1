#include "cli/up/detach.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/ui/print.h"
#include "cli/up/inherit.h"
#include "cli/up/launch.h"
#include "cli/up/running.h"
#include "hub/auth/tokens.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/os/file.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define POLL_S 0.005
#define START_TIMEOUT_S 30

struct detach {
	struct client *client;
	const char *state_dir;
	int lock; /* -1 until something has to be started */
};

static int
pause_until(struct detach *detach, double deadline_s, const char *awaited, struct error *err)
{
	if (client_wait_at_most(detach->client, &detach->client->interrupted, POLL_S))
		return error_set(err, ERR_FAILED, "interrupted");
	if (clock_steady_s() < deadline_s)
		return 0;
	return error_set(err, ERR_TIMEOUT, "%s did not finish starting within %d s; see %s/logs",
	    awaited, START_TIMEOUT_S, detach->state_dir);
}

/* Of two clients that start at once, the second finds what the first has started. */
static int
take_lock(struct detach *detach, struct error *err)
{
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;
	char *state_dir = state_prepare(detach->state_dir, err);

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
describe_workspace(const json_t *workspace, json_t *pid)
{
	return json_build("{s:O?, s:O?, s:O?}", "name", json_object_get(workspace, "name"), "root",
	    json_object_get(workspace, "root"), "pid", pid);
}

/*
 * Sets `found` to what is printed of the agent of `root`, or with NULL of the hub, if it serves.
 * Returns -1 for a failure that starting it would not fix.
 */
static int
look_for(struct detach *detach, const char *root, json_t **found, struct error *err)
{
	json_t *status = client_request(detach->client, err, "GET", NULL, "/api/status"),
	       *workspace;
	struct error ignored;
	struct url url;
	int port;

	if (status == NULL)
		return root == NULL && err->code == ERR_UNREACHABLE &&
			url_parse(detach->client->hub_url, &url, &ignored) == 0 &&
			url_is_loopback(&url)
		    ? 0
		    : -1;
	if (root == NULL) {
		pid_t hub = state_hub(detach->state_dir, &port);

		*found = json_build("{s:s, s:o?, s:O}", "url", detach->client->hub_url, "pid",
		    hub != 0 ? json_integer(hub) : NULL, "status", status);
	} else if ((workspace = running_workspace_find(detach->state_dir, status, root)) != NULL) {
		*found = describe_workspace(
		    workspace, json_object_get(json_object_get(workspace, "status"), "pid"));
	}
	json_decref(status);
	return 0;
}

static int
start(const struct detach *detach, const char *root, struct daemon *daemon, struct error *err)
{
	const struct invocation *invocation = detach->client->invocation;
	struct invocation inheriting = *invocation;

	if ((inheriting.flags = inherit_flags(invocation, root, err)) == NULL)
		return -1;
	json_t *arguments = launch_server_arguments(&inheriting, detach->client->hub_url, root);
	int port = (int)json_get_integer(invocation->settings, "agent_port", 0);
	char *log = root == NULL ? xasprintf("%s/logs/hub.log", detach->state_dir)
				 : xasprintf("%s/logs/agent-%.100s-%.8s.log", detach->state_dir,
				       strrchr(root, '/') + 1, secret_digest(root).text);

	if (root != NULL && port != 0)
		json_array_append_new(arguments, json_sprintf("--port=%d", port));
	json_array_append_new(arguments, json_string("--state-dir"));
	json_array_append_new(arguments, json_text(detach->state_dir));
	int status = launch_daemon(daemon, arguments, invocation->token, log, err);

	json_decref(inheriting.flags);
	json_decref(arguments);
	free(log);
	return status;
}

/* An agent with another state folder may serve it, and then ours has been turned away. */
static json_t *
find_other_agent(struct detach *detach, const char *root)
{
	struct error ignored;
	json_t *status = client_request(detach->client, &ignored, "GET", NULL, "/api/status");
	json_t *workspace, *found = NULL;
	size_t index;

	json_array_foreach(json_object_get(status, "workspaces"), index, workspace)
		if (found == NULL && text_equal(json_get_text(workspace, "root"), root))
			found = describe_workspace(workspace, NULL);
	json_decref(status);
	return found;
}

static json_t *
await(struct detach *detach, const char *root, struct daemon *daemon, struct error *err)
{
	const char *what = root != NULL ? "the agent" : "the hub";
	double deadline_s = clock_steady_s() + START_TIMEOUT_S;
	struct error logged;
	json_t *found = NULL;

	while (found == NULL && pause_until(detach, deadline_s, what, err) == 0) {
		bool ended = launch_daemon_has_ended(daemon, &logged);

		look_for(detach, root, &found, err);
		if (ended && found == NULL) {
			error_set(err, ERR_FAILED, "%s did not start: %s", what, logged.message);
			return root != NULL && strstr(logged.message, "already served") != NULL
			    ? find_other_agent(detach, root)
			    : NULL;
		}
	}
	return found;
}

static json_t *
ensure(struct detach *detach, const char *root, struct error *err)
{
	json_t *found = NULL;
	struct daemon daemon = { 0 };

	if (look_for(detach, root, &found, err) == -1)
		return NULL;
	/* The port may be a tunnel's, which could not come back while a hub held it. */
	if (found == NULL && root == NULL &&
	    tokens_is_foreign(detach->state_dir, detach->client->invocation->token)) {
		error_set(err, ERR_UNREACHABLE,
		    "no hub is at %s, and one started here would not know the token; open the tunnel to its hub, or give no token",
		    detach->client->hub_url);
		return NULL;
	}
	if (found == NULL && detach->lock == -1)
		return take_lock(detach, err) == 0 ? ensure(detach, root, err) : NULL;
	if (found == NULL && start(detach, root, &daemon, err) == 0) {
		found = await(detach, root, &daemon, err);
		launch_daemon_release(&daemon);
	}
	if (found != NULL)
		json_object_set_new(found, "started",
		    json_boolean(json_get_integer(found, "pid", -1) == daemon.pid));
	return found;
}

static json_t *
ensure_hub(struct detach *detach, struct error *err)
{
	json_t *hub = ensure(detach, NULL, err);

	if (hub != NULL && !json_get_bool(hub, "started", false) &&
	    running_hub_check(detach->client, json_object_get(hub, "status"), err) == -1) {
		json_decref(hub);
		return NULL;
	}
	json_object_del(hub, "status");

	/* Told only if it is this hub's, so that no client sends the token there to another. */
	char *token = state_operator_token(detach->state_dir, detach->client->hub_url);
	if (hub != NULL && token != NULL)
		json_object_set_new(hub, "state_dir", json_text(detach->state_dir));
	free(token);
	return hub;
}

static void
print_for_people(const char *hub_url, const json_t *workspaces)
{
	json_t *workspace;
	size_t index;

	json_array_foreach(workspaces, index, workspace)
		print_styled(stdout, STYLE_PLAIN, "Serving %s as \"%s\".\n",
		    json_get_or_empty(workspace, "root"), json_get_or_empty(workspace, "name"));
	printf(
	    "MCP is at %s/mcp. Answer approvals with `signalbox approvals`; end it all with `signalbox stop`.\n",
	    hub_url);
}

int
detach_run(struct client *client, const json_t *roots)
{
	struct detach detach = { client, client->invocation->state_dir, .lock = -1 };
	struct error err;
	json_t *hub = ensure_hub(&detach, &err), *workspaces = json_array();
	json_t *all = json_build("{s:o?, s:o}", "hub", hub, "workspaces", workspaces);
	bool serving = hub != NULL;

	for (size_t i = 0; serving && i < json_array_size(roots); i++) {
		json_t *workspace =
		    ensure(&detach, json_string_value(json_array_get(roots, i)), &err);

		serving = json_array_append_new(workspaces, workspace) == 0 &&
		    (json_get_bool(workspace, "started", false) ||
			running_agent_check(client->invocation, workspace, &err) == 0);
	}
	if (serving && client->invocation->json)
		print_json_line(all);
	else if (serving)
		print_for_people(client->hub_url, workspaces);
	if (detach.lock != -1)
		close(detach.lock);
	json_decref(all);
	return serving ? EXIT_SUCCESS : command_fail(&err);
}
