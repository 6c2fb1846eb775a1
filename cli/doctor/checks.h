/* The checks of `signalbox doctor`. None of them changes anything. */
#ifndef CLI_DOCTOR_CHECKS_H
#define CLI_DOCTOR_CHECKS_H

#include "cli/doctor/report.h"

#define DOCTOR_TIMEOUT_S 5

/* In hub.c. The first sets `status`, which the others read. */
void doctor_check_hub(struct doctor *doctor);
void doctor_check_agents(struct doctor *doctor);
void doctor_check_policy(struct doctor *doctor);
void doctor_check_model(struct doctor *doctor);

/* In sandbox_linux.c. */
void doctor_check_sandbox(struct doctor *doctor);

/* In team_policy.c. */
void doctor_check_team_policies(struct doctor *doctor);

/* In hooks.c. */
void doctor_check_hooks(struct doctor *doctor);

/* In machine.c. */
bool doctor_is_stale_hub_url(const char *target, const char *hub_url);
void doctor_check_clients(struct doctor *doctor);
void doctor_check_programs(struct doctor *doctor);

#endif
