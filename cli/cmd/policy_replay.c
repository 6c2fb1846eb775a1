#include "cli/cmd/policy_replay.h"

#include "cli/client.h"
#include "cli/ui/print.h"
#include "hub/gate/policy_set.h"
#include "lib/text.h"
#include "policy/judge.h"
#include "protocol/facts.h"

#define PAGE_SIZE 1000

/* The record keeps the whole command in a column of its own, and the facts as they were then. */
static void
judge_entry(const struct policy *policy, const json_t *entry, struct judgement *out)
{
	const json_t *context = json_object_get(entry, "context");
	const struct tool *tool = catalog_find(json_get_text(entry, "tool"));
	const struct param *shell = tool_param(tool, PARAM_SHELL);
	json_t *command = json_object_get(entry, "command");
	json_t *arguments = json_object(), *facts = json_object();

	json_object_update(arguments, json_object_get(entry, "arguments"));
	json_object_update(facts, json_object_get(context, "facts"));
	if (json_is_string(command))
		json_object_set(shell != NULL ? arguments : facts,
		    shell != NULL ? shell->name : FACT_COMMAND, command);
	policy_judge(policy,
	    &(struct policy_question){ .tool_name = show_text(entry, "tool"),
		.tool = tool,
		.arguments = arguments,
		.workspace = json_get_text(entry, "workspace"),
		.caller = show_text(entry, "caller"),
		.root = json_get_text(context, "root"),
		.home = json_get_text(context, "home"),
		.facts = facts,
		.facts_checked = json_object_get(facts, FACT_GLOBS) != NULL },
	    out);
	json_decref(arguments);
	json_decref(facts);
}

/* It compares the policies' own verdicts, without grants and modes. */
static void
compare(const struct policy *policy, const json_t *entry, json_t *changes)
{
	const char *before = show_text(json_object_get(entry, "context"), "policy_verdict");
	struct judgement judgement = { 0 };

	judge_entry(policy, entry, &judgement);
	if (!text_equal(before, verdict_name(judgement.verdict)))
		json_array_append_new(changes,
		    json_build("{s:I, s:s, s:s?, s:s, s:s?, s:s, s:s, s:o}", "id",
			json_get_integer(entry, "id", 0), "caller", show_text(entry, "caller"),
			"workspace", json_get_text(entry, "workspace"), "tool",
			show_text(entry, "tool"), "command", json_get_text(entry, "command"), "was",
			before, "now", verdict_name(judgement.verdict), "reason",
			json_text(judgement.reason)));
	judgement_clear(&judgement);
}

/* A call that came by a backend's path has the verdict of the file which defines that backend. */
static bool
governs(const struct policy *policy, const json_t *entry)
{
	const char *via = json_get_text(json_object_get(entry, "context"), "backend");
	const struct policy_backend *backend = policy_backend(policy);

	return via == NULL || (backend != NULL && text_equal(via, backend->name));
}

/* Returns how many calls it judged, or -1. */
static long long
replay_pages(struct client *client, const struct policy *policy, json_t *changes, struct error *err)
{
	long long limit = json_get_integer(client->invocation->settings, "limit", 0), count = 0,
		  before = 9000000000000000;

	for (size_t size = PAGE_SIZE; size == PAGE_SIZE && count < limit;) {
		json_t *reply = client_request(
		    client, err, "GET", NULL, "/api/audit?before=%lld&limit=%d", before, PAGE_SIZE);
		const json_t *entries = json_object_get(reply, "entries");

		if (reply == NULL)
			return -1;
		size = json_array_size(entries);
		for (size_t i = 0; i < size && count < limit; i++) {
			const json_t *entry = json_array_get(entries, i);

			before = json_get_integer(entry, "id", 0);
			if (governs(policy, entry)) {
				compare(policy, entry, changes);
				count++;
			}
		}
		json_decref(reply);
	}
	return count;
}

int
policy_replay(const struct invocation *invocation, const char *path)
{
	struct client client;
	struct error err;
	struct policy *policy = policies_read(path, NULL, &err);

	if (policy == NULL)
		return command_fail(&err);
	json_t *changes = json_array();
	client_open(&client, invocation);
	long long count = replay_pages(&client, policy, changes, &err);
	client_close(&client);
	policy_free(policy);

	json_t *report = json_build("{s:I, s:o}", "replayed", count, "changes", changes);
	if (count != -1 && invocation->json) {
		show_json(report);
	} else if (count != -1) {
		if (json_array_size(changes) > 0)
			show_table(changes,
			    (const char *[]){ "id", "was", "now", "workspace", "tool", "command",
				"reason", NULL });
		printf("%zu of %lld recorded call%s would be judged differently.\n",
		    json_array_size(changes), count, text_plural(count));
	}
	json_decref(report);
	return count == -1 ? command_fail(&err) : EXIT_SUCCESS;
}
