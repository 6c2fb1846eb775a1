#include "policy/eval/variables.h"

#include "lib/text.h"
#include "policy/shell/names.h"

#define HARMLESS_VARIABLES "LANG LANGUAGE TZ NO_COLOR CLICOLOR COLUMNS LINES CI"
#define STEERING_VARIABLES "path cdpath fpath prompt histchars"

static bool
is_harmless_variable(const char *name)
{
	return name_in(HARMLESS_VARIABLES, name) ||
	    (text_starts_with(name, "LC_") && name[name_length(name)] == '\0');
}

static bool
policy_permits(struct trial *trial, const char *name, const char *value)
{
	const struct policy *policy = trial->policy;

	if (value == NULL || policy->assignment_count == 0)
		return false;

	const char *text = arena_printf(&trial->arena, "%s=%s", name, value);
	for (size_t i = 0; i < policy->assignment_count; i++)
		if (pattern_found(policy->assignments[i], text, strlen(text), &trial->budget))
			return true;
	return false;
}

void
effects_export(struct trial *trial, struct claim *claim, const char *name, const char *value)
{
	if ((value != NULL && is_harmless_variable(name)) || policy_permits(trial, name, value))
		return;
	claim_doing(claim,
	    arena_printf(&trial->arena, "the variable %s can change what a program does",
		trial_quote(trial, name)));
	claim_caution(trial, claim, claim->doing);
}

void
effects_assign(
    struct trial *trial, struct state *state, struct claim *claim, struct variable variable)
{
	const char *name = variable.name;
	bool plain = name[strspn(name, LOWER DIGITS "_")] == '\0' &&
	    !name_in(STEERING_VARIABLES, name) && !text_ends_with(name, "_proxy") &&
	    !text_starts_with(name, "npm_config_");

	/* The shell itself sets the others, or may refuse to. */
	if (plain && strcmp(name, "_") != 0)
		state_set(state, variable);
	else
		state_forget(state, name);
	if (plain || is_harmless_variable(name) ||
	    policy_permits(trial, name, variable.is_glob ? NULL : variable.value))
		return;
	claim_doing(claim,
	    arena_printf(&trial->arena, "setting %s can steer later commands in this shell",
		trial_quote(trial, name)));
	claim_caution(trial, claim, claim->doing);
}
