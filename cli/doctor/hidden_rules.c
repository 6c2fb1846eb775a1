/* A wrapped client's own rules no longer see its commands, so the policy has to stand in. */
#include <unistd.h>

#include "cli/doctor/hooks.h"
#include "cli/policy/draft.h"
#include "cli/setup/rules/compare.h"
#include "cli/setup/rules/settings.h"
#include "cli/setup/rules/sources.h"
#include "hub/gate/policy_read.h"
#include "lib/os/path.h"
#include "protocol/link.h"

/* Of one project's, or of the person's; each costs a few verdicts. */
#define MAX_NAMED 50

struct comparison {
	struct doctor *doctor;
	const struct bound_client *client;
	struct policy *policy, *team;
	const char *project; /* the folder whose rules these are; NULL for the person's own */
};

static void
report_gap(const struct comparison *c, const json_t *item, const char *gap)
{
	doctor_report(c->doctor, HEALTH_WARNING,
	    "%s's own rule %.200s, in %s, no longer sees commands, and the policy %.200s",
	    c->client->title, json_get_or_empty(item, "text"), json_get_or_empty(item, "file"),
	    gap);
	if (c->project == NULL) {
		doctor_report_fix(c->doctor,
		    "run `signalbox setup %s --hooks`, which offers it as a rule", c->client->name);
		return;
	}
	char *rule = draft_format_rule(json_object_get(item, "rule"));

	doctor_report_fix(c->doctor,
	    "add this to the project's " TEAM_POLICY_FILE
	    ", which `signalbox policy init --team` starts: - %s",
	    rule);
	free(rule);
}

/* Setup has named the person's own rules that cannot be carried over. */
static void
compare_rules(const struct comparison *c, struct client_rules *rules, const char *root)
{
	json_t *translated = client_rules_translate(rules, c->client->name, c->client->title),
	       *item;
	size_t index, count = 0;

	json_array_foreach(translated, index, item) {
		char *gap = compare_find_gap(c->policy, c->team, root, item);

		if (gap != NULL && count++ < MAX_NAMED)
			report_gap(c, item, gap);
		free(gap);
	}
	json_array_foreach(c->project != NULL ? rules->untranslated : NULL, index, item) {
		if (count++ >= MAX_NAMED)
			continue;
		doctor_report(c->doctor, HEALTH_WARNING, "%s's own rules were not all compared: %s",
		    c->client->title, json_string_value(item));
		doctor_report_fix(
		    c->doctor, "if it should hold for commands, write it in " TEAM_POLICY_FILE);
	}
	if (count > MAX_NAMED) {
		doctor_report(c->doctor, HEALTH_WARNING, "the same goes for %zu more of %s's rules",
		    count - MAX_NAMED, c->client->title);
		doctor_report_fix(c->doctor, "add those above, and check again");
	}
	json_decref(translated);
	client_rules_clear(rules);
}

/* NULL if there is none, or it does not load. */
static struct policy *
read_team_policy(const char *top)
{
	char *path = path_join(top, TEAM_POLICY_FILE);
	struct policy *team = NULL;
	struct buf text = { 0 };
	struct error ignored;

	if (settings_read_text(path, &text, &ignored) == 0)
		team = policy_parse_team(path, buf_text(&text), text.length, false, &ignored);
	buf_free(&text);
	free(path);
	return team;
}

static void
compare_project(struct comparison *c)
{
	json_t *folders = settings_project_folders(c->client->current_folder), *folder;
	const char *top = json_string_value(json_array_get(folders, 0));
	size_t index;

	c->team = top != NULL ? read_team_policy(top) : NULL;
	json_array_foreach(folders, index, folder) {
		struct client_rules rules = { 0 };

		c->project = json_string_value(folder);
		sources_read_project(&rules, c->client->name, c->project);
		compare_rules(c, &rules, top);
	}
	policy_free(c->team);
	json_decref(folders);
}

void
doctor_check_hidden_rules(struct doctor *doctor, const struct bound_client *client)
{
	const char *path = compare_policy_path(doctor->invocation, doctor->status);
	struct comparison c = { .doctor = doctor, .client = client };
	struct client_rules rules = { 0 };
	struct error ignored;

	if (!sources_are_hidden(client->name))
		return;
	/* One that does not load is a finding of the policy's check. */
	c.policy = policies_read(access(path, F_OK) == 0 ? path : NULL, NULL, &ignored);
	if (c.policy == NULL)
		return;
	sources_read_own(&rules, client->name);
	compare_rules(&c, &rules, COMPARE_ANY_ROOT);
	if (client->current_folder != NULL)
		compare_project(&c);
	policy_free(c.policy);
}
