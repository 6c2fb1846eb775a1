#include "cli/args/commands.h"
#include "cli/doctor/checks.h"
#include "cli/ui/print.h"

static const struct {
	const char *name;
	void (*run)(struct doctor *doctor);
} checks[] = {
	{ "hub", doctor_check_hub },
	{ "agents", doctor_check_agents },
	{ "sandbox", doctor_check_sandbox },
	{ "policy", doctor_check_policy },
	{ "policy", doctor_check_team_policies },
	{ "model", doctor_check_model },
	{ "clients", doctor_check_clients },
	{ "hooks", doctor_check_hooks },
	{ "programs", doctor_check_programs },
};

static int
run(const struct invocation *invocation)
{
	struct doctor doctor = { .invocation = invocation, .findings = json_array() };

	client_open(&doctor.client, invocation);
	for (size_t i = 0; i < COUNT_OF(checks) && !doctor.client.interrupted; i++) {
		doctor.check = checks[i].name;
		checks[i].run(&doctor);
	}
	bool passed = !doctor.failed && !doctor.client.interrupted;
	json_t *report = json_build("{s:b, s:o}", "ok", passed, "checks", doctor.findings);

	if (invocation->json)
		print_json(report);
	client_close(&doctor.client);
	json_decref(report);
	json_decref(doctor.status);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_doctor = { "doctor", "[FLAG…]",
	"Check the whole set-up, and say how to fix what is wrong.\n"
	"It changes nothing, and exits 1 if a check failed; a warning is no failure.",
	0, 0, run };
