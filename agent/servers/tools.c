#include "agent/servers/tools.h"

#include <math.h>

#include "agent/link/link.h"
#include "agent/servers/definition.h"
#include "agent/servers/table.h"
#include "agent/spawn/call_environment.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"

#define DEFAULT_TIMEOUT_S 30
/* A mere listing does not try a server that would not start again before this. */
#define RETRY_AFTER_S 30
/* Not every server says when its tools change. */
#define LIST_FRESH_S 60
/* A heartbeat has a limit, and no file may keep the agent from registering. */
#define STATUS_DETAIL_BYTES KIB(32)

/* A job that waits: a listing, or a call. */
struct pending {
	LIST_ENTRY(pending) link;
	struct servers *servers;
	struct job *job;
	const json_t *arguments;
	double started_s;
	struct timer *timer;
	struct server *server; /* NULL in a listing */
	const char *tool;
	bool refreshed;
	struct mcp_request *request;
	double sent_s;
};

static double
pending_setting(const struct pending *pending, const char *key)
{
	return json_get_number(job_message(pending->job), key, DEFAULT_TIMEOUT_S);
}

static void
pending_free(void *arg)
{
	struct pending *pending = arg;

	/* A caller that gives up early must not keep a hang from being noticed. */
	if (mcp_request_cancel(pending->request))
		watchdog_check(pending->server->watchdog, pending_setting(pending, "timeout_s"));
	timer_free(pending->timer);
	LIST_REMOVE(pending, link);
	free(pending);
}

static void
pending_succeed(struct pending *pending, json_t *result_take)
{
	struct job *job = pending->job;

	pending_free(pending);
	job_succeed(job, result_take);
}

static void
pending_fail(struct pending *pending, const struct error *err)
{
	struct job *job = pending->job;

	pending_free(pending);
	job_fail(job, err);
}

static json_t *
wanted_starts(const struct servers *servers)
{
	json_t *starts = json_array();
	struct server *server;

	TAILQ_FOREACH(server, &servers->all, link)
		if (server_can_start(server) &&
		    (server->state == SERVER_IDLE || server->was_connected ||
			clock_steady_s() - server->failed_s > RETRY_AFTER_S))
			json_array_append_new(starts, server_start_arguments(server));
	return starts;
}

/* When the listing stops waiting, as things stand. */
static double
listing_deadline_s(const struct pending *pending)
{
	double latest_s = pending->started_s + pending_setting(pending, "timeout_s"),
	       deadline_s = 0;
	bool any_ready = false;
	struct server *server;

	TAILQ_FOREACH(server, &pending->servers->all, link) {
		any_ready |= server->state == SERVER_CONNECTED;
		if (server_is_busy(server))
			deadline_s = fmax(
			    deadline_s, server->busy_since_s + pending_setting(pending, "grace_s"));
	}
	return any_ready || deadline_s == 0 ? fmin(deadline_s, latest_s) : latest_s;
}

static void
advance_listing(void *arg)
{
	struct pending *pending = arg;
	json_t *starts = wanted_starts(pending->servers);
	double left_s = listing_deadline_s(pending) - clock_steady_s();

	if (!json_get_bool(job_message(pending->job), "will_start", false))
		json_array_clear(starts);
	if (json_array_size(starts) > 0 || left_s <= 0) {
		pending_succeed(pending,
		    json_build("{s:o, s:o, s:o}", "tools", servers_tools(pending->servers),
			"servers", servers_describe(pending->servers), "starts", starts));
		return;
	}
	json_decref(starts);
	timer_start(pending->timer, left_s);
}

static void
fail_call(struct pending *pending, enum error_code code, const char *cause)
{
	struct error err;

	error_set(&err, code, "%s%s", cause,
	    code == ERR_OUTCOME_UNKNOWN || code == ERR_TIMEOUT || code == ERR_TOO_LARGE
		? "; the call may have run"
		: "");
	server_wrap_error(pending->server, &err);
	pending_fail(pending, &err);
}

static void
on_called(json_t *response, const struct error *failure, void *arg)
{
	struct pending *pending = arg;
	struct error err;
	json_t *result = response != NULL ? mcp_response_result(response, &err) : NULL;

	pending->request = NULL;
	if (response != NULL)
		server_note_answer(pending->server);
	else if (failure->code == ERR_TIMEOUT)
		watchdog_note_timeout(pending->server->watchdog, pending->sent_s);
	if (failure != NULL)
		fail_call(pending, failure->code, failure->message);
	else if (result == NULL)
		fail_call(pending, ERR_FAILED, err.message);
	else if (text_equal(json_get_text(result, "resultType"), "input_required"))
		fail_call(pending, ERR_FAILED,
		    "it wants to ask the user, which signalbox does not relay");
	else
		pending_succeed(pending, json_build("{s:O}", "answer", result));
}

static void
on_progress(json_t *params, void *arg)
{
	struct pending *pending = arg;

	job_progress(pending->job, params);
}

static void
send_call(struct pending *pending, const json_t *tool)
{
	if (!job_may_act(pending->job)) {
		pending_free(pending);
		return;
	}
	json_t *params = json_build("{s:s, s:O*}", "name", pending->tool, "arguments",
	    json_object_get(pending->arguments, "arguments"));

	timer_stop(pending->timer);
	/* The wait for the server was not the tool's time. */
	if (clock_steady_s() - pending->started_s > 0.1)
		job_progress(pending->job, NULL);
	pending->sent_s = clock_steady_s();
	pending->request = mcp_request_start(pending->server->client,
	    &(struct mcp_request_options){
		.method = "tools/call",
		.params = params,
		.input_schema = json_object_get(tool, "inputSchema"),
		.timeout_s = pending_setting(pending, "timeout_s"),
		.progress = on_progress,
		.done = on_called,
		.arg = pending,
	    });
	json_decref(params);
}

static void
refuse_tool(struct pending *pending)
{
	const char *fault = json_get_text(pending->server->left_out, pending->tool);
	struct error err;

	if (fault != NULL)
		error_set(&err, ERR_FAILED,
		    "the tool \"%s\" of the MCP server \"%s\" is left out: %s", pending->tool,
		    pending->server->name, fault);
	else
		error_set(&err, ERR_UNKNOWN_TOOL,
		    "the MCP server \"%s\" has no tool \"%s\"; workspace_tools lists those it has",
		    pending->server->name, pending->tool);
	pending_fail(pending, &err);
}

/* Rules know an argument by its exact name, but the server may read another spelling as that. */
static bool
refuse_misspelt(struct pending *pending, const json_t *tool)
{
	const char *key = mcp_find_misspelt(json_object_get(pending->arguments, "arguments"),
	    json_object_get(json_object_get(tool, "inputSchema"), "properties"));
	struct error err;

	if (key == NULL)
		return false;
	error_set(&err, ERR_BAD_REQUEST,
	    "the argument \"%.100s\" differs from another only in letter case; the call did not run, so spell it as the schema does",
	    key);
	pending_fail(pending, &err);
	return true;
}

static void
advance_call(struct pending *pending)
{
	struct server *server = pending->server;
	const json_t *tool = json_object_get(server->tools, pending->tool);

	if (server->client == NULL) {
		pending->request = NULL; /* it went with the client */
		fail_call(pending, ERR_FAILED, server->reason);
	} else if (pending->request != NULL || (tool == NULL && server_is_busy(server)) ||
	    refuse_misspelt(pending, tool)) {
		return;
	} else if (tool != NULL && json_get_bool(job_message(pending->job), "prepare", false)) {
		pending_succeed(pending, json_build("{s:{}}", "answer"));
	} else if (tool != NULL) {
		send_call(pending, tool);
	} else if (!pending->refreshed) {
		pending->refreshed = true;
		server_refresh(server);
	} else {
		refuse_tool(pending);
	}
}

static void
on_not_ready(void *arg)
{
	struct pending *pending = arg;
	struct error err;

	error_set(&err, ERR_UNREACHABLE, "it did not answer within %g s, so the call was not sent",
	    pending_setting(pending, "timeout_s"));
	mcp_client_explain(pending->server->client, &err);
	fail_call(pending, err.code, err.message);
}

static void
on_changed(struct servers *servers)
{
	for (struct pending *pending = LIST_FIRST(&servers->pending), *next; pending != NULL;
	     pending = next) {
		next = LIST_NEXT(pending, link);
		if (pending->server != NULL)
			advance_call(pending);
		else
			advance_listing(pending);
	}
	link_report(servers->agent->link);
}

static void
on_removing(struct servers *servers, const struct server *server)
{
	for (struct pending *pending = LIST_FIRST(&servers->pending), *next; pending != NULL;
	     pending = next) {
		next = LIST_NEXT(pending, link);
		if (pending->server == server)
			fail_call(pending,
			    pending->request != NULL ? ERR_OUTCOME_UNKNOWN : ERR_UNREACHABLE,
			    "it was stopped because its definition changed");
	}
}

static struct pending *
pending_new(
    struct agent *agent, struct job *job, const json_t *arguments, void (*timed_out)(void *))
{
	struct pending *pending = xmalloc(sizeof(*pending));

	*pending = (struct pending){
		.servers = agent->servers,
		.job = job,
		.arguments = arguments,
		.started_s = clock_steady_s(),
		.timer = timer_new(agent->base, timed_out, pending),
	};
	LIST_INSERT_HEAD(&agent->servers->pending, pending, link);
	job_on_abandoned(job, pending_free, pending);
	return pending;
}

/* What a local server would run depends on the PATH of the person's shell. */
static bool
path_is_known(struct agent *agent, struct job *job, const json_t *arguments,
    void (*again)(struct agent *agent, struct job *job, const json_t *arguments))
{
	struct server *server;

	TAILQ_FOREACH(server, &agent->servers->all, link)
		if (server_can_start(server) && definition_is_local(server->definition))
			return call_environment_is_ready(agent, job, agent->root, arguments, again);
	return true;
}

static void
list_tools(struct agent *agent, struct job *job, const json_t *arguments)
{
	const json_t *refusals = json_object_get(job_message(job), "refusals");
	struct server *server;

	servers_reload(agent->servers);
	if (!path_is_known(agent, job, arguments, list_tools))
		return;
	TAILQ_FOREACH(server, &agent->servers->all, link) {
		if (json_get_text(refusals, server->name) != NULL) {
			server_note_refusal(server, json_get_text(refusals, server->name));
			link_report(agent->link);
		}
		if (server->state == SERVER_CONNECTED && !server_is_busy(server) &&
		    clock_steady_s() - server->listed_s > LIST_FRESH_S)
			server_refresh(server);
	}
	advance_listing(pending_new(agent, job, arguments, advance_listing));
}

/* A broken file is the likely reason for a name that is not known. */
static void
refuse_server(struct agent *agent, struct job *job, const char *name)
{
	json_t *described = servers_describe(agent->servers), *item;
	struct buf problems = { 0 };
	size_t index;

	json_array_foreach(described, index, item)
		if (json_object_get(item, "origin") == NULL)
			buf_printf(&problems, "; %s", json_get_text(item, "reason"));
	job_failf(job, ERR_UNKNOWN_TOOL,
	    "no MCP server of this workspace has the tool \"%s\" (workspace_tools lists them)%s",
	    name, buf_text(&problems));
	buf_free(&problems);
	json_decref(described);
}

static void
call_tool(struct agent *agent, struct job *job, const json_t *arguments)
{
	const char *name = json_get_text(arguments, "tool"), *own_name = NULL;

	servers_reload(agent->servers);
	if (!path_is_known(agent, job, arguments, call_tool))
		return;
	struct server *server = servers_route(agent->servers, name, &own_name);

	if (server == NULL) {
		refuse_server(agent, job, name);
	} else if (server->state == SERVER_DISABLED) {
		job_failf(job, ERR_UNKNOWN_TOOL, "the MCP server \"%s\" is disabled in %s",
		    server->name, json_get_text(server->config, "source"));
	} else if (server_start_delay_s(server) > 0 &&
	    json_get_bool(job_message(job), "will_start", false)) {
		job_failf(job, ERR_UNREACHABLE,
		    "the MCP server \"%s\" failed: %s; it keeps failing, so the call was not sent: try again in %.0f s",
		    server->name, server->reason, ceil(server_start_delay_s(server)));
	} else if (server_can_start(server) &&
	    (server->state == SERVER_IDLE ||
		json_get_bool(job_message(job), "will_start", false))) {
		job_succeed(job, json_build("{s:[o]}", "starts", server_start_arguments(server)));
	} else {
		struct pending *pending = pending_new(agent, job, arguments, on_not_ready);

		pending->server = server;
		pending->tool = own_name;
		pending->refreshed = server_is_busy(server);
		timer_start(pending->timer, pending_setting(pending, "timeout_s"));
		advance_call(pending);
	}
}

/* The server, if its definition is still exactly the one that was judged. */
static struct server *
find_judged(struct agent *agent, const json_t *arguments, struct error *err)
{
	const char *name = json_get_text(arguments, "name");

	servers_reload(agent->servers);
	struct server *server = servers_find(agent->servers, name);
	bool usable =
	    server != NULL && server->state != SERVER_DISABLED && server->state != SERVER_INVALID;
	json_t *present = usable ? server_start_arguments(server) : NULL;
	bool same = json_equal(present, arguments);

	json_decref(present);
	if (same)
		return server;
	error_set(err, ERR_CONFLICT,
	    "the definition of \"%s\", or a file that it runs, has changed meanwhile; try again",
	    name);
	return NULL;
}

static void
start_server(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	struct server *server = find_judged(agent, arguments, &err);

	if (server == NULL) {
		job_fail(job, &err);
		return;
	}
	server_start(server, call_is_unasked(job_message(job)));
	job_succeed(job, json_string("Started"));
	on_changed(agent->servers);
}

static char *
preview_start(struct agent *agent, const json_t *arguments, struct error *err)
{
	const struct server *server = find_judged(agent, arguments, err);

	return server != NULL ? server_preview(server, json_object_get(arguments, "files")) : NULL;
}

static void
configure(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;

	if (servers_configure(agent->servers, json_object_get(arguments, "servers"), &err) == -1)
		job_fail(job, &err);
	else
		job_succeed(job, servers_describe(agent->servers));
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	agent->servers = servers_new(agent, on_changed, on_removing);
	servers_reload(agent->servers);
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->servers != NULL)
		servers_free(agent->servers);
	agent->servers = NULL;
}

static void
describe(struct agent *agent, json_t *status)
{
	json_t *list = servers_describe(agent->servers), *item;
	size_t index, bytes = 0;

	json_array_foreach(list, index, item) {
		bytes += json_format_length(item);
		if (bytes > STATUS_DETAIL_BYTES) {
			json_object_del(item, "reason");
			json_object_del(item, "target");
		}
	}
	json_object_set_new(status, "servers", list);
	json_object_set_new(status, "tools_version", json_integer(agent->servers->tools_version));
}

const struct agent_part servers_part = {
	.tools =
	    (const struct handler[]){
		{ "workspace_tools", list_tools },
		{ "workspace_call", call_tool },
		{ "server_start", start_server, .preview = preview_start },
		{ 0 },
	    },
	.operator_actions = (const struct handler[]){ { "servers_configure", configure }, { 0 } },
	.start = start,
	.stop = stop,
	.describe = describe,
};
