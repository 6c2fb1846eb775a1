#include "hub/api/explain.h"

#include "hub/gate/decision.h"
#include "hub/workspace/agent_request.h"
#include "protocol/link.h"
#include "protocol/tools/arguments.h"

#define MAX_ROUNDS 8
#define INSPECT_TIMEOUT_S 3

struct explanation {
	struct hub *hub;
	struct http_request *http;
	struct gate_case subject;
	bool is_valid_call; /* a bare command, without a terminal, can be explained too */
	int rounds;
	struct forward *forward;
};

static void on_inspected(const struct forward_reply *reply, void *arg);

static void
explanation_free(void *arg)
{
	struct explanation *explanation = arg;

	forward_cancel(explanation->forward);
	case_clear(&explanation->subject);
	free(explanation);
}

static void
judge(struct explanation *explanation, bool confirmed)
{
	struct gate_case *subject = &explanation->subject;
	const struct workspace *workspace =
	    registry_find(explanation->hub->registry, subject->workspace);
	struct judgement judgement = { 0 };

	if (workspace == NULL || ++explanation->rounds > MAX_ROUNDS)
		subject->facts_checked = false;
	case_judge(explanation->hub, subject, &judgement);
	if (confirmed || !subject->facts_checked || json_object_size(judgement.facts) == 0) {
		http_reply_json(explanation->http, 200, judgement_to_json(&judgement));
		explanation_free(explanation);
	} else {
		json_t *message = explanation->is_valid_call
		    ? forward_message(workspace, subject->who.name, subject->tool_name,
			  subject->arguments, judgement.facts)
		    : json_build("{s:O}", "facts", judgement.facts);
		explanation->forward = forward_start(explanation->hub, workspace, LINK_INSPECT,
		    message, INSPECT_TIMEOUT_S, on_inspected, explanation);
	}
	judgement_clear(&judgement);
}

/* With an unknown terminal the paths can still be checked, and with no agent nothing can. */
static void
on_inspected(const struct forward_reply *reply, void *arg)
{
	struct explanation *explanation = arg;

	explanation->forward = NULL;
	if (reply->ending == FORWARD_WRONG_FACTS)
		case_learn(&explanation->subject, json_object_get(reply->body, "facts"));
	else if (reply->ending == FORWARD_FAILED && explanation->is_valid_call)
		explanation->is_valid_call = false;
	else if (reply->ending != FORWARD_ANSWERED)
		explanation->subject.facts_checked = false;
	judge(explanation, reply->ending == FORWARD_ANSWERED);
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
	if (workspace != NULL && !access_sees_workspace(&exchange->who, workspace))
		return registry_reach(exchange->hub->registry, &exchange->who, workspace, err) ==
			NULL
		    ? -1
		    : 0;
	return 0;
}

static void
explain(const struct exchange *exchange)
{
	const char *tool_name = json_get_text(exchange->body, "tool"),
		   *name = json_get_text(exchange->body, "workspace");
	const char *caller = json_get_text(exchange->body, "caller");
	json_t *given = json_object_get(exchange->body, "arguments");
	struct identity who = exchange->who;
	struct error err;

	if (check_question(exchange, &err) == -1) {
		http_reply_error(exchange->http, &err);
		return;
	}
	const struct tool *tool = catalog_find(tool_name);
	json_t *arguments = tool != NULL ? arguments_check(tool, given, &err) : NULL;
	struct explanation *explanation = xmalloc(sizeof(*explanation));

	*explanation = (struct explanation){
		.hub = exchange->hub, .http = exchange->http, .is_valid_call = arguments != NULL
	};
	if (arguments == NULL)
		arguments = given != NULL ? json_incref(given) : json_object();
	if (caller != NULL)
		snprintf(who.name, sizeof(who.name), "%s", caller);
	case_init(&explanation->subject, &who, tool_name, arguments,
	    registry_find(exchange->hub->registry, name));
	json_decref(arguments);
	/* Rules may name a workspace that is not open just now. */
	if (explanation->subject.workspace == NULL)
		explanation->subject.workspace = xstrdup_or_null(name);
	http_on_hangup(exchange->http, explanation_free, explanation);
	judge(explanation, false);
}

const struct route explain_routes[] = {
	{ "POST", "/api/policy/explain", ROLE_CALLER, HTTP_MAX_BODY_BYTES, explain,
	    "Show each part of a call with the rule that decides it." },
	{ 0 },
};
