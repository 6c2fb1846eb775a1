#include "cli/policy/recorded.h"

#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/tools/network.h"

#define PAGE_SIZE 1000
#define AFTER_EVERY_ID 9000000000000000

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
		.client = json_get_text(entry, "client"),
		.root = json_get_text(context, "root"),
		.home = json_get_text(context, "home"),
		.facts = facts,
		.facts_checked = json_object_get(facts, FACT_GLOBS) != NULL ||
		    json_object_get(facts, FACT_FOLDERS) != NULL,
		.is_unfiltered = text_equal(json_get_text(context, "runner"), "client"),
		.reads_ignored = json_get_bool(context, "reads_ignored", false),
		.names_only = json_get_bool(context, "names_only", false) },
	    out);
	json_decref(arguments);
	json_decref(facts);
}

/* A call that came by a backend's path has the verdict of the file which defines that backend. */
static bool
is_decided_by(const struct policy *policy, const json_t *entry)
{
	const char *via = json_get_text(json_object_get(entry, "context"), "backend");
	const struct policy_backend *backend = policy_backend(policy);

	return via == NULL || (backend != NULL && text_equal(via, backend->name));
}

int
recorded_visit(struct client *client, const struct policy *policy, const char *verdict,
    bool (*visit)(const json_t *entry, void *arg), void *arg, struct error *err)
{
	json_int_t left = json_get_integer(client->invocation->settings, "limit", 0);

	for (json_int_t before = AFTER_EVERY_ID; before > 0 && left > 0;) {
		json_t *page = client_request(client, err, "GET", NULL,
		    "/api/audit?before=%lld&limit=%d%s%s", before, PAGE_SIZE,
		    verdict != NULL ? "&verdict=" : "", verdict != NULL ? verdict : "");
		const json_t *entries = json_object_get(page, "entries");

		if (page == NULL)
			return -1;
		before = json_get_integer(page, "next_before", 0);
		for (size_t i = 0; i < json_array_size(entries) && left > 0; i++)
			if (is_decided_by(policy, json_array_get(entries, i)))
				left = visit(json_array_get(entries, i), arg) ? left - 1 : 0;
		json_decref(page);
	}
	return 0;
}
