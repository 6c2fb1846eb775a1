#include "policy/context/path_keys.h"

#include "lib/text.h"
#include "policy/context/secret_names.h"

/*
 * Where any program may run contained, a path that is not known is no worse than a script that
 * opens it. It still counts where a rule names the command, or denies files that are in reach.
 */
static bool
ignores_unknown_paths(const struct eval *eval, const struct rule *rule)
{
	return eval->contains_anything && rule->command == NULL &&
	    (rule->action == VERDICT_CONFIRM || rule->outside == WANT_TRUE);
}

static enum key_result
path_holds(struct eval *eval, const struct rule *rule, const struct path *path)
{
	if (rule->outside != WANT_EITHER && path->outside != (rule->outside == WANT_TRUE))
		return FAILS;
	/* `cd build; cmake ..` needs no question: if the cd fails, containment refuses the rest. */
	if (rule->closed &&
	    ((path->unlikely && ignores_unknown_paths(eval, rule)) || !paths_is_closed(eval, path)))
		return FAILS;
	if ((rule->guarded && !paths_is_guarded(eval, path)) ||
	    (rule->scratch && !paths_is_scratch(eval, path)))
		return FAILS;
	if (rule->secret == WANT_FALSE && secret_names_path(eval, path))
		return FAILS;
	if ((rule->path == NULL ||
		paths_match(eval, path, rule->path, rule->action != VERDICT_ALLOW)) &&
	    (rule->secret != WANT_TRUE || secret_names_path(eval, path)) &&
	    (rule->secret == WANT_EITHER || path->real != NULL || rule->action != VERDICT_ALLOW) &&
	    (!rule->tracked || paths_is_tracked(eval, path, rule->action != VERDICT_ALLOW)))
		return HOLDS;
	return path->real == NULL && !ignores_unknown_paths(eval, rule) ? MIGHT_HOLD : FAILS;
}

static enum key_result
paths_hold(struct eval *eval, const struct rule *rule, const struct path *paths)
{
	enum key_result result = FAILS;

	for (const struct path *path = paths; path != NULL; path = path->next) {
		if (rule->action == VERDICT_ALLOW && path->implied && !path->outside)
			continue;

		enum key_result one = path_holds(eval, rule, path);
		if (rule->action == VERDICT_ALLOW && one != HOLDS)
			return FAILS;
		if (rule->action != VERDICT_ALLOW && one == HOLDS)
			return HOLDS;
		result = one != FAILS ? one : result;
	}
	/* A part without paths stays inside, but no path of it matches a regex. */
	if (rule->action == VERDICT_ALLOW && rule->path == NULL &&
	    (rule->outside == WANT_FALSE || rule->secret == WANT_FALSE))
		return HOLDS;
	return result;
}

/* To a rule, a secret variable is a closed secret without a path. */
static const char *
secret_variable(struct eval *eval, const struct rule *rule, const struct findings *findings)
{
	bool counts = rule->action == VERDICT_ALLOW
	    ? rule->secret == WANT_FALSE
	    : rule->secret == WANT_TRUE && rule->path == NULL && rule->outside == WANT_EITHER &&
		!rule->guarded && !rule->scratch && !rule->tracked;

	return counts ? secret_names_variable(eval, findings) : NULL;
}

enum key_result
path_keys_hold(struct eval *eval, const struct rule *rule, const struct findings *findings)
{
	if (secret_variable(eval, rule, findings) != NULL)
		return rule->action == VERDICT_ALLOW ? FAILS : HOLDS;
	return rule_looks_at_paths(rule) ? paths_hold(eval, rule, findings->paths) : HOLDS;
}

const char *
path_keys_matched(struct eval *eval, const struct rule *rule, const struct findings *findings)
{
	const struct path *best = NULL;
	int best_rank = 0;

	/* The list starts with the last path. */
	for (const struct path *path = findings->paths; path != NULL; path = path->next) {
		enum key_result result = path_holds(eval, rule, path);
		/* In a folder that is outside, any word seems to be a path there. */
		bool explains = path->implied == (rule->path == NULL);
		int rank = result == FAILS ? 0 : 1 + 2 * (result == HOLDS) + explains;

		if (rank > 0 && rank >= best_rank) {
			best = path;
			best_rank = rank;
		}
	}

	const char *variable = secret_variable(eval, rule, findings);
	if (variable != NULL)
		return arena_printf(&eval->arena, "$%s", variable);
	if (best != NULL && best->real == NULL && text_equal(best->name, FROM_INPUT))
		return "a path from its input";
	return best != NULL ? paths_display(eval, best) : NULL;
}
