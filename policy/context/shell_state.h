/* What is certain at one point of a line: where the shell may be, and some variables' values. */
#ifndef POLICY_CONTEXT_SHELL_STATE_H
#define POLICY_CONTEXT_SHELL_STATE_H

#include "policy/context/paths.h"

#define SHELL_MAX_DIRS 8
#define SHELL_MAX_VARIABLES 8

struct variable {
	const char *name;
	const char *value; /* NULL if it is only known to be a number */
	bool numeric;
	bool is_glob; /* `value` is an unexpanded pattern, and stands for each of its matches */
};

/* A zeroed state is one that nothing reaches. */
struct shell_state {
	size_t dir_count, variable_count;
	struct workdir dirs[SHELL_MAX_DIRS];
	struct variable variables[SHELL_MAX_VARIABLES];
};

/* The states after a command. On the way in, `ok` is the one before it. */
struct outcome {
	struct shell_state ok, failed;
};

/* Keeps in `state` only what also holds in `other`. True if that changed it. */
bool shell_state_join(struct shell_state *state, const struct shell_state *other);

/* Joins both states of the outcome, in both. */
void outcome_merge(struct outcome *outcome);

void shell_state_chdir(struct shell_state *state, struct workdir dir);

const struct variable *shell_state_find(const struct shell_state *state, const char *name);
bool shell_state_is_numeric(const struct shell_state *state, const char *name);
void shell_state_set(struct shell_state *state, struct variable variable);
void shell_state_forget(struct shell_state *state, const char *name);

#endif
