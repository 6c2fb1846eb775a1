#include "cli/doctor/doctor.h"

#include "cli/commands.h"
#include "cli/ui/print.h"

static const struct {
	const char *name;
	void (*run)(struct doctor *doctor);
} checks[] = {
	{ "hub", doctor_check_hub },
	{ "agents", doctor_check_agents },
	{ "sandbox", doctor_check_sandbox },
	{ "policy", doctor_check_policy },
	{ "model", doctor_check_model },
	{ "clients", doctor_check_clients },
	{ "programs", doctor_check_programs },
};

static const struct {
	const char *name;
	enum style style;
} states[] = {
	[HEALTH_OK] = { "ok", STYLE_GREEN },
	[HEALTH_WARNING] = { "warning", STYLE_AMBER },
	[HEALTH_FAILED] = { "failed", STYLE_RED },
};

static void PRINTF_LIKE(3, 0)
    describe_last(struct doctor *doctor, const char *key, const char *format, va_list args)
{
	json_t *finding = json_array_get(doctor->findings, json_array_size(doctor->findings) - 1);
	char *text = xvasprintf(format, args);

	json_object_set_new(finding, key, json_text(text));
	if (!doctor->invocation->json) {
		show_styled(stdout, STYLE_PLAIN, "%s", text);
		putchar('\n');
	}
	free(text);
}

void
doctor_find(struct doctor *doctor, enum health health, const char *format, ...)
{
	va_list args;

	json_array_append_new(doctor->findings,
	    json_build("{s:s, s:s}", "check", doctor->check, "state", states[health].name));
	doctor->failed = doctor->failed || health == HEALTH_FAILED;
	if (!doctor->invocation->json) {
		show_styled(stdout, states[health].style, "%-9s", states[health].name);
		show_styled(stdout, STYLE_BOLD, "%-10s", doctor->check);
	}
	va_start(args, format);
	describe_last(doctor, "detail", format, args);
	va_end(args);
}

void
doctor_mend(struct doctor *doctor, const char *format, ...)
{
	va_list args;

	if (!doctor->invocation->json)
		printf("%19s→ ", "");
	va_start(args, format);
	describe_last(doctor, "mend", format, args);
	va_end(args);
}

static int
run(const struct invocation *invocation)
{
	struct doctor doctor = { .invocation = invocation, .findings = json_array() };

	client_open(&doctor.client, invocation);
	for (size_t i = 0; i < COUNT_OF(checks) && !doctor.client.interrupted; i++) {
		doctor.check = checks[i].name;
		checks[i].run(&doctor);
	}
	bool is_well = !doctor.failed && !doctor.client.interrupted;
	json_t *report = json_build("{s:b, s:o}", "ok", is_well, "checks", doctor.findings);

	if (invocation->json)
		show_json(report);
	client_close(&doctor.client);
	json_decref(report);
	json_decref(doctor.status);
	return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_doctor = { "doctor", "[FLAG…]",
	"Check the whole set-up, and say how to mend what is wrong.\n"
	"It changes nothing, and exits 1 if a check failed; a warning is no failure.",
	0, 0, run };
