#include "cli/doctor/report.h"

#include "cli/ui/print.h"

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
	if (!doctor->invocation->json)
		print_styled(stdout, STYLE_PLAIN, "%s\n", text);
	free(text);
}

void
doctor_report(struct doctor *doctor, enum health health, const char *format, ...)
{
	va_list args;

	json_array_append_new(doctor->findings,
	    json_build("{s:s, s:s}", "check", doctor->check, "state", states[health].name));
	doctor->failed = doctor->failed || health == HEALTH_FAILED;
	if (!doctor->invocation->json) {
		print_styled(stdout, states[health].style, "%-9s", states[health].name);
		print_styled(stdout, STYLE_BOLD, "%-10s", doctor->check);
	}
	va_start(args, format);
	describe_last(doctor, "detail", format, args);
	va_end(args);
}

void
doctor_report_fix(struct doctor *doctor, const char *format, ...)
{
	va_list args;

	if (!doctor->invocation->json)
		printf("%19s→ ", "");
	va_start(args, format);
	describe_last(doctor, "mend", format, args);
	va_end(args);
}
