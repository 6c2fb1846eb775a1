#include "policy/eval/variables.h"

#include "lib/text.h"
#include "policy/context/secret_names.h"
#include "policy/shell/names.h"

#define HARMLESS_VARIABLES "LANG LANGUAGE TZ NO_COLOR CLICOLOR COLUMNS LINES CI"
#define STEERING_VARIABLES "path cdpath fpath prompt histchars"
#define SHELL_VARIABLES \
	"_ PWD OLDPWD RANDOM SRANDOM SECONDS LINENO UID EUID PPID GROUPS DIRSTACK FUNCNAME OPTARG OPTIND PIPESTATUS REPLY SHELLOPTS"

static bool
is_harmless_variable(const char *name)
{
	return name_in(HARMLESS_VARIABLES, name) ||
	    (text_starts_with(name, "LC_") && name[name_length(name)] == '\0');
}

/* As in OUT=dist; rm -r $OUT. */
static bool
is_scripts_own(const char *name)
{
	return !name_in(SHELL_VARIABLES, name) && !text_starts_with(name, "BASH") &&
	    !text_starts_with(name, "HIST") && !text_starts_with(name, "EPOCH");
}

static bool
policy_permits(struct eval *eval, const char *name, const char *value)
{
	const struct policy *policy = eval->policy;

	if (value == NULL || policy->assignment_count == 0)
		return false;

	const char *text = arena_printf(&eval->arena, "%s=%s", name, value);
	for (size_t i = 0; i < policy->assignment_count; i++)
		if (pattern_found(policy->assignments[i], text, strlen(text), &eval->regex_budget))
			return true;
	return false;
}

void
variables_export(struct eval *eval, struct findings *findings, const char *name, const char *value)
{
	if ((value != NULL && is_harmless_variable(name)) || policy_permits(eval, name, value))
		return;
	findings_side_effect(findings,
	    arena_printf(&eval->arena, "the variable %s can change what a program does",
		eval_quote(eval, name)));
	findings_ask_if_strict(eval, findings, findings->side_effect);
}

void
variables_assign(struct eval *eval, struct shell_state *state, struct findings *findings,
    struct variable variable)
{
	const char *name = variable.name;
	bool plain = name[strspn(name, LOWER DIGITS "_")] == '\0' &&
	    !name_in(STEERING_VARIABLES, name) && !text_ends_with(name, "_proxy") &&
	    !text_starts_with(name, "npm_config_");

	secret_names_note_own(eval, name);
	/* The shell itself sets the others, or may refuse to. */
	if ((plain && strcmp(name, "_") != 0) || (eval->contains_anything && is_scripts_own(name)))
		shell_state_set(state, variable);
	else
		shell_state_forget(state, name);
	if (plain || is_harmless_variable(name) ||
	    policy_permits(eval, name, variable.is_glob ? NULL : variable.value))
		return;
	findings_side_effect(findings,
	    arena_printf(&eval->arena, "setting %s can steer later commands in this shell",
		eval_quote(eval, name)));
	findings_ask_if_strict(eval, findings, findings->side_effect);
}
