#include "cli/policy/kinds.h"

#include <string.h>

#include "cli/policy/command_kind.h"
#include "cli/policy/literal.h"
#include "lib/os/path.h"
#include "lib/regex.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/tools/network.h"

#define READING_TOOLS "agent_(read_file|search|execute_command)|terminal_exec"

struct kinds {
	struct command_probes probes;
	json_t *known; /* commands' kinds, since most commands come many times */
};

struct kinds *
kinds_new(const struct policy *policy)
{
	struct kinds *kinds = xmalloc(sizeof(*kinds));

	*kinds = (struct kinds){ .known = json_object() };
	command_probes_init(&kinds->probes, policy);
	return kinds;
}

void
kinds_free(struct kinds *kinds)
{
	command_probes_clear(&kinds->probes);
	json_decref(kinds->known);
	free(kinds);
}

static json_t *
literal(const char *before, const char *text, const char *after)
{
	struct buf regex = { 0 };

	buf_puts(&regex, before);
	literal_append(&regex, text);
	buf_puts(&regex, after);
	return json_take_buf(&regex);
}

static json_t *
kind_new(const char *verb, const char *name, bool is_offered, json_t *match_take)
{
	char *text = xasprintf("%s %s", verb, name);
	json_t *kind = json_build("{s:o, s:o, s:o*, s:o}", "family", json_text(text), "covers",
	    json_text(text), "key", is_offered ? json_text(text) : NULL, "match", match_take);

	free(text);
	return kind;
}

/* A socket in the file system may be Docker's or an ssh agent's, and so lead anywhere. */
static json_t *
kind_of_host(const char *host)
{
	return kind_new("connections to", host, !text_starts_with(host, "unix:"),
	    json_build("{s:s, s:{s:o}}", "tool", NETWORK_CONNECT_TOOL, "arguments", "host",
		literal("^", host, "$")));
}

/* Not the home folder, nor a hidden one in it: they hold credentials under any name. */
static json_t *
kind_of_folder(const char *folder, const char *home)
{
	bool is_offered = home != NULL && !path_is_within(home, folder) &&
	    strchr(folder + 1, '/') != NULL &&
	    !(path_is_within(folder, home) && text_starts_with(folder + strlen(home), "/."));
	json_t *kind = kind_new("reading", folder, is_offered,
	    json_build("{s:s, s:o, s:b, s:b}", "tool", READING_TOOLS, "path",
		literal("^", folder, "(/|$)"), "read_only", true, "secret", false));

	json_object_set_new(kind, "sandboxed", json_true());
	return kind;
}

/* A rule for the whole tool would hide those that look at its arguments. */
static bool
has_finer_rule(const struct kinds *kinds, const char *tool)
{
	bool found = false;
	json_t *rule;
	size_t i;

	json_array_foreach(kinds->probes.outline, i, rule) {
		const json_t *match = json_object_get(rule, "match");
		const char *names = json_get_text(match, "tool");
		struct error ignored;

		if (text_equal(json_get_text(rule, "action"), "allow") ||
		    (json_object_get(match, "arguments") == NULL &&
			(names == NULL || json_object_get(match, "command") == NULL)))
			continue;
		struct regex *regex =
		    names != NULL ? regex_compile(names, REGEX_WHOLE, &ignored) : NULL;

		found |= regex == NULL || regex_search(regex, tool, strlen(tool)) != REGEX_NO_MATCH;
		regex_free(regex);
	}
	return found;
}

static json_t *
kind_of_command(struct kinds *kinds, const struct judged_part *part, bool contained)
{
	char *id = xasprintf("%d %d %d %s", contained, part->scopes != NULL, part->words != NULL,
	    part->words != NULL ? part->words : part->command);
	json_t *kind = json_object_get(kinds->known, id);

	if (kind == NULL) {
		kind = command_kind_new(&kinds->probes, part, contained);
		json_object_set_new_nocheck(kinds->known, id, kind);
	}
	free(id);
	return json_deep_copy(kind);
}

static json_t *
kind_of_part(
    struct kinds *kinds, const json_t *entry, const struct judged_part *part, bool contained)
{
	const char *name = json_get_or_empty(entry, "tool");
	const struct tool *tool = catalog_find(name);

	if (text_equal(name, NETWORK_CONNECT_TOOL))
		return kind_of_host(json_get_or_empty(json_object_get(entry, "arguments"), "host"));
	if (tool == NULL)
		return kind_new("the tool", name, !has_finer_rule(kinds, name),
		    json_build("{s:o}", "tool", literal("", name, "")));
	if (part->scopes != NULL && part->scopes->kind == SCOPE_FOLDER)
		return kind_of_folder(
		    part->scopes->folder, json_get_text(json_object_get(entry, "context"), "home"));
	if (tool_param(tool, PARAM_SHELL) != NULL && !(tool->traits & TOOL_INTERNAL))
		return kind_of_command(kinds, part, contained);
	return json_object();
}

json_t *
kinds_of_call(struct kinds *kinds, const json_t *entry, const struct judgement *judgement)
{
	json_t *found = json_array();

	for (size_t i = 0; i < judgement->part_count; i++)
		if (judgement->parts[i].verdict == VERDICT_CONFIRM)
			json_array_append_new(found,
			    kind_of_part(kinds, entry, &judgement->parts[i], judgement->contained));
	return found;
}

json_t *
kind_to_rule(const json_t *kind)
{
	json_t *match = json_deep_copy(json_object_get(kind, "match"));
	bool contained = json_get_bool(kind, "contained", false);
	bool sandboxed = json_get_bool(kind, "sandboxed", match == NULL && !contained);

	if (match == NULL)
		match = json_build("{s:o, s:o*, s:b, s:b}", "command", command_kind_regex(kind),
		    "contained", contained ? json_true() : NULL, "outside", false, "secret", false);
	/* What the person approved for their own clients says nothing about a token. */
	json_object_set_new(match, "caller", json_string(CALLER_LOCAL "|" CALLER_OPERATOR));
	return json_build("{s:o, s:s, s:o*}", "match", match, "action", "allow", "sandboxed",
	    sandboxed ? json_true() : NULL);
}
