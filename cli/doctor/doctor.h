/* What the checks of `signalbox doctor` share. None of them changes anything. */
#ifndef CLI_DOCTOR_DOCTOR_H
#define CLI_DOCTOR_DOCTOR_H

#include "cli/client.h"

#define DOCTOR_PATIENCE_S 5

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
	json_t *findings; /* [{check, state, detail, mend?}] */
	bool failed;
};

/* Adds a finding of the check under way. doctor_mend() gives the last one its way out. */
void doctor_find(struct doctor *doctor, enum health health, const char *format, ...)
    PRINTF_LIKE(3, 4);
void doctor_mend(struct doctor *doctor, const char *format, ...) PRINTF_LIKE(2, 3);

/* In doctor_hub.c. The first sets `status`, which the others read. */
void doctor_check_hub(struct doctor *doctor);
void doctor_check_agents(struct doctor *doctor);
void doctor_check_sandbox(struct doctor *doctor);
void doctor_check_policy(struct doctor *doctor);
void doctor_check_model(struct doctor *doctor);

/* In doctor_machine.c. */
void doctor_check_clients(struct doctor *doctor);
void doctor_check_programs(struct doctor *doctor);

#endif
