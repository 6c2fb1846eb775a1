#include "agent/main/main.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/chat/actions.h"
#include "agent/editor/editor.h"
#include "agent/exec/exec.h"
#include "agent/link/connection.h"
#include "agent/link/http.h"
#include "agent/link/link.h"
#include "agent/mask/masks.h"
#include "agent/models/actions.h"
#include "agent/root.h"
#include "agent/servers/tools.h"
#include "agent/spawn/login_shell.h"
#include "agent/spawn/spawn.h"
#include "agent/terminal/tools.h"
#include "agent/tools/common.h"
#include "agent/undo/undo.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/os/process.h"
#include "lib/text.h"
#include "protocol/retention.h"
#include "protocol/state_dir.h"

#define DESCRIPTORS_WANTED 65536 /* four for each command that left something running */
#define DRAIN_S 3
#define DRAIN_POLL_S 0.01

static void
on_root_changed(struct agent *agent)
{
	link_report(agent->link);
}

static int
start_root(struct agent *agent, struct error *err)
{
	return root_watch_start(agent, on_root_changed, err);
}

static void
describe_root(struct agent *agent, json_t *status)
{
	struct error err;

	if (root_check(agent, &err) == -1)
		json_object_set_new(status, "problem", json_text(err.message));
}

static const struct agent_part root_part = {
	.start = start_root, .stop = root_watch_stop, .describe = describe_root
};

static int
start_containment(struct agent *agent, struct error *err UNUSED)
{
	const struct agent_options *options = agent->options;

	agent->containment = containment_new(agent->base,
	    &(struct containment_options){ .sandbox = agent->sandbox,
		.reach = { .readable = options->sandbox_readable,
		    .writable = options->sandbox_writable,
		    .skills_dir = json_get_text(options->settings, "skills_dir"),
		    .state_dir = options->state_dir },
		.network = { .hub_url = options->hub_url,
		    .public_ports = json_get_bool(options->settings, "sandbox_public_ports", false),
		    .gate = &link_connection_gate,
		    .gate_arg = agent } });
	return 0;
}

static void
describe_containment(struct agent *agent, json_t *status)
{
	const char *problem = containment_problem(agent->containment);

	json_object_set_new(status, "containment",
	    json_build("{s:b, s:s*}", "available", problem == NULL, "reason", problem));
}

/* It outlives the other parts' programs, so agent_run() frees it. */
static const struct agent_part containment_part = { .start = start_containment,
	.describe = describe_containment };

/* Started in this order, and stopped in reverse. */
static const struct agent_part *const parts[] = {
	&root_part,
	&containment_part,
	&login_shell_part,
	&masks_part,
	&terminal_part,
	&editor_part,
	&files_part,
	&search_part,
	&command_part,
	&exec_part,
	&skills_part,
	&web_search_part,
	&memory_part,
	&servers_part,
	&models_part,
	&undo_part,
	&chat_part,
	NULL,
};

/* What only starting and stopping need. */
struct run {
	struct agent agent;
	struct http_server *server;
	char *url;
	struct error *failure;
	bool failed, stopping;
	struct timer *drain;
	double stop_by_s;
};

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

	agent->sandbox = sandbox_new(agent->base, options->sandbox, agent->root, agent->home,
	    options->sandbox_writable, err);
	if (agent->sandbox == NULL)
		return -1;
	sandbox_hide(agent->sandbox, options->state_dir);
	sandbox_protect(agent->sandbox, options->config_dir);
	for (const char *const *path = options->hidden_files; *path != NULL; path++)
		sandbox_hide(agent->sandbox, *path);
	for (const char *const *path = options->protected_files; *path != NULL; path++)
		sandbox_protect(agent->sandbox, *path);
	const struct helper_search search = spawn_helper_search(agent);
	return helper_record_writable(&search, err);
}

static void
on_refused(void *arg, const struct error *err)
{
	struct run *run = arg;

	*run->failure = *err;
	run->failed = true;
	event_base_loopbreak(run->agent.base);
}

static void
on_drain_poll(void *arg)
{
	struct run *run = arg;

	if ((jobs_are_changing(&run->agent) || !http_server_is_flushed(run->server)) &&
	    clock_steady_s() < run->stop_by_s)
		timer_start(run->drain, DRAIN_POLL_S);
	else
		event_base_loopbreak(run->agent.base);
}

/* The hub sends nothing more by now, and what is under way gets a moment to finish. */
static void
on_left(void *arg)
{
	struct run *run = arg;

	run->stop_by_s = clock_steady_s() + DRAIN_S;
	on_drain_poll(run);
}

static void
on_stop_signal(void *arg)
{
	struct run *run = arg;

	if (!run->stopping)
		link_leave(run->agent.link, on_left);
	run->stopping = true;
}

static int
start(struct run *run, struct error *err)
{
	struct agent *agent = &run->agent;

	run->url = link_http_listen(run->server, agent->options, err);
	if (run->url == NULL || set_up_sandbox(agent, err) == -1)
		return -1;
	agent->link = link_new(agent, run->url, on_refused, run);
	for (size_t i = 0; parts[i] != NULL; i++)
		if (parts[i]->start != NULL && parts[i]->start(agent, err) == -1)
			return -1;
	return 0;
}

int
agent_run(const struct agent_options *options, struct error *err)
{
	struct run run = { .agent = { .options = options, .parts = parts }, .failure = err };
	struct agent *agent = &run.agent;

	agent->root = agent_find_root(options->folder, err);
	struct state_lock *lock =
	    agent->root != NULL ? state_lock_agent(options->state_dir, err) : NULL;
	if (lock == NULL) {
		free(agent->root);
		return -1;
	}
	agent->home = xstrdup(path_home());
	agent->base = loop_new();
	loop_allow_descriptors(DESCRIPTORS_WANTED);
	agent->http = http_client_new(agent->base);
	struct stop_signals *signals = stop_signals_new(agent->base, on_stop_signal, &run);
	struct retention *retention = retention_new(agent->base, options->state_dir, 0);
	run.server = link_http_new(agent);
	run.drain = timer_new(agent->base, on_drain_poll, &run);

	run.failed = start(&run, err) == -1;
	if (!run.failed)
		event_base_dispatch(agent->base);

	link_http_free(run.server);
	timer_free(run.drain);
	for (size_t i = COUNT_OF(parts) - 1; i-- > 0;)
		if (parts[i]->stop != NULL)
			parts[i]->stop(agent);
	process_stop_all();
	containment_free(agent->containment);
	link_free(agent->link);
	sandbox_free(agent->sandbox);
	http_client_free(agent->http);
	retention_free(retention);
	stop_signals_free(signals);
	event_base_free(agent->base);
	state_lock_free(lock);
	free(run.url);
	free(agent->home);
	free(agent->root);
	return run.failed ? -1 : 0;
}
