#include "agent/agent.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/link/register.h"
#include "agent/parts.h"
#include "lib/clock.h"
#include "lib/http/server.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/os/process.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/state_dir.h"

#define DRAIN_S 3
#define DRAIN_POLL_S 0.01

char *
agent_find_root(const char *folder, struct error *err)
{
	struct stat status;
	char *root = realpath(folder, NULL);

	if (root == NULL || stat(root, &status) == -1)
		error_set(err, ERR_NOT_FOUND, "cannot serve %s: %s; name a folder that exists",
		    folder, strerror(errno));
	else if (!S_ISDIR(status.st_mode))
		error_set(
		    err, ERR_BAD_REQUEST, "cannot serve %s: it is a file; name its folder", folder);
	else if (!utf8_valid(root, strlen(root)))
		error_set(err, ERR_BAD_REQUEST, "cannot serve %s: its path is not UTF-8; rename it",
		    folder);
	else
		return root;
	free(root);
	return NULL;
}

static int
set_up_sandbox(struct agent *agent, struct error *err)
{
	const struct agent_options *options = agent->options;

	agent->sandbox =
	    sandbox_new(options->sandbox, agent->root, agent->home, options->sandbox_writable, err);
	if (agent->sandbox == NULL)
		return -1;
	sandbox_hide(agent->sandbox, options->state_dir);
	sandbox_protect(agent->sandbox, options->config_dir);
	for (const char *const *path = options->hidden_files; *path != NULL; path++)
		sandbox_hide(agent->sandbox, *path);
	for (const char *const *path = options->protected_files; *path != NULL; path++)
		sandbox_protect(agent->sandbox, *path);
	return 0;
}

static void
end_loop(struct agent *agent)
{
	event_base_loopbreak(agent->base);
}

static void
on_refused(struct agent *agent, const struct error *err)
{
	*agent->failure = *err;
	agent->failed = true;
	end_loop(agent);
}

static void
on_drain_poll(void *arg)
{
	struct agent *agent = arg;

	if ((jobs_are_changing() || !http_server_is_flushed(agent->server)) &&
	    clock_steady_s() < agent->stop_by_s)
		timer_start(agent->drain, DRAIN_POLL_S);
	else
		end_loop(agent);
}

/* The hub sends nothing more by now, and what is under way gets a moment to finish. */
static void
on_left(struct agent *agent)
{
	agent->stop_by_s = clock_steady_s() + DRAIN_S;
	on_drain_poll(agent);
}

static void
on_stop_signal(void *arg)
{
	struct agent *agent = arg;

	if (!agent->stopping)
		link_leave(agent->link, on_left);
	agent->stopping = true;
}

static int
start(struct agent *agent, struct error *err)
{
	const struct agent_options *options = agent->options;
	struct url own = { .port = http_server_listen(
			       agent->server, options->listen_host, options->port, err) };

	if (own.port == -1 || set_up_sandbox(agent, err) == -1)
		return -1;
	snprintf(own.host, sizeof(own.host), "%s", options->listen_host);
	if (options->public_url == NULL && url_is_wildcard(&own))
		return error_set(err, ERR_BAD_REQUEST,
		    "with --listen %s, also give --url, the address at which the hub reaches this agent",
		    own.host);

	char *own_url = url_origin(&own);
	agent->link = link_new(
	    agent, options->public_url != NULL ? options->public_url : own_url, on_refused);
	free(own_url);
	return parts_start(agent, err);
}

int
agent_run(const struct agent_options *options, struct error *err)
{
	struct agent agent = {
		.options = options, .failure = err, .root = agent_find_root(options->folder, err)
	};
	struct state_mark *mark =
	    agent.root != NULL ? state_mark_agent(options->state_dir, err) : NULL;

	if (mark == NULL) {
		free(agent.root);
		return -1;
	}
	agent.home = xstrdup(path_home());
	agent.base = loop_new();
	agent.http = http_client_new(agent.base);
	struct stop_signals *signals = stop_signals_new(agent.base, on_stop_signal, &agent);
	agent.server = http_server_new(agent.base, job_accept, &agent);
	agent.drain = timer_new(agent.base, on_drain_poll, &agent);

	agent.failed = start(&agent, err) == -1;
	if (!agent.failed)
		event_base_dispatch(agent.base);

	http_server_free(agent.server);
	timer_free(agent.drain);
	parts_stop(&agent);
	process_stop_all();
	link_free(agent.link);
	if (agent.sandbox != NULL)
		sandbox_free(agent.sandbox);
	http_client_free(agent.http);
	stop_signals_free(signals);
	event_base_free(agent.base);
	state_mark_free(mark);
	free(agent.home);
	free(agent.root);
	return agent.failed ? -1 : 0;
}
