#include "cli/policy/recorded.h"

#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/tools/network.h"

/* The record keeps the whole command in a column of its own, and the facts as they were then. */
void
recorded_judge(const struct policy *policy, const json_t *entry, struct judgement *out)
{
	const json_t *context = json_object_get(entry, "context");
	const struct tool *tool = catalog_find(json_get_text(entry, "tool"));
	const struct param *shell = tool_param(tool, PARAM_SHELL);
	json_t *command = json_object_get(entry, "command");
	json_t *arguments = json_object(), *facts = json_object();

	json_object_update(arguments, json_object_get(entry, "arguments"));
	json_object_update(facts, json_object_get(context, "facts"));
	if (json_is_string(command) &&
	    !text_equal(json_get_text(entry, "tool"), NETWORK_CONNECT_TOOL))
		json_object_set(shell != NULL ? arguments : facts,
		    shell != NULL ? shell->name : FACT_COMMAND, command);
	policy_judge(policy,
	    &(struct policy_question){ .tool_name = json_get_or_empty(entry, "tool"),
		.tool = tool,
		.arguments = arguments,
		.workspace = json_get_text(entry, "workspace"),
		.caller = json_get_or_empty(entry, "caller"),
		.root = json_get_text(context, "root"),
		.home = json_get_text(context, "home"),
		.facts = facts,
		.facts_checked = json_object_get(facts, FACT_GLOBS) != NULL ||
		    json_object_get(facts, FACT_FOLDERS) != NULL },
	    out);
	json_decref(arguments);
	json_decref(facts);
}

bool
recorded_applies(const struct policy *policy, const json_t *entry)
{
	const char *via = json_get_text(json_object_get(entry, "context"), "backend");
	const struct policy_backend *backend = policy_backend(policy);

	return via == NULL || (backend != NULL && text_equal(via, backend->name));
}
