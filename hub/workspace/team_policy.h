/* A workspace's team policy, compiled from what its agent last sent. */
#ifndef HUB_WORKSPACE_TEAM_POLICY_H
#define HUB_WORKSPACE_TEAM_POLICY_H

#include "hub/workspace/registry.h"
#include "policy/policy.h"

/* The root's, and the repository's. */
#define TEAM_POLICY_MAX_FILES 2

struct team_file {
	char *name;
	char *top;             /* the folder that its rules' paths start from */
	struct policy *policy; /* NULL if it is wrong */
	char *error;           /* then "FILE:LINE: cause", safe to show */
};

/* A pointer to one is good until the loop turns. */
struct team_policy {
	char *digest;
	struct team_file files[TEAM_POLICY_MAX_FILES];
	size_t count;
	double owed_until_s; /* slow verdicts have used up its share of the loop until then */
};

/* Takes in LINK_TEAM_POLICY, if the agent's message has it. `workspace` may be NULL. */
void team_policy_update(struct workspace *workspace, const json_t *message);
void team_policy_free(struct team_policy *team);

/* A new value for FACT_TEAM_POLICY. */
json_t *team_policy_fact(const struct workspace *workspace);

/* Appends {workspace, name, error, rules} for each file. */
void team_policy_describe(const struct workspace *workspace, json_t *files);

#endif
