/* The findings of `signalbox doctor`, which are printed as they come, or kept for --json. */
#ifndef CLI_DOCTOR_REPORT_H
#define CLI_DOCTOR_REPORT_H

#include "cli/client/client.h"

enum health {
	HEALTH_OK,
	HEALTH_WARNING, /* something optional is missing, or weaker than it could be */
	HEALTH_FAILED,
};

struct doctor {
	const struct invocation *invocation;
	struct client client;
	json_t *status; /* the hub's, or NULL if it did not answer */
	const char *check;
	json_t *findings; /* [{check, state, detail, mend?}], where `mend` is the fix */
	bool failed;
};

/* Adds a finding of the check under way. doctor_report_fix() says how to fix the last one. */
void doctor_report(struct doctor *doctor, enum health health, const char *format, ...)
    PRINTF_LIKE(3, 4);
void doctor_report_fix(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
