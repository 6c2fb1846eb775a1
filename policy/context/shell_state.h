/* What is certain at one point of a line: where the shell may be, and some variables' values. */
#ifndef POLICY_CONTEXT_SHELL_STATE_H
#define POLICY_CONTEXT_SHELL_STATE_H

#include "policy/context/paths.h"

#define STATE_MAX_PLACES 8
#define STATE_MAX_VARIABLES 8

struct variable {
	const char *name;
	const char *value; /* NULL if it is only known to be a number */
	bool numeric;
	bool is_glob; /* `value` is an unexpanded pattern, and stands for each of its matches */
};

/* A zeroed state is one that nothing reaches. */
struct state {
	size_t place_count, variable_count;
	struct place places[STATE_MAX_PLACES];
	struct variable variables[STATE_MAX_VARIABLES];
};

/* The states after a command. On the way in, `ok` is the one before it. */
struct outcome {
	struct state ok, failed;
};

/* Keeps in `state` only what also holds in `other`. True if that changed it. */
bool state_join(struct state *state, const struct state *other);

/* Joins both states of the outcome, in both. */
void outcome_blur(struct outcome *outcome);

void state_move(struct state *state, struct place place);

const struct variable *state_find(const struct state *state, const char *name);
void state_set(struct state *state, struct variable variable);
void state_forget(struct state *state, const char *name);

#endif
