/* The check of this kernel's Landlock, and of each agent's sandbox and containment. */
#include "agent/sandbox/linux/landlock.h"
#include "cli/doctor/checks.h"
#include "lib/text.h"

#define FIX_LANDLOCK \
	"boot Linux 5.19 or later with landlock in its lsm= list; a container must allow the landlock_* calls"

static void
check_sandbox_of(struct doctor *doctor, const char *name, const json_t *sandbox)
{
	const char *state = json_get_text(sandbox, "state");
	json_t *warning;
	size_t index;

	if (text_equal(state, "off")) {
		doctor_report(doctor, HEALTH_WARNING,
		    "%s: off, so commands can write wherever you can", name);
		doctor_report_fix(doctor, "start its agent with --sandbox auto");
	}
	json_array_foreach(json_object_get(sandbox, "warnings"), index, warning) {
		doctor_report(doctor, HEALTH_WARNING, "%s: %s", name,
		    json_is_string(warning) ? json_string_value(warning) : "");
		doctor_report_fix(doctor, "%s",
		    text_equal(state, "unavailable")
			? FIX_LANDLOCK
			: "the manual's sandbox.md says what this leaves open, and how to close it");
	}
}

static void
check_containment_of(struct doctor *doctor, const json_t *workspace)
{
	const char *name = json_get_or_empty(workspace, "name"),
		   *obstacle = json_get_text(workspace, "why_not_contained");
	const json_t *of_agent =
	    json_object_get(json_object_get(workspace, "status"), "containment");

	if (json_get_bool(workspace, "contained", false))
		doctor_report(doctor, HEALTH_OK, "%s is contained", name);
	if (obstacle == NULL)
		return;
	doctor_report(doctor, HEALTH_WARNING, "%s is not contained: %s", name, obstacle);
	doctor_report_fix(doctor, "%s",
	    of_agent == NULL ? "serve its folder with `signalbox up DIR`"
		: json_get_bool(of_agent, "available", false)
		? "add such a rule to the policy; `signalbox policy default` shows some"
		: "the manual's sandbox.md says what containment needs");
}

void
doctor_check_sandbox(struct doctor *doctor)
{
	int abi = landlock_abi();
	json_t *workspace;
	size_t index;

	if (abi > 0) {
		doctor_report(doctor, HEALTH_OK, "this kernel has Landlock, version %d", abi);
	} else {
		doctor_report(doctor, HEALTH_WARNING,
		    "Landlock is unavailable here, so commands run without a sandbox");
		doctor_report_fix(doctor, FIX_LANDLOCK);
	}
	json_array_foreach(json_object_get(doctor->status, "workspaces"), index, workspace) {
		check_sandbox_of(doctor, json_get_or_empty(workspace, "name"),
		    json_object_get(json_object_get(workspace, "status"), "sandbox"));
		check_containment_of(doctor, workspace);
	}
}
