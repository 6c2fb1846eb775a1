/* Whether each workspace's team policy loads. */
#include "cli/doctor/checks.h"
#include "lib/text.h"

void
doctor_check_team_policies(struct doctor *doctor)
{
	/* Only the operator is told of policies. */
	if (json_object_get(doctor->status, "policies") == NULL)
		return;

	struct client_probe probe = { .target = xstrdup("/api/policy/team") };
	json_t *file;
	size_t index;

	client_probe_run(&doctor->client, &probe, 1, DOCTOR_TIMEOUT_S);
	json_array_foreach(json_object_get(probe.reply, "files"), index, file) {
		const char *workspace = json_get_or_empty(file, "workspace");
		size_t count = json_array_size(json_object_get(file, "rules"));

		if (json_get_text(file, "error") == NULL) {
			doctor_report(doctor, HEALTH_OK, "%s: the team's %s has %zu rule%s",
			    workspace, json_get_or_empty(file, "name"), count,
			    text_plural((long long)count));
			continue;
		}
		doctor_report(
		    doctor, HEALTH_FAILED, "%s: %s", workspace, json_get_text(file, "error"));
		doctor_report_fix(doctor,
		    "correct or remove that file; until then nothing runs or changes in the workspace");
	}
	client_probe_clear(&probe);
}
