/* What the policy would say of a call. Nothing runs, and nothing is recorded. */
#include "hub/api/routes.h"
#include "hub/exec/agent.h"
#include "hub/gate/policy_set.h"
#include "hub/gate/terminal_owner.h"
#include "hub/workspace/agent_request.h"
#include "protocol/tools/arguments.h"

#define MAX_ROUNDS 8
#define INSPECT_TIMEOUT_S 3

struct explanation {
	struct hub *hub;
	struct http_request *http;
	struct call_input input;
	bool is_valid_call; /* a bare command, without a terminal, can be explained too */
	int rounds;
	struct agent_request *request;
};

static void on_inspected(const struct call_reply *reply, void *arg);

static void
explanation_free(void *arg)
{
	struct explanation *explanation = arg;

	agent_request_cancel(explanation->request);
	call_input_clear(&explanation->input);
	free(explanation);
}

static void
judge(struct explanation *explanation, bool confirmed)
{
	static const struct call_listener listener = { on_inspected };
	struct call_input *input = &explanation->input;
	const struct workspace *workspace =
	    registry_find(explanation->hub->registry, input->workspace);
	struct judgement judgement = { 0 };

	if (workspace == NULL || workspace->link_version != LINK_VERSION ||
	    ++explanation->rounds > MAX_ROUNDS)
		input->facts_checked = false;
	policies_judge(explanation->hub, input, &judgement);
	terminal_owner_apply(input, &judgement);
	if (confirmed || !input->facts_checked || json_object_size(judgement.facts) == 0) {
		http_reply_json(explanation->http, 200, judgement_to_json(&judgement));
		explanation_free(explanation);
	} else {
		json_t *message = explanation->is_valid_call
		    ? agent_call_message(workspace, caller_id(&input->who).text, input->tool_name,
			  input->arguments, judgement.facts)
		    : json_build("{s:O}", "facts", judgement.facts);

		if (judgement.contained)
			agent_mark_contained(message, workspace, &input->who);
		explanation->request = agent_request_start(explanation->hub, workspace,
		    LINK_INSPECT, message, INSPECT_TIMEOUT_S, &listener, explanation);
	}
	judgement_clear(&judgement);
}

/* With an unknown terminal the paths can still be checked, and with no agent nothing can. */
static void
on_inspected(const struct call_reply *reply, void *arg)
{
	struct explanation *explanation = arg;

	explanation->request = NULL;
	if (reply->facts != NULL)
		json_object_update_recursive(explanation->input.facts, reply->facts);
	else if (reply->error != NULL && reply->outcome == OUTCOME_DONE &&
	    explanation->is_valid_call)
		explanation->is_valid_call = false;
	else if (reply->error != NULL)
		explanation->input.facts_checked = false;
	judge(explanation, reply->error == NULL);
}

static int
check_question(const struct exchange *exchange, struct error *err)
{
	static const char *const names[] = { "tool", "workspace", "caller" };
	const json_t *body = exchange->body, *arguments = json_object_get(body, "arguments");
	const char *tool = json_get_text(body, "tool");
	const json_t *command = tool_argument(catalog_find(tool), arguments, PARAM_SHELL);

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const json_t *value = json_object_get(body, names[i]);
		if (value != NULL && !json_is_null(value) &&
		    (json_get_text(body, names[i]) == NULL || json_string_length(value) > KIB(1)))
			return error_set(err, ERR_BAD_REQUEST, "\"%s\" must be a name", names[i]);
	}
	if (tool == NULL || (arguments != NULL && !json_is_object(arguments)) ||
	    (command != NULL && !json_is_string(command)))
		return error_set(err, ERR_BAD_REQUEST,
		    "send a tool and its arguments, as in {\"tool\": \"terminal_exec\", \"arguments\": {\"command\": \"ls\"}}");
	if (json_get_text(body, "caller") != NULL && exchange->who.role != ROLE_OPERATOR)
		return error_set(err, ERR_FORBIDDEN,
		    "only the operator may ask on another caller's behalf; leave \"caller\" out");
	const char *workspace = json_get_text(body, "workspace");
	if (workspace != NULL && !caller_sees_workspace(&exchange->who, workspace) &&
	    registry_reach(exchange->hub->registry, &exchange->who, workspace, err) == NULL)
		return -1;
	return 0;
}

static int
explain(const struct exchange *exchange, struct error *err)
{
	const char *tool_name = json_get_text(exchange->body, "tool"),
		   *name = json_get_text(exchange->body, "workspace");
	const char *caller = json_get_text(exchange->body, "caller");
	json_t *given = json_object_get(exchange->body, "arguments");
	struct caller who = exchange->who;

	if (check_question(exchange, err) == -1)
		return -1;
	const struct tool *tool = catalog_find(tool_name);
	json_t *arguments = tool != NULL ? arguments_check(tool, given, err) : NULL;
	struct explanation *explanation = xmalloc(sizeof(*explanation));

	*explanation = (struct explanation){
		.hub = exchange->hub, .http = exchange->http, .is_valid_call = arguments != NULL
	};
	if (caller != NULL)
		snprintf(who.name, sizeof(who.name), "%s", caller);
	call_input_init(&explanation->input, &who, tool_name, arguments != NULL ? arguments : given,
	    registry_find(exchange->hub->registry, name));
	json_decref(arguments);
	/* Rules may name a workspace that is not open just now. */
	if (explanation->input.workspace == NULL)
		explanation->input.workspace = xstrdup_or_null(name);
	http_on_hangup(exchange->http, explanation_free, explanation);
	judge(explanation, false);
	return 0;
}

const struct route explain_routes[] = {
	{ "POST", "/api/policy/explain", ROLE_CALLER, HTTP_MAX_BODY_BYTES, explain,
	    "Show each part of a call with the rule that decides it." },
	{ 0 },
};
