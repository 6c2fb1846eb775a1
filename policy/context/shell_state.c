#include "policy/context/shell_state.h"

#include <string.h>

#include "lib/text.h"

static bool
add_dir(struct shell_state *state, const struct workdir *dir)
{
	if (state->dirs[0].path == NULL)
		return false;
	for (size_t i = 0; i < state->dir_count; i++) {
		if (text_equal(state->dirs[i].path, dir->path)) {
			state->dirs[i].from_terminal |= dir->from_terminal;
			state->dirs[i].unlikely &= dir->unlikely;
			return false;
		}
	}
	if (dir->path == NULL || state->dir_count == SHELL_MAX_DIRS)
		shell_state_chdir(state, (struct workdir){ .from_terminal = dir->from_terminal });
	else
		state->dirs[state->dir_count++] = *dir;
	return true;
}

bool
shell_state_join(struct shell_state *state, const struct shell_state *other)
{
	bool changed = false;
	size_t kept = 0;

	if (other->dir_count == 0)
		return false;
	if (state->dir_count == 0) {
		*state = *other;
		return true;
	}
	for (size_t i = 0; i < other->dir_count; i++)
		changed |= add_dir(state, &other->dirs[i]);
	for (size_t i = 0; i < state->variable_count; i++) {
		struct variable ours = state->variables[i];
		const struct variable *theirs = shell_state_find(other, ours.name);

		if (theirs != NULL && text_equal(ours.value, theirs->value) &&
		    ours.is_glob == theirs->is_glob) {
			state->variables[kept++] = ours;
		} else if (theirs != NULL && ours.numeric && theirs->numeric) {
			state->variables[kept++] =
			    (struct variable){ .name = ours.name, .numeric = true };
			changed |= ours.value != NULL;
		} else {
			changed = true;
		}
	}
	state->variable_count = kept;
	return changed;
}

void
outcome_merge(struct outcome *outcome)
{
	shell_state_join(&outcome->ok, &outcome->failed);
	outcome->failed = outcome->ok;
}

void
shell_state_chdir(struct shell_state *state, struct workdir dir)
{
	state->dirs[0] = dir;
	state->dir_count = 1;
}

const struct variable *
shell_state_find(const struct shell_state *state, const char *name)
{
	for (size_t i = 0; i < state->variable_count; i++)
		if (strcmp(state->variables[i].name, name) == 0)
			return &state->variables[i];
	return NULL;
}

bool
shell_state_is_numeric(const struct shell_state *state, const char *name)
{
	const struct variable *variable = shell_state_find(state, name);

	return variable != NULL && variable->numeric;
}

void
shell_state_forget(struct shell_state *state, const char *name)
{
	const struct variable *found = shell_state_find(state, name);

	if (found != NULL)
		state->variables[found - state->variables] =
		    state->variables[--state->variable_count];
}

void
shell_state_set(struct shell_state *state, struct variable variable)
{
	shell_state_forget(state, variable.name);
	if (variable.value == NULL && !variable.numeric)
		return;
	if (state->variable_count == SHELL_MAX_VARIABLES)
		state->variable_count--;
	state->variables[state->variable_count++] = variable;
}
