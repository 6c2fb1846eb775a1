#include "hub/exec/server_tool.h"

#include <math.h>

#include "hub/exec/agent.h"
#include "hub/exec/executors.h"
#include "hub/exec/session.h"
#include "hub/exec/shared_call.h"
#include "hub/workspace/agent_request.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/tools/servers.h"

/* How long a listing waits for the rest once a server is ready: for approvals, then for starts. */
#define APPROVAL_GRACE_S 2
#define START_GRACE_S 5
#define LIST_TIMEOUT_S 20
#define QUICK_LIST_S 4
/* The agent's own timeout comes first, because only it can say what the server printed. */
#define AGENT_MARGIN_S 1

enum server_task {
	SERVERS_LIST,         /* waits for the operator only while no server is ready */
	SERVERS_LIST_QUICKLY, /* ends within a few seconds, with what is ready by then */
	SERVERS_PREPARE,      /* does all that a call needs but the call itself */
	SERVERS_CALL,
};

struct server_run {
	struct hub *hub;
	enum server_task task;
	struct caller who;
	char *workspace, *secret;
	json_t *arguments; /* of the agent's tool */
	json_t *facts;     /* what the verdict rests on, or NULL */
	double started_s;
	bool has_asked_gate, mask;
	bool verdict_is_stale; /* a start may take minutes, in which the policy may be reloaded */
	struct agent_request *request;
	struct timer *timer;
	struct {
		json_t *name;
		struct shared_wait *wait; /* NULL once it has ended */
	} * starts;
	size_t start_count;
	json_t *refusals; /* by a server's name, why it was not started */
	const struct call_listener *listener;
	void *arg;
};

static void ask_agent(void *arg);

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
			shared_wait_end(run->starts[i].wait, keep_asking);
		json_decref(run->starts[i].name);
	}
	run->start_count = 0;
}

bool
server_run_cancel(void *state, bool keep_asking)
{
	struct server_run *run = state;

	if (run == NULL)
		return false;
	bool sent = agent_request_cancel(run->request) && run->task == SERVERS_CALL;

	stop_waiting(run, keep_asking);
	timer_free(run->timer);
	json_decref(run->arguments);
	json_decref(run->facts);
	json_decref(run->refusals);
	free(run->starts);
	free(run->workspace);
	free(run->secret);
	free(run);
	return sent;
}

static const json_t *
pending_approval(const void *state)
{
	const struct server_run *run = state;
	const json_t *approval = NULL;

	for (size_t i = 0; i < run->start_count && approval == NULL; i++)
		if (run->starts[i].wait != NULL)
			approval = shared_wait_approval(run->starts[i].wait);
	return approval;
}

static void
finish(struct server_run *run, const struct call_reply *reply)
{
	const struct call_listener *listener = run->listener;
	void *arg = run->arg;

	server_run_cancel(run, false);
	listener->done(reply, arg);
}

static void
succeed(struct server_run *run, json_t *result_take)
{
	finish(run, &(struct call_reply){ OUTCOME_DONE, .result = result_take });
	json_decref(result_take);
}

static void
fail_unsent(struct server_run *run, const struct error *err)
{
	finish(run, &(struct call_reply){ OUTCOME_NOT_SENT, err });
}

static void
on_start_held(const json_t *approval, void *arg)
{
	const struct server_run *run = arg;

	if (run->listener->held != NULL)
		run->listener->held(approval, run->arg);
}

static void
on_start_done(const json_t *arguments, const struct call_reply *reply, void *arg)
{
	const char *name = json_get_text(arguments, "name");
	const struct error *refusal = reply->error;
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
	static const struct shared_listener listener = { on_start_held, on_start_done };
	struct error err;

	run->has_asked_gate = true;
	if (run->task == SERVERS_CALL) {
		run->task = SERVERS_PREPARE;
		run->verdict_is_stale = true;
	}
	run->starts = xcalloc(json_array_size(starts), sizeof(*run->starts));
	for (size_t i = 0; i < json_array_size(starts); i++) {
		json_t *arguments = json_array_get(starts, i);
		struct shared_wait *wait = shared_wait_new(run->hub,
		    &(struct call_request){
			&run->who, "server_start", run->workspace, arguments, .by_hub = true },
		    &listener, run, &err);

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

		if (is_server_tool(name) &&
		    run->hub->gate->may_admit(run->hub, &run->who, false, name))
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
pass_on_failure(struct server_run *run, const struct call_reply *failure)
{
	struct call_reply reply = { failure->outcome, failure->error };
	enum error_code code = reply.error->code;

	if (code == ERR_UNREACHABLE || code == ERR_UNKNOWN_TOOL || code == ERR_BAD_REQUEST)
		reply.outcome = OUTCOME_NOT_SENT;
	else if (code == ERR_OUTCOME_UNKNOWN || code == ERR_TIMEOUT)
		reply.outcome = OUTCOME_UNKNOWN;
	finish(run, &reply);
}

static void
on_agent_answered(const struct call_reply *reply, void *arg)
{
	struct server_run *run = arg;
	const json_t *result = reply->result;
	const json_t *starts = json_object_get(result, "starts");
	struct error err;

	run->request = NULL;
	if (reply->facts != NULL) {
		finish(run, reply);
	} else if (reply->error != NULL) {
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
		finish(run, &(struct call_reply){ OUTCOME_NOT_SENT, .judge_again = true });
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
		    run->starts[i].wait != NULL ? shared_wait_approval(run->starts[i].wait) : NULL;

		if (approval != NULL)
			json_object_set_new(run->refusals, json_string_value(run->starts[i].name),
			    json_sprintf(
				"its start needs approval: after `signalbox approve %s`, list the tools again",
				json_get_text(approval, "id")));
	}
}

static double
timeout_s(const struct server_run *run)
{
	if (run->task == SERVERS_LIST_QUICKLY)
		return fmax(run->started_s + QUICK_LIST_S - clock_steady_s(), 0);
	return run->task == SERVERS_LIST ? LIST_TIMEOUT_S : run->hub->options->call_timeout_s;
}

static void
ask_agent(void *arg)
{
	static const struct call_listener listener = { on_agent_answered,
		.progress = on_agent_progress };
	struct server_run *run = arg;
	const struct workspace *workspace = registry_find(run->hub->registry, run->workspace);
	struct error err;

	note_pending_approvals(run);
	stop_waiting(run, true);
	if (workspace == NULL || !workspace->is_our_agent ||
	    !(workspace->secret == run->secret || text_equal(workspace->secret, run->secret))) {
		error_set(&err, ERR_UNREACHABLE,
		    "the workspace \"%s\" was closed; the call was not sent", run->workspace);
		fail_unsent(run, &err);
		return;
	}
	json_t *message = agent_call_message(workspace, caller_id(&run->who).text,
	    is_listing(run) ? "workspace_tools" : "workspace_call", run->arguments, run->facts);

	json_object_update_new(message,
	    json_build("{s:b, s:b, s:f, s:i, s:O}", "will_start", !run->has_asked_gate, "prepare",
		run->task == SERVERS_PREPARE, "timeout_s", timeout_s(run), "grace_s", START_GRACE_S,
		"refusals", run->refusals));
	if (run->task == SERVERS_CALL)
		session_mark(message, &run->who);
	if (run->task == SERVERS_CALL && run->mask)
		json_object_set_new(message, "mask", json_true());
	run->request = agent_request_start(run->hub, workspace, LINK_EXECUTE, message,
	    timeout_s(run) + AGENT_MARGIN_S, &listener, run);
}

static struct server_run *
start(struct hub *hub, enum server_task task, const struct caller *who,
    const struct workspace *workspace, json_t *arguments_take, const struct call_listener *listener,
    void *arg)
{
	struct server_run *run = xmalloc(sizeof(*run));

	*run = (struct server_run){
		.hub = hub,
		.task = task,
		.who = *who,
		.workspace = xstrdup(workspace->name),
		.secret = xstrdup_or_null(workspace->secret),
		.arguments = arguments_take,
		.started_s = clock_steady_s(),
		.timer = timer_new(hub->base, ask_agent, run),
		.refusals = json_object(),
		.listener = listener,
		.arg = arg,
	};
	timer_start(run->timer, 0);
	return run;
}

struct server_run *
server_list_quickly(struct hub *hub, const struct caller *who, const struct workspace *workspace,
    const struct call_listener *listener, void *arg)
{
	return start(hub, SERVERS_LIST_QUICKLY, who, workspace, json_object(), listener, arg);
}

static int
execute(struct execution *execution, enum server_task task, struct error *err)
{
	const struct call_input *input = execution->input;
	const struct workspace *workspace = agent_workspace(execution, err);

	if (workspace == NULL)
		return -1;
	struct server_run *run = start(execution->hub, task, &input->who, workspace,
	    task == SERVERS_LIST ? json_object()
				 : json_build("{s:o, s:O}", "tool", json_text(input->tool_name),
				       "arguments", input->arguments),
	    execution->listener, execution);

	run->facts = json_incref(execution->judgement->facts);
	run->mask = execution->terms.mask;
	execution->state = run;
	return 0;
}

/* So nobody is asked about a tool that does not exist; but no server starts for a denied call. */
static int
prepare_call(struct execution *execution, struct error *err)
{
	return execution->judgement->verdict == VERDICT_DENY
	    ? agent_inspect(execution, err)
	    : execute(execution, SERVERS_PREPARE, err);
}

static int
run_call(struct execution *execution, struct error *err)
{
	return execute(execution, SERVERS_CALL, err);
}

static int
run_listing(struct execution *execution, struct error *err)
{
	return execute(execution, SERVERS_LIST, err);
}

const struct executor server_call_executor = { prepare_call, run_call, server_run_cancel,
	pending_approval };
const struct executor server_list_executor = { agent_inspect, run_listing, server_run_cancel,
	pending_approval };
