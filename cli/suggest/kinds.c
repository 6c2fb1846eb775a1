#include "cli/suggest/kinds.h"

#include <string.h>

#include "cli/policy/literal.h"
#include "cli/suggest/command_kind.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/tools/network.h"

#define READ_TOOL "agent_read_file"

/* They show no file that they are not given by name. A search would meet a .env below. */
static const char *const readers[] = { "cat", "cd", "find", "head", "ls", "nl", "sed", "tail",
	"wc" };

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
kind_new(const char *verb, const char *name, bool is_offered, json_t *members_take)
{
	json_t *text = json_sprintf("%s %s", verb, name);

	json_object_update_new(members_take,
	    json_build("{s:O, s:O, s:O*}", "family", text, "covers", text, "key",
		is_offered ? text : NULL));
	json_decref(text);
	return members_take;
}

/* A socket in the file system may be Docker's or an ssh agent's, and so lead anywhere. */
static json_t *
kind_of_host(const char *host)
{
	return kind_new("connections to", host, !text_starts_with(host, "unix:"),
	    json_build("{s:[s], s:s, s:{s:s, s:{s:o}}}", "tools", NETWORK_CONNECT_TOOL, "host",
		host, "match", "tool", NETWORK_CONNECT_TOOL, "arguments", "host",
		literal("^", host, "$")));
}

static json_t *
kind_of_foreign_tool(const char *name)
{
	return kind_new("the tool", name, true,
	    json_build("{s:[s], s:b, s:{s:o}}", "tools", name, "foreign", true, "match", "tool",
		literal("", name, "")));
}

static void
limit_to_readers(json_t *kind)
{
	json_t *starts = json_array();
	struct buf regex = { 0 };

	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		json_array_append_new(starts, json_string(readers[i]));
		buf_printf(&regex, "%s%s", i == 0 ? "^(" : "|", readers[i]);
	}
	buf_puts(&regex, ")( |$)");
	json_object_set_new(json_object_get(kind, "match"), "command", json_take_buf(&regex));
	json_object_update_new(kind,
	    json_build("{s:[s, s, s], s:o, s:b}", "tools", SHELL_TOOLS, "starts", starts,
		"sandboxed", true));
}

/* None in the home folder's hidden ones, which hold credentials under any name. */
static json_t *
kind_of_folder(const char *folder, const char *home, const struct tool *tool)
{
	bool by_command = tool_param(tool, PARAM_SHELL) != NULL;
	bool is_offered = home != NULL && (by_command || text_equal(tool->name, READ_TOOL)) &&
	    !(path_is_within(folder, home) && text_starts_with(folder + strlen(home), "/."));
	json_t *kind = kind_new(by_command ? "cat, ls and the like in" : "reading files in", folder,
	    is_offered,
	    json_build("{s:[s], s:b, s:{s:s*, s:o, s:b, s:b}}", "tools", READ_TOOL, "reads", true,
		"match", "tool", by_command ? NULL : READ_TOOL, "path",
		literal("^", folder, "(/|$)"), "read_only", true, "secret", false));

	json_object_set_new(kind, "family", json_sprintf("reading %s", folder));
	if (by_command)
		limit_to_readers(kind);
	return kind;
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
		return kind_of_foreign_tool(name);
	if (part->scopes != NULL && part->scopes->kind == SCOPE_FOLDER)
		return kind_of_folder(part->scopes->folder,
		    json_get_text(json_object_get(entry, "context"), "home"), tool);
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
