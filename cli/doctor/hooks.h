/* What the checks of one bound client's hooks share. */
#ifndef CLI_DOCTOR_HOOKS_H
#define CLI_DOCTOR_HOOKS_H

#include "cli/doctor/report.h"
#include "cli/setup/hooks/status.h"

struct bound_client {
	const char *name, *title;
	struct hooks_status status;
	const char *current_folder; /* NULL if it is gone */
	json_t *folders; /* as keys: that one, and the roots of the workspaces on this machine */
};

/* In hook_quirks.c: the ways to fail that only one client has. */
void doctor_check_hook_quirks(struct doctor *doctor, const struct bound_client *client);

/* In hidden_rules.c: its own deny and ask rules, where the policy is looser. */
void doctor_check_hidden_rules(struct doctor *doctor, const struct bound_client *client);

#endif
