/* What the gate would decide about a call. Nothing runs, and nothing is recorded. */
#include "hub/api/explain.h"

#include <string.h>

#include "hub/api/routes.h"
#include "hub/auth/tokens.h"
#include "hub/exec/agent.h"
#include "hub/gate/policy_set.h"
#include "hub/gate/validate.h"
#include "hub/http/access.h"
#include "hub/workspace/agent_request.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/hooks.h"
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

/* NULL if nothing would run, or if it is up to another program how. */
static const char *
level_of(const struct call_input *input, const struct judgement *judgement)
{
	if (judgement->verdict == VERDICT_DENY)
		return NULL;
	if (judgement->contained)
		return "contained";
	if (!call_input_runs_program(input) || input->tool == NULL || input->proxied ||
	    (input->owner != NULL && !input->facts_checked))
		return NULL;
	return call_input_lacks_sandbox(input) ? "unsandboxed" : "sandboxed";
}

void
explain_assume_runner(struct call_input *input)
{
	static const char *const unwrapped[] = { HOOKS_UNWRAPPED_CLIENTS };

	if (input->who.client[0] == '\0')
		return;
	bool is_wrapped = call_input_runs_program(input);

	for (size_t i = 0; i < COUNT_OF(unwrapped); i++)
		if (text_equal(input->who.client, unwrapped[i]))
			is_wrapped = false;
	call_input_set_runner(input, is_wrapped ? RUNNER_EXEC : RUNNER_CLIENT);
}

json_t *
explain_describe(const struct call_input *input, const struct decision *decision)
{
	json_t *answer = judgement_to_json(&decision->judgement);

	json_object_update_new(answer,
	    json_build("{s:s, s:s?}", "policy_verdict", verdict_name(decision->by_policy), "level",
		level_of(input, &decision->judgement)));
	return answer;
}

static void
explanation_free(void *arg)
{
	struct explanation *explanation = arg;

	agent_request_cancel(explanation->request);
	call_input_clear(&explanation->input);
	free(explanation);
}

static void
inspect(struct explanation *explanation, const struct workspace *workspace,
    const struct judgement *judgement)
{
	static const struct call_listener listener = { on_inspected };
	const struct call_input *input = &explanation->input;
	json_t *message = explanation->is_valid_call
	    ? agent_call_message(workspace, caller_id(&input->who).text, input->tool_name,
		  input->arguments, judgement->facts)
	    : json_build("{s:O}", "facts", judgement->facts);

	if (judgement->contained)
		agent_mark_contained(message, workspace, &input->who);
	if (caller_is_scoped(&input->who))
		json_object_set_new(message, "scoped", json_true());
	explanation->request = agent_request_start(explanation->hub, workspace, LINK_INSPECT,
	    message, INSPECT_TIMEOUT_S, &listener, explanation);
}

static void
judge(struct explanation *explanation, bool confirmed)
{
	struct call_input *input = &explanation->input;
	const struct workspace *workspace =
	    registry_find(explanation->hub->registry, input->workspace);
	struct decision decision = { 0 };
	struct judgement *judgement = &decision.judgement;

	if (workspace == NULL || workspace->link_version != LINK_VERSION ||
	    ++explanation->rounds > MAX_ROUNDS)
		input->facts_checked = false;
	decision_make(explanation->hub, input, &decision);
	/* The level rests on this, though the verdict may not. */
	if (text_equal(level_of(input, judgement), "sandboxed"))
		json_object_set_new(judgement->facts, FACT_HAS_SANDBOX, json_true());
	if (confirmed || !input->facts_checked || json_object_size(judgement->facts) == 0) {
		http_reply_json(explanation->http, 200, explain_describe(input, &decision));
		explanation_free(explanation);
	} else {
		inspect(explanation, workspace, judgement);
	}
	judgement_clear(judgement);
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
	static const char *const names[] = { "tool", "workspace", "caller", "client" };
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
	if (strlen(json_get_or_empty(body, "caller")) > CALLER_NAME_MAX_BYTES)
		return error_set(err, ERR_BAD_REQUEST,
		    "a caller's name has at most %d bytes; see `signalbox token list`",
		    CALLER_NAME_MAX_BYTES);
	if (strlen(json_get_or_empty(body, "client")) > HOOKS_NAME_MAX_BYTES)
		return error_set(err, ERR_BAD_REQUEST,
		    "a client's name has at most %d bytes, as claude and codex do",
		    HOOKS_NAME_MAX_BYTES);
	const char *workspace = json_get_text(body, "workspace");
	if (workspace != NULL && !caller_sees_workspace(&exchange->who, workspace) &&
	    registry_reach(exchange->hub->registry, &exchange->who, workspace, err) == NULL)
		return -1;
	return 0;
}

/* A backend's token calls by that backend's path. */
static int
find_caller(const struct exchange *exchange, struct caller *who, struct error *err)
{
	const char *name = json_get_text(exchange->body, "caller");

	*who = exchange->who;
	if (name == NULL)
		return 0;
	if (tokens_caller_named(exchange->hub, name, who, err) == -1)
		return -1;

	const struct caller named = *who;
	return named.backend[0] != '\0' ? access_enter_backend(who, named.backend, err) : 0;
}

static bool
is_proxied(const struct hub *hub, const struct caller *who)
{
	const struct policy_file *via = policies_of_backend(hub, who->via);
	struct error ignored;
	struct url url;

	return via != NULL && url_parse(policy_backend(via->policy)->url, &url, &ignored) == 0 &&
	    !hub_is_own_address(hub, &url);
}

/*
 * As the gate reads it, if it is a whole call. Otherwise as it stands: it may lack a terminal, or
 * name a workspace that is not open just now.
 */
static void
read_call(struct explanation *explanation, const struct call_request *request)
{
	struct call_input *input = &explanation->input;
	const struct tool *tool = catalog_find(request->tool);
	struct error ignored;

	if (call_validate(explanation->hub, request, input, &ignored) == 0) {
		explanation->is_valid_call = input->tool != NULL;
		return;
	}
	json_t *checked = tool != NULL ? arguments_check(tool, request->arguments, &ignored) : NULL;

	call_input_init(input, request->who, request->tool,
	    checked != NULL ? checked : request->arguments,
	    registry_find(explanation->hub->registry, request->workspace));
	if (input->workspace == NULL)
		input->workspace = xstrdup_or_null(request->workspace);
	json_decref(checked);
}

/* No rule is tried on a call that the token's limits refuse. */
static int
reply_out_of_reach(const struct exchange *exchange, const struct caller *who)
{
	struct decision decision = { .by_policy = VERDICT_DENY,
		.judgement = { .verdict = VERDICT_DENY,
		    .reason = xasprintf("the token %s covers only workspaces named like %s",
			who->name, who->workspaces) } };
	json_t *answer = explain_describe(&(struct call_input){ .who = *who }, &decision);

	judgement_clear(&decision.judgement);
	return exchange_reply(exchange, answer);
}

static int
explain(const struct exchange *exchange, struct error *err)
{
	static const struct executor no_executor;
	struct caller who;
	struct call_request request = { .who = &who,
		.tool = json_get_text(exchange->body, "tool"),
		.workspace = json_get_text(exchange->body, "workspace"),
		.arguments = json_object_get(exchange->body, "arguments"),
		.by_hub = true };

	if (check_question(exchange, err) == -1 || find_caller(exchange, &who, err) == -1)
		return -1;
	snprintf(who.client, sizeof(who.client), "%s", json_get_or_empty(exchange->body, "client"));
	if (request.workspace != NULL && !caller_sees_workspace(&who, request.workspace))
		return reply_out_of_reach(exchange, &who);
	/* It only marks the call as proxied, since nothing is sent. */
	if (is_proxied(exchange->hub, &who))
		request.backend_executor = &no_executor;

	struct explanation *explanation = xmalloc(sizeof(*explanation));

	*explanation = (struct explanation){ .hub = exchange->hub, .http = exchange->http };
	read_call(explanation, &request);
	explain_assume_runner(&explanation->input);
	http_on_hangup(exchange->http, explanation_free, explanation);
	judge(explanation, false);
	return 0;
}

const struct route explain_routes[] = {
	{ "POST", "/api/policy/explain", ROLE_CALLER, HTTP_MAX_BODY_BYTES, explain,
	    "Show what a call would get, and the rule or grant that decides each part." },
	{ 0 },
};
