#include "policy/context/shell_state.h"

#include <string.h>

#include "lib/text.h"

static bool
add_place(struct state *state, const struct place *place)
{
	if (state->places[0].path == NULL)
		return false;
	for (size_t i = 0; i < state->place_count; i++) {
		if (text_equal(state->places[i].path, place->path)) {
			state->places[i].from_terminal |= place->from_terminal;
			return false;
		}
	}
	if (place->path == NULL || state->place_count == STATE_MAX_PLACES)
		state_move(state, (struct place){ .from_terminal = place->from_terminal });
	else
		state->places[state->place_count++] = *place;
	return true;
}

bool
state_join(struct state *state, const struct state *other)
{
	bool changed = false;
	size_t kept = 0;

	if (other->place_count == 0)
		return false;
	if (state->place_count == 0) {
		*state = *other;
		return true;
	}
	for (size_t i = 0; i < other->place_count; i++)
		changed |= add_place(state, &other->places[i]);
	for (size_t i = 0; i < state->variable_count; i++) {
		struct variable ours = state->variables[i];
		const struct variable *theirs = state_find(other, ours.name);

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
outcome_blur(struct outcome *outcome)
{
	state_join(&outcome->ok, &outcome->failed);
	outcome->failed = outcome->ok;
}

void
state_move(struct state *state, struct place place)
{
	state->places[0] = place;
	state->place_count = 1;
}

const struct variable *
state_find(const struct state *state, const char *name)
{
	for (size_t i = 0; i < state->variable_count; i++)
		if (strcmp(state->variables[i].name, name) == 0)
			return &state->variables[i];
	return NULL;
}

void
state_forget(struct state *state, const char *name)
{
	const struct variable *found = state_find(state, name);

	if (found != NULL)
		state->variables[found - state->variables] =
		    state->variables[--state->variable_count];
}

void
state_set(struct state *state, struct variable variable)
{
	state_forget(state, variable.name);
	if (variable.value == NULL && !variable.numeric)
		return;
	if (state->variable_count == STATE_MAX_VARIABLES)
		state->variable_count--;
	state->variables[state->variable_count++] = variable;
}
