#include "policy/eval/unfiltered.h"

#include "lib/text.h"
#include "policy/eval/call.h"
#include "policy/grants/grant_key.h"
#include "policy/grants/searches.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"
#include "protocol/secrets/secrets.h"

#define READ_TOOL "agent_read_file"
#define SEARCH_TOOL "agent_search"
#define UNMASKED "a client's own search cannot be masked"

/* What `eval->searched` holds for a path. */
enum sighting {
	SIGHTING_FILE = 1,
	SIGHTING_FOLDER,     /* a search starts there */
	SIGHTING_CUT_FOLDER, /* and not all that it would read is known */
};

static bool
is_search_tool(const struct eval *eval)
{
	return eval->question.tool != NULL && text_equal(eval->question.tool_name, SEARCH_TOOL);
}

static bool
may_stop_a_read(struct eval *eval, const struct rule *rule)
{
	struct pattern_budget *budget = &eval->regex_budget;

	return rule->action != VERDICT_ALLOW && rule->command == NULL &&
	    rule->read_only != WANT_FALSE &&
	    (pattern_admits(rule->tool, READ_TOOL, budget) ||
		pattern_admits(rule->tool, SEARCH_TOOL, budget)) &&
	    pattern_admits(rule->workspace, eval->question.workspace, budget) &&
	    pattern_admits(rule->caller, eval->question.caller, budget) &&
	    pattern_admits(rule->client, eval->question.client, budget);
}

/* The agent names the files that match one of these, and those are then judged in full. */
static json_t *
restricted_paths(struct eval *eval)
{
	json_t *patterns = xcheck(json_array());

	for (size_t i = 0; i < eval->policy->rule_count; i++) {
		const struct rule *rule = &eval->policy->rules[i];
		const struct pattern *path = rule->path;

		for (size_t k = 0; k < rule->argument_count && path == NULL; k++)
			if (text_equal(rule->arguments[k].name, "path"))
				path = rule->arguments[k].pattern;
		if (path != NULL && may_stop_a_read(eval, rule))
			json_array_append_new(patterns, json_text(pattern_text(path)));
	}
	return patterns;
}

static void
sight(struct eval *eval, const char *path, enum sighting sighting)
{
	if (eval->searched == NULL)
		eval->searched = xcheck(json_object());
	if (json_get_integer(eval->searched, path, 0) < sighting)
		json_object_set_new_nocheck(eval->searched, path, json_integer(sighting));
}

/* NULL until the agent has looked. */
static const json_t *
rely_on_search(struct eval *eval, const char *start, const char *glob, bool reads_ignored)
{
	json_t *paths = restricted_paths(eval);
	const char *top = json_array_size(paths) > 0 ? eval->question.top : NULL;
	json_t *search = json_build("{s:o, s:o, s:b, s:o, s:o}", "start", json_text(start), "glob",
	    json_text(glob), "reads_ignored", reads_ignored, "paths", paths, "top", json_text(top));
	char *key = json_format_key(search);
	const json_t *files = eval_rely_on(eval, FACT_SEARCHED, key, json_array());

	eval->budget -= (long)strlen(key) / 8;
	free(key);
	json_decref(search);
	return files;
}

static void
note_start(struct eval *eval, const struct findings *findings, const char *start)
{
	const struct policy_question *question = &eval->question;
	bool is_tool = is_search_tool(eval);

	if (!text_starts_with(start, "/"))
		return;
	const json_t *files = is_tool
	    ? rely_on_search(
		  eval, start, json_get_text(question->arguments, "glob"), question->reads_ignored)
	    : rely_on_search(
		  eval, start, searches_glob(eval, findings), searches_read_ignored(findings));

	if (files != NULL && !json_is_array(files))
		sight(eval, start, SIGHTING_CUT_FOLDER);
	if (is_tool && !text_equal(json_string_value(json_array_get(files, 0)), start))
		sight(eval, start, SIGHTING_FOLDER);
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *file = json_string_value(json_array_get(files, i));

		if (file == NULL)
			sight(eval, start, SIGHTING_CUT_FOLDER);
		else if (is_tool || searches_read_below(findings, start, file))
			sight(eval, file, SIGHTING_FILE);
	}
}

void
unfiltered_note(struct eval *eval, const struct findings *findings)
{
	const struct policy_question *question = &eval->question;
	bool is_tool = is_search_tool(eval);

	if (!question->is_unfiltered || question->names_only ||
	    !(is_tool || searches_prints_from_folders(findings)))
		return;
	/* grep and rg name the working directory among their paths if they search it. */
	for (const struct path *path = findings->paths; path != NULL; path = path->next)
		if (!path->implied || text_equal(name_after_slash(findings->words[0]->text), "git"))
			note_start(eval, findings, path->real);
	if (is_tool && findings->paths == NULL)
		note_start(eval, findings, question->root);
}

/* The agent reports real paths, so no fact is needed. The result is in `eval`'s arena. */
static struct part
judge_file(struct eval *eval, const char *tool_name, const char *file)
{
	struct policy_question question = eval->question;
	json_t *arguments = text_equal(tool_name, question.tool_name)
	    ? xcheck(json_copy((json_t *)question.arguments))
	    : xcheck(json_object());
	struct eval other;

	json_object_set_new(arguments, "path", json_text(file));
	question.tool_name = tool_name;
	question.tool = catalog_find(tool_name);
	question.arguments = arguments;
	question.facts = NULL;
	question.facts_checked = question.is_unfiltered = false;
	call_judge(&other, eval->policy, &question, PASS_CONTAINED, NULL);

	const struct part *deciding = eval_deciding_part(&other);
	struct part part = { .verdict = deciding->verdict,
		.rule = deciding->rule,
		.reason = arena_printf(&eval->arena, "%s", deciding->reason),
		.always_asks = deciding->always_asks };

	pattern_budget_add(&eval->regex_budget, &other.regex_budget);
	eval_clear(&other);
	json_decref(arguments);
	return part;
}

static struct path *
path_of(struct eval *eval, const char *real)
{
	bool looks_at_paths = eval->looks_at_paths;

	/* Without this, a link's fact would be asked for. */
	eval->looks_at_paths = false;
	struct path *path = paths_resolve(eval, &(struct workdir){ .path = "/" }, real);

	eval->looks_at_paths = looks_at_paths;
	return path;
}

/* It is spelt and remembered as a read of the path, so that one grant serves both. */
static struct part *
add_part(struct eval *eval, const struct path *path, enum verdict verdict, const char *reason)
{
	const char *read = grant_key_of_tool(eval, READ_TOOL, path);
	struct part *part = eval_add_part(
	    eval, (struct span){ .text = read, .length = strlen(read) }, verdict, reason);

	part->grant_key = read;
	part->covers = arena_printf(&eval->arena, "%s  (also by a search)", read);
	return part;
}

/* A policy without a rule on secrets counts on their being masked. A team's only adds to one. */
static bool
counts_on_masks(const struct eval *eval, const struct part *read, const struct path *path)
{
	return read->verdict == VERDICT_ALLOW && eval->policy->implicit_count == 0 &&
	    (read->rule == NULL || !rule_looks_at_paths(read->rule)) && secrets_in_file(path->name);
}

static void
add_file(struct eval *eval, const char *file, const struct part *own)
{
	const struct path *path = path_of(eval, file);
	const char *name = eval_quote(eval, paths_display(eval, path));
	const char *given = json_get_text(eval->question.arguments, "path");
	struct part read = judge_file(eval, READ_TOOL, file);

	if (is_search_tool(eval)) {
		struct part search = judge_file(eval, SEARCH_TOOL, file);

		if (search.verdict > read.verdict && search.verdict > own->verdict)
			read = search;
		read.always_asks |= search.always_asks;
	}
	if (counts_on_masks(eval, &read, path))
		read = (struct part){ .verdict = VERDICT_CONFIRM,
			.reason = "it may hold secrets, and " UNMASKED };
	/* A search of that one file has been asked about as such. */
	if (read.verdict == VERDICT_ALLOW ||
	    (given != NULL && json_object_size(eval->searched) == 1 && read.rule == own->rule))
		return;

	struct part *part = add_part(eval, path, read.verdict,
	    arena_printf(&eval->arena, "the search would read %s (%s)%s", name, read.reason,
		read.verdict == VERDICT_DENY ? "; leave it out with a narrower path or glob" : ""));

	part->rule = read.rule;
	part->always_asks = read.always_asks;
}

static void
add_folder(struct eval *eval, const char *folder, bool is_cut, const struct part *own)
{
	const struct path *path = path_of(eval, folder);
	const char *reason = "the search would read more files than can be checked, and " UNMASKED;

	/* A policy may list what can be read, and stop all else. */
	if (!is_cut) {
		struct part any =
		    judge_file(eval, READ_TOOL, arena_printf(&eval->arena, "%s/…", folder));

		if (any.verdict <= own->verdict)
			return;
		reason = arena_printf(&eval->arena,
		    "not every file that it would search may be read (%s)", any.reason);
	}
	struct part *part = add_part(eval, path, VERDICT_CONFIRM, reason);

	part->grant_key = arena_printf(&eval->arena, "%s # by a search", part->grant_key);
	part->covers = arena_printf(&eval->arena, "a client's searches of %s  (whatever it holds)",
	    paths_display(eval, path));
}

void
unfiltered_add_parts(struct eval *eval)
{
	const struct part *own = eval_deciding_part(eval);
	const char *path;
	json_t *sighting;

	if (own->verdict == VERDICT_DENY)
		return;
	json_object_foreach(eval->searched, path, sighting) {
		if (eval_gave_up(eval))
			return;
		if (json_integer_value(sighting) == SIGHTING_FILE)
			add_file(eval, path, own);
		else
			add_folder(
			    eval, path, json_integer_value(sighting) == SIGHTING_CUT_FOLDER, own);
	}
}
