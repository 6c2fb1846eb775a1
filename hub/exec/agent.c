#include "hub/exec/agent.h"

#include <math.h>

#include "hub/auth/origin.h"
#include "hub/exec/session.h"
#include "hub/workspace/agent_request.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define INSPECT_TIMEOUT_S 10

static void
on_answered(const struct call_reply *reply, void *arg)
{
	struct execution *execution = arg;

	if (reply->version != NULL)
		snprintf(execution->version, sizeof(execution->version), "%s", reply->version);
	else if (json_object_get(reply->facts, FACT_PREVIEW) != NULL)
		execution->version[0] = '\0';
	execution->listener->done(reply, execution);
}

/* It only says that the agent is at work, which puts the timeout off. */
static void
on_progress(json_t *report UNUSED, void *execution UNUSED)
{
}

/* Another program cannot put the timeout off. */
static const struct call_listener to_gate = { on_answered },
				  to_gate_with_progress = { on_answered, .progress = on_progress };

const struct workspace *
agent_workspace(const struct execution *execution, struct error *err)
{
	const struct call_input *input = execution->input;
	const struct workspace *workspace =
	    registry_find(execution->hub->registry, input->workspace);

	if (workspace != NULL &&
	    workspace->link_version == (input->facts_checked ? LINK_VERSION : 0) &&
	    (workspace->root == input->root || text_equal(workspace->root, input->root)))
		return workspace;
	error_set(err, ERR_UNREACHABLE, "the workspace \"%s\" was closed; the call was not sent",
	    input->workspace);
	return NULL;
}

void
agent_mark_contained(json_t *message, const struct workspace *workspace, const struct caller *who)
{
	json_object_set_new(message, "contained", json_true());
	json_object_set_new(
	    message, "workspaces", registry_neighbours(workspace->hub->registry, workspace, who));
}

static json_t *
origin_of(const struct execution *execution, const struct workspace *workspace)
{
	struct origin origin = { execution->input->who, execution->id };
	const char *terminal = call_input_terminal(execution->input);

	snprintf(origin.terminal, sizeof(origin.terminal), "%s", terminal != NULL ? terminal : "");
	return origin_seal(execution->hub, &origin, workspace->secret);
}

static json_t *
message_for(const struct execution *execution, const struct workspace *workspace, json_t *arguments)
{
	const struct caller *who = &execution->input->who;
	json_t *message = agent_call_message(workspace, caller_id(who).text,
	    execution->input->tool_name, arguments, execution->judgement->facts);

	if (!workspace->is_our_agent)
		return message;
	if (who->role != ROLE_OPERATOR && text_equal(who->name, CALLER_OPERATOR))
		json_object_set_new(message, "caller", json_string(CALLER_OPERATORS_CHAT));
	if (execution->judgement->contained)
		agent_mark_contained(message, workspace, who);
	if (execution->terms.unasked)
		json_object_set_new(message, "unasked", json_true());
	if (execution->terms.mask)
		json_object_set_new(message, "mask", json_true());
	if (who->tag[0] != '\0')
		json_object_set_new(message, "tag", json_text(who->tag));
	if (caller_is_scoped(who))
		json_object_set_new(message, "scoped", json_true());
	if (execution->input->runner == RUNNER_CLIENT)
		json_object_set_new(message, "by_client", json_true());
	if (execution->input->names_only)
		json_object_set_new(message, "names_only", json_true());
	if (execution->version[0] != '\0')
		json_object_set_new(message, "version", json_text(execution->version));
	return message;
}

int
agent_inspect_with(struct execution *execution, bool wants_preview,
    const struct call_listener *listener, struct error *err)
{
	const struct workspace *workspace = agent_workspace(execution, err);

	if (workspace == NULL)
		return -1;
	json_t *message = message_for(execution, workspace, execution->input->arguments);

	json_object_set_new(message, "preview", json_boolean(wants_preview));
	execution->request = agent_request_start(execution->hub, workspace, LINK_INSPECT, message,
	    fmin(execution->hub->options->call_timeout_s, INSPECT_TIMEOUT_S), listener, execution);
	return 0;
}

int
agent_inspect(struct execution *execution, struct error *err)
{
	return agent_inspect_with(
	    execution, execution->judgement->verdict == VERDICT_CONFIRM, &to_gate, err);
}

int
agent_check_facts(
    struct execution *execution, const struct call_listener *listener, struct error *err)
{
	const struct workspace *workspace = agent_workspace(execution, err);

	if (workspace == NULL)
		return -1;
	execution->request = agent_request_start(execution->hub, workspace, LINK_INSPECT,
	    json_build("{s:O}", "facts", execution->judgement->facts), INSPECT_TIMEOUT_S, listener,
	    execution);
	return 0;
}

int
agent_run_with(struct execution *execution, json_t *arguments, const struct call_listener *listener,
    struct error *err)
{
	const struct workspace *workspace = agent_workspace(execution, err);
	double own_s =
	    json_number_value(tool_argument(execution->input->tool, arguments, PARAM_SECONDS));

	if (workspace == NULL)
		return -1;
	json_t *message = message_for(execution, workspace, arguments);

	session_mark_call(message, execution->input);
	if (execution->input->channel[0] != '\0')
		json_object_set_new(message, "channel", json_string(execution->input->channel));
	if (execution->judgement->contained && workspace->is_our_agent)
		json_object_set_new(message, "origin", origin_of(execution, workspace));
	execution->request = agent_request_start(execution->hub, workspace, LINK_EXECUTE, message,
	    execution->hub->options->call_timeout_s + own_s, listener, execution);
	return 0;
}

static int
run(struct execution *execution, struct error *err)
{
	return agent_run_with(execution, execution->input->arguments,
	    execution->input->facts_checked ? &to_gate_with_progress : &to_gate, err);
}

const struct executor agent_executor = { agent_inspect, run };
