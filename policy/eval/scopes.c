#include "policy/eval/scopes.h"

#include "lib/text.h"
#include "policy/grants/actions.h"
#include "policy/grants/folders.h"
#include "policy/grants/searches.h"
#include "policy/grants/services.h"
#include "policy/shell/names.h"
#include "protocol/secrets/secrets.h"

#define MAX_SCOPES 32
/* Past so many, further paths in a proposed folder are not listed: the folder stands for them. */
#define MAX_PATHS_LISTED 8

const struct grant_scope *
scopes_join(struct eval *eval, const struct grant_scope *scopes, const struct grant_scope *more)
{
	const struct grant_scope *const lists[] = { scopes, more }, *joined = NULL, **end = &joined;
	size_t count = 0;

	if (scopes == NULL || more == NULL)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (const struct grant_scope *scope = lists[i]; scope != NULL;
		     scope = scope->next) {
			const struct grant_scope *same = joined;

			while (same != NULL &&
			    (same->kind != scope->kind || !text_equal(same->key, scope->key)))
				same = same->next;
			if (same != NULL)
				continue;
			if (++count > MAX_SCOPES)
				return NULL;

			struct grant_scope *copy = ARENA_NEW(&eval->arena, struct grant_scope);
			*copy = *scope;
			copy->next = NULL;
			*end = copy;
			end = &copy->next;
		}
	}
	eval->budget -= (long)count;
	return joined;
}

static const char *
program_of(const struct findings *findings)
{
	return findings->count > 0 ? name_of_system_program(findings->words[0]->text) : NULL;
}

/* Whether the rule asks about paths just for lying outside, which a folder's grant answers. */
static bool
is_boundary(const struct rule *rule)
{
	return rule->action == VERDICT_CONFIRM && !rule->always_asks &&
	    (rule->outside == WANT_TRUE || rule->closed) && rule->path == NULL &&
	    rule->secret != WANT_TRUE && !rule->guarded && !rule->scratch && !rule->tracked;
}

/* Whether any other deny or confirm rule on paths holds, wherever it stands in the file. */
static bool
is_named_by_rule(struct eval *eval, const struct findings *findings)
{
	const struct rule **all = eval->rules;
	size_t count = eval->rule_count;

	eval->rules = ARENA_ARRAY(&eval->arena, const struct rule *, count);
	eval->rule_count = 0;
	for (size_t i = 0; i < count; i++)
		if (all[i]->action != VERDICT_ALLOW && rule_looks_at_paths(all[i]) &&
		    !is_boundary(all[i]))
			eval->rules[eval->rule_count++] = all[i];

	struct match match = match_rules(eval, findings);
	eval->rules = all;
	eval->rule_count = count;
	return match.is_in_doubt || (match.rule != NULL && match.rule != eval->fallback);
}

static bool
is_allowed_inside(struct eval *eval, const struct findings *findings)
{
	struct findings inside = *findings;

	inside.paths = NULL;
	for (const struct path *path = findings->paths; path != NULL; path = path->next) {
		if (path->outside)
			continue;

		struct path *copy = ARENA_NEW(&eval->arena, struct path);
		*copy = *path;
		copy->next = inside.paths;
		inside.paths = copy;
	}
	return match_rules(eval, &inside).verdict == VERDICT_ALLOW;
}

/* Whether reading the path may come to more than a person means by reading its folder. */
static bool
reaches_further(struct eval *eval, const struct findings *findings, const struct path *path)
{
	const char *program = program_of(findings);
	bool runs_contained = eval->policy->contains && eval->pass == PASS_CONTAINED;

	if (path->real == NULL || path->real[0] != '/' || path->guessed ||
	    secrets_in_file(path->real))
		return true;
	/* git runs what a repository's settings name, and commands may have written those. */
	if (text_equal(program, "git") && !runs_contained && !paths_is_closed(eval, path))
		return true;
	/* diff follows the links in a folder. */
	if (text_equal(program, "diff"))
		return folders_is_folder(eval, path->real);
	return searches_find_secret(eval, findings, path) != NULL;
}

static const char *
describe_folder(struct eval *eval, const char *folder)
{
	const char *home = eval->question.home;
	bool at_home = folders_holds(home, folder) && !text_equal(home, "/");

	return arena_printf(&eval->arena, "reading in %s%s  (not its files of secrets)",
	    at_home ? "~" : "", folder + (at_home ? strlen(home) : 0));
}

const struct grant_scope *
scopes_of_reading(struct eval *eval, const struct findings *findings)
{
	struct grant_scope *scopes = NULL;
	size_t count = 0;

	/* Without an agent nobody sees where links lead. */
	if (!eval->question.facts_checked || eval->question.home == NULL ||
	    !is_allowed_inside(eval, findings) || is_named_by_rule(eval, findings))
		return NULL;
	for (const struct path *path = findings->paths; path != NULL; path = path->next) {
		if (!path->outside)
			continue;
		if (reaches_further(eval, findings, path))
			return NULL;

		struct grant_scope *scope = scopes;
		while (scope != NULL && !text_equal(scope->key, path->real) &&
		    (count < MAX_PATHS_LISTED || !folders_holds(scope->folder, path->real)))
			scope = (struct grant_scope *)scope->next;
		if (scope != NULL) {
			scope->key =
			    text_equal(scope->key, path->real) ? scope->key : scope->folder;
			continue;
		}

		const char *folder = folders_propose(eval, path->real);
		if (folder == NULL || ++count > MAX_SCOPES)
			return NULL;
		scope = ARENA_NEW(&eval->arena, struct grant_scope);
		*scope = (struct grant_scope){ scopes, SCOPE_FOLDER, path->real, folder,
			describe_folder(eval, folder) };
		scopes = scope;
	}
	return scopes;
}

const char *
scopes_secret_searched(struct eval *eval, const struct findings *findings, const struct rule *rule)
{
	const char *found = NULL;

	if (rule == NULL || !is_boundary(rule))
		return NULL;
	for (const struct path *path = findings->paths; path != NULL && found == NULL;
	     path = path->next)
		found = path->outside ? searches_find_secret(eval, findings, path) : NULL;
	return found;
}

/* An unknown word, or what a search has found, may be a secret that the action would send away. */
static bool
is_all_known(const struct eval *eval, const struct findings *findings)
{
	for (size_t i = 0; i < findings->args.count; i++)
		if (findings->args.items[i].text == NULL ||
		    arg_is_guess(eval, &findings->args.items[i]))
			return false;
	for (size_t i = 0; i < (findings->args.count > 0 ? 1 : findings->count); i++)
		if (!findings->words[i]->literal)
			return false;
	for (const struct enclosing *e = findings->enclosing; e != NULL; e = e->outer) {
		if (e->unknown || (e->piped_from != NULL && eval->has_searched_folder))
			return false;
		for (const struct redirect *r = e->command != NULL ? e->command->redirects : NULL;
		     r != NULL; r = r->next)
			if (!r->target->literal)
				return false;
	}
	return true;
}

/* A policy need not have a rule on such files. */
static bool
names_secret_file(const struct findings *findings)
{
	for (size_t i = 0; i < findings->args.count; i++) {
		const char *text = findings->args.items[i].text, *value = strchr(text, '=');

		if (strpbrk(text, " \t\n") == NULL &&
		    secrets_in_file(value != NULL ? value + 1 : text))
			return true;
	}
	return false;
}

const struct grant_scope *
scopes_of_command(struct eval *eval, const struct findings *findings, const struct match *match)
{
	const struct rule *rule = match->rule;

	if (findings->unpredictable || findings->no_prefix_grant || match->is_in_doubt ||
	    findings->count == 0 || rule == NULL || eval->budget < 0)
		return NULL;
	if (findings->reads_only && findings->side_effect == NULL && !findings->knows_action) {
		const struct grant_scope *folders = scopes_of_reading(eval, findings);

		if (folders != NULL || rule->command == NULL || findings->neutral)
			return folders;
	}
	if (!is_all_known(eval, findings) || rule_looks_at_paths(rule))
		return NULL;
	/* Its only path on this machine is the key, which is part of the scope. */
	if (text_equal(program_of(findings), "ssh"))
		return findings->targets == NULL ? services_ssh_scope(eval, findings) : NULL;
	if (match->is_restricted_by_path || names_secret_file(findings))
		return NULL;
	if (findings->knows_action || findings->action != NULL)
		return findings->action;
	return actions_scope(eval, findings, rule->any_command ? NULL : rule->command);
}
