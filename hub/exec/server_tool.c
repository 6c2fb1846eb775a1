#include "hub/exec/server_tool.h"

#include <math.h>
#include <string.h>

#include "hub/api/agent_action.h"
#include "hub/exec/server_start.h"
#include "hub/gate/policy_set.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "policy/judge.h"
#include "protocol/link.h"
#include "protocol/tools/servers.h"

/* How long a listing waits for the rest once a server is ready: for approvals, then for starts. */
#define APPROVAL_GRACE_S 2
#define START_GRACE_S 5
#define LIST_PATIENCE_S 20
#define QUICK_LIST_S 4
/* The agent's own timeout comes first, because only it can say what the server printed. */
#define AGENT_MARGIN_S 1

struct server_run {
	struct hub *hub;
	enum server_task task;
	struct identity who;
	char *workspace, *secret;
	json_t *arguments; /* of the agent's tool */
	double started_s;
	bool has_asked_gate;
	bool verdict_is_stale; /* a start may take minutes, in which the policy may be reloaded */
	struct forward *forward;
	struct timer *timer;
	struct {
		json_t *name;
		struct start_wait *wait; /* NULL once it has ended */
	} * starts;
	size_t start_count;
	json_t *refusals; /* by a server's name, why it was not started */
	const struct server_listener *listener;
	void *arg;
};

static void ask_agent(void *arg);

bool
is_server_tool(const char *name)
{
	return name != NULL && strstr(name, SERVER_TOOL_SEPARATOR) != NULL;
}

static bool
is_listing(const struct server_run *run)
{
	return run->task == SERVERS_LIST || run->task == SERVERS_LIST_QUICKLY;
}

static void
stop_waiting(struct server_run *run, bool keep_asking)
{
	for (size_t i = 0; i < run->start_count; i++) {
		if (run->starts[i].wait != NULL)
			start_wait_end(run->starts[i].wait, keep_asking);
		json_decref(run->starts[i].name);
	}
	run->start_count = 0;
}

bool
server_run_cancel(struct server_run *run, bool keep_asking)
{
	if (run == NULL)
		return false;
	bool sent = forward_cancel(run->forward) && run->task == SERVERS_CALL;

	stop_waiting(run, keep_asking);
	timer_free(run->timer);
	json_decref(run->arguments);
	json_decref(run->refusals);
	free(run->starts);
	free(run->workspace);
	free(run->secret);
	free(run);
	return sent;
}

const json_t *
server_run_approval(const struct server_run *run)
{
	const json_t *approval = NULL;

	for (size_t i = 0; run != NULL && i < run->start_count && approval == NULL; i++)
		if (run->starts[i].wait != NULL)
			approval = start_wait_approval(run->starts[i].wait);
	return approval;
}

static void
finish(struct server_run *run, const struct forward_reply *reply)
{
	void (*done)(const struct forward_reply *, void *) = run->listener->done;
	void *arg = run->arg;

	server_run_cancel(run, false);
	done(reply, arg);
}

static void
succeed(struct server_run *run, json_t *result_take)
{
	struct forward_reply reply = { FORWARD_ANSWERED,
		json_build("{s:o?}", "result", result_take) };

	finish(run, &reply);
	json_decref(reply.body);
}

static void
fail_unsent(struct server_run *run, const struct error *err)
{
	finish(run, &(struct forward_reply){ .ending = FORWARD_NOT_SENT, .error = *err });
}

static void
on_start_held(const json_t *approval, void *arg)
{
	const struct server_run *run = arg;

	if (run->listener->held != NULL)
		run->listener->held(approval, run->arg);
}

static void
on_start_done(const char *name, const struct error *refusal, void *arg)
{
	struct server_run *run = arg;
	bool waits = false;
	struct error err;

	for (size_t i = 0; i < run->start_count; i++) {
		if (text_equal(json_string_value(run->starts[i].name), name))
			run->starts[i].wait = NULL;
		waits |= run->starts[i].wait != NULL;
	}
	if (refusal != NULL && !is_listing(run)) {
		error_set(&err, refusal->code == ERR_DENIED ? ERR_DENIED : ERR_UNREACHABLE,
		    "the MCP server \"%s\" was not started: %s", name, refusal->message);
		fail_unsent(run, &err);
		return;
	}
	if (refusal != NULL)
		json_object_set_new(run->refusals, name, json_text(refusal->message));
	if (!waits)
		timer_start(run->timer, 0);
	else if (refusal == NULL && run->task == SERVERS_LIST)
		timer_start(run->timer, APPROVAL_GRACE_S);
}

static void
ask_gate(struct server_run *run, const json_t *starts, bool any_ready)
{
	static const struct start_listener listener = { on_start_held, on_start_done };
	struct error err;

	run->has_asked_gate = true;
	if (run->task == SERVERS_CALL) {
		run->task = SERVERS_PREPARE;
		run->verdict_is_stale = true;
	}
	run->starts = xcalloc(json_array_size(starts), sizeof(*run->starts));
	for (size_t i = 0; i < json_array_size(starts); i++) {
		json_t *arguments = json_array_get(starts, i);
		struct start_wait *wait = start_wait_new(
		    run->hub, &run->who, run->workspace, arguments, &listener, run, &err);

		if (wait == NULL) {
			fail_unsent(run, &err);
			return;
		}
		run->starts[run->start_count].name =
		    json_incref(json_object_get(arguments, "name"));
		run->starts[run->start_count++].wait = wait;
	}
	if (any_ready || run->task == SERVERS_LIST_QUICKLY)
		timer_start(run->timer, APPROVAL_GRACE_S);
}

/* What a model needs: the tools that it may call, and why any others are missing. */
static json_t *
listing_for_caller(const struct server_run *run, const json_t *listing)
{
	json_t *tools = json_array(), *servers = json_array(), *item;
	size_t index;

	json_array_foreach(json_object_get(listing, "tools"), index, item) {
		const char *name = json_get_text(item, "name");

		if (is_server_tool(name) && policies_may_admit(run->hub, &run->who, false, name))
			json_array_append(tools, item);
	}
	json_array_foreach(json_object_get(listing, "servers"), index, item)
		json_array_append_new(servers,
		    json_build("{s:O*, s:O*, s:O*}", "name", json_object_get(item, "name"), "state",
			json_object_get(item, "state"), "reason", json_object_get(item, "reason")));
	return json_build("{s:o, s:o}", "tools", tools, "servers", servers);
}

static bool
has_live_server(const json_t *listing)
{
	const json_t *servers = json_object_get(listing, "servers");

	for (size_t i = 0; i < json_array_size(servers); i++) {
		const char *state = json_get_text(json_array_get(servers, i), "state");

		if (text_equal(state, "connected") || text_equal(state, "starting"))
			return true;
	}
	return false;
}

/* The agent knows whether its server got the call, and the audit log should say the same. */
static void
pass_on_failure(struct server_run *run, const struct forward_reply *failure)
{
	struct forward_reply reply = *failure;
	enum error_code code = reply.error.code;

	if (reply.ending == FORWARD_WRONG_FACTS)
		error_set(
		    &reply.error, ERR_UNREACHABLE, "the agent did not understand the request");
	if (reply.ending == FORWARD_WRONG_FACTS || code == ERR_UNREACHABLE ||
	    code == ERR_UNKNOWN_TOOL || code == ERR_BAD_REQUEST)
		reply.ending = FORWARD_NOT_SENT;
	else if (code == ERR_OUTCOME_UNKNOWN || code == ERR_TIMEOUT)
		reply.ending = FORWARD_UNKNOWN;
	finish(run, &reply);
}

static void
on_agent_answered(const struct forward_reply *reply, void *arg)
{
	struct server_run *run = arg;
	const json_t *result = json_object_get(reply->body, "result");
	const json_t *starts = json_object_get(result, "starts");
	struct error err;

	run->forward = NULL;
	if (reply->ending != FORWARD_ANSWERED) {
		pass_on_failure(run, reply);
	} else if (json_array_size(starts) > 0 && !run->has_asked_gate) {
		ask_gate(run, starts, has_live_server(result));
	} else if (is_listing(run)) {
		succeed(run, listing_for_caller(run, result));
	} else if (!json_is_object(json_object_get(result, "answer"))) {
		error_set(&err, ERR_CONFLICT,
		    "the MCP server's definition changed while it started; the call did not run, so try again");
		fail_unsent(run, &err);
	} else if (run->verdict_is_stale) {
		finish(run, &(struct forward_reply){ .ending = FORWARD_WRONG_FACTS });
	} else {
		succeed(run, json_incref(json_object_get(result, "answer")));
	}
}

static void
on_agent_progress(json_t *report, void *arg)
{
	const struct server_run *run = arg;

	if (run->listener->progress != NULL)
		run->listener->progress(report, run->arg);
}

static void
note_pending_approvals(struct server_run *run)
{
	for (size_t i = 0; i < run->start_count; i++) {
		const json_t *approval =
		    run->starts[i].wait != NULL ? start_wait_approval(run->starts[i].wait) : NULL;

		if (approval != NULL)
			json_object_set_new(run->refusals, json_string_value(run->starts[i].name),
			    json_sprintf(
				"its start needs approval: after `signalbox approve %s`, list the tools again",
				json_get_text(approval, "id")));
	}
}

static double
patience_s(const struct server_run *run)
{
	if (run->task == SERVERS_LIST_QUICKLY)
		return fmax(run->started_s + QUICK_LIST_S - clock_steady_s(), 0);
	return run->task == SERVERS_LIST ? LIST_PATIENCE_S : run->hub->options->call_timeout_s;
}

static void
ask_agent(void *arg)
{
	struct server_run *run = arg;
	const struct workspace *workspace = registry_find(run->hub->registry, run->workspace);
	struct error err;

	note_pending_approvals(run);
	stop_waiting(run, true);
	if (workspace == NULL || !workspace->checks_facts ||
	    !(workspace->secret == run->secret || text_equal(workspace->secret, run->secret))) {
		error_set(&err, ERR_UNREACHABLE,
		    "the workspace \"%s\" was closed; the call was not sent", run->workspace);
		fail_unsent(run, &err);
		return;
	}
	json_t *message = forward_message(workspace, run->who.name,
	    is_listing(run) ? "workspace_tools" : "workspace_call", run->arguments, NULL);

	json_object_update_new(message,
	    json_build("{s:b, s:b, s:f, s:i, s:O}", "will_start", !run->has_asked_gate, "prepare",
		run->task == SERVERS_PREPARE, "timeout_s", patience_s(run), "grace_s",
		START_GRACE_S, "refusals", run->refusals));
	run->forward = forward_start_reporting(run->hub, workspace, message,
	    patience_s(run) + AGENT_MARGIN_S, on_agent_progress, on_agent_answered, run);
}

struct server_run *
server_run_start(struct hub *hub, const struct server_request *request,
    const struct server_listener *listener, void *arg)
{
	struct server_run *run = xmalloc(sizeof(*run));

	*run = (struct server_run){
		.hub = hub,
		.task = request->task,
		.who = *request->who,
		.workspace = xstrdup(request->workspace->name),
		.secret = xstrdup_or_null(request->workspace->secret),
		.started_s = clock_steady_s(),
		.timer = timer_new(hub->base, ask_agent, run),
		.refusals = json_object(),
		.listener = listener,
		.arg = arg,
	};
	run->arguments = is_listing(run)
	    ? json_object()
	    : json_build(
		  "{s:o, s:O}", "tool", json_text(request->tool), "arguments", request->arguments);
	timer_start(run->timer, 0);
	return run;
}

static void
configure_servers(const struct exchange *exchange)
{
	relay_action(exchange, "servers_configure", json_incref(exchange->body), 0);
}

const struct route server_routes[] = {
	{ "POST", "/api/workspaces/{name}/servers", ROLE_OPERATOR, MIB(1), configure_servers,
	    "Replace the MCP servers that an editor's settings define." },
	{ 0 },
};
