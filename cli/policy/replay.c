#include "cli/policy/replay.h"

#include "cli/policy/check.h"
#include "cli/policy/recorded.h"
#include "cli/ui/print.h"
#include "lib/text.h"

struct replay {
	struct policy *policy;
	json_t *changes;
	json_int_t count;
};

/* It compares the policies' own verdicts, without grants and modes. */
static bool
compare(const json_t *entry, void *arg)
{
	struct replay *replay = arg;
	const char *before = json_get_or_empty(json_object_get(entry, "context"), "policy_verdict");
	struct judgement judgement = { 0 };

	replay->count++;
	recorded_judge(replay->policy, entry, &judgement);
	if (!text_equal(before, verdict_name(judgement.verdict)))
		json_array_append_new(replay->changes,
		    json_build("{s:I, s:s, s:s?, s:s, s:s?, s:s, s:s, s:o}", "id",
			json_get_integer(entry, "id", 0), "caller",
			json_get_or_empty(entry, "caller"), "workspace",
			json_get_text(entry, "workspace"), "tool", json_get_or_empty(entry, "tool"),
			"command", json_get_text(entry, "command"), "was", before, "now",
			verdict_name(judgement.verdict), "reason", json_text(judgement.reason)));
	judgement_clear(&judgement);
	return true;
}

static void
print_report(const json_t *report)
{
	json_t *changes = json_object_get(report, "changes");
	json_int_t count = json_get_integer(report, "replayed", 0);

	if (json_array_size(changes) > 0)
		print_table(changes,
		    (const char *[]){
			"id", "was", "now", "workspace", "tool", "command", "reason", NULL });
	printf("%zu of %lld recorded call%s would be judged differently.\n",
	    json_array_size(changes), count, text_plural(count));
}

int
policy_replay_run(const struct invocation *invocation)
{
	struct client client;
	struct error err;
	struct replay replay = { .policy = policy_check_read(invocation->words[1], &err) };
	json_t *report = NULL;

	if (replay.policy == NULL)
		return command_fail(&err);
	replay.changes = json_array();
	client_open(&client, invocation);
	if (recorded_visit(&client, replay.policy, NULL, compare, &replay, &err) == 0)
		report =
		    json_build("{s:I, s:O}", "replayed", replay.count, "changes", replay.changes);
	client_close(&client);
	policy_free(replay.policy);
	json_decref(replay.changes);
	return client_print(invocation, print_report, report, &err);
}
