#include "agent/chat/calls/toolset.h"

#include "agent/chat/defs/definitions.h"
#include "agent/chat/defs/permissions.h"
#include "agent/chat/defs/profiles.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/chat.h"

#define SKILLS_MAX_BYTES 1500
#define SUBAGENTS_MAX_BYTES 700

bool
toolset_takes(const struct tool *tool)
{
	return (tool->traits & (TOOL_NO_WORKSPACE | TOOL_INTERNAL)) == 0 &&
	    tool->chat.offer != OFFER_NEVER;
}

const char *
toolset_name_at(const json_t *tools, size_t index)
{
	return json_get_text(json_object_get(json_array_get(tools, index), "function"), "name");
}

static void
add(const struct conversation *conv, json_t *tools, const char *name, const char *description,
    json_t *schema_take)
{
	if (permissions_judge(conv->chat->agent, conv->profiles, name, NULL) != PERMISSION_DENY)
		json_array_append_new(tools,
		    json_build("{s:s, s:{s:s, s:o, s:O}}", "type", "function", "function", "name",
			name, "description", json_text(description), "parameters", schema_take));
	json_decref(schema_take);
}

/* Bounds and defaults cost bytes, and some templates cannot render a list of types. */
static json_t *
trimmed_schema(const struct tool *tool)
{
	if (tool->chat.schema != NULL)
		return xcheck(json_loads(tool->chat.schema, 0, NULL));

	json_t *schema = arguments_schema(tool, false), *property;
	json_t *properties = json_object_get(schema, "properties");
	const char *name;
	void *next;

	json_object_foreach_safe(properties, next, name, property) {
		json_object_del(property, "minimum");
		json_object_del(property, "maximum");
		json_object_del(property, "default");
		if (json_is_array(json_object_get(property, "type")))
			json_object_set(
			    property, "type", json_array_get(json_object_get(property, "type"), 0));
		if (tool_names_include(tool->chat.omit, name))
			json_object_del(properties, name);
	}
	return schema;
}

/* `more` is added to its summary. */
static void
add_declared(
    const struct conversation *conv, json_t *tools, const struct tool *tool, const char *more)
{
	/* The skills on offer are only those that the profiles can use. */
	if ((tool->traits & TOOL_CHANGES) != 0 && profiles_are_read_only(conv->profiles) &&
	    tool->chat.offer != OFFER_WITH_SKILLS)
		return;

	char *description = xasprintf("%s%s", tool->summary, more);
	add(conv, tools, tool->name, description, trimmed_schema(tool));
	free(description);
}

static void
add_from_catalog(
    const struct conversation *conv, json_t *tools, enum tool_offer offer, const char *more)
{
	const struct tool *tool;

	for (int order = -OFFER_ORDER_MAX; order <= OFFER_ORDER_MAX; order++)
		for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++)
			if (tool->chat.offer == offer && tool->chat.order == order &&
			    toolset_takes(tool))
				add_declared(conv, tools, tool, more);
}

/* Lists {name, description} in `max` bytes; descriptions shrink first. True if none was cut. */
static bool
list_within(struct buf *out, const json_t *entries, size_t max)
{
	size_t width = 1024, count = json_array_size(entries), i;
	bool whole;

	do {
		buf_truncate(out, 0);
		whole = true;
		for (i = 0; i < count && out->length <= max; i++) {
			const json_t *entry = json_array_get(entries, i);
			char *line = text_headline(json_get_or_empty(entry, "description"), width);

			whole &= !text_ends_with(line, "…");
			buf_printf(out, "\n- %.80s", json_get_or_empty(entry, "name"));
			if (width > 0 && *line != '\0')
				buf_printf(out, ": %s", line);
			free(line);
		}
		if (width == 0)
			break;
		width = width > 24 ? width * 3 / 4 : 0;
	} while (out->length > max);
	return whole && i == count;
}

/* A profile that changes nothing can still read those that are only a page. */
static json_t *
usable_skills(const struct conversation *conv)
{
	json_t *skills = definitions_load_skills(conv->chat->agent);

	for (size_t i = json_array_size(skills); profiles_are_read_only(conv->profiles) && i-- > 0;)
		if (!text_equal(json_get_text(json_array_get(skills, i), "type"), "markdown"))
			json_array_remove(skills, i);
	return skills;
}

static void
add_skills(const struct conversation *conv, json_t *tools)
{
	json_t *skills = usable_skills(conv);
	struct buf list = { 0 };
	bool whole = list_within(&list, skills, SKILLS_MAX_BYTES);

	if (json_array_size(skills) > 0)
		add_from_catalog(conv, tools, OFFER_WITH_SKILLS, list.data);
	if (!whole)
		add_from_catalog(conv, tools, OFFER_WITH_MANY_SKILLS, "");
	buf_free(&list);
	json_decref(skills);
}

static void
add_task(const struct conversation *conv, json_t *tools)
{
	json_t *profiles = profiles_load(conv->chat->agent), *subagents = json_array(), *profile;
	struct buf list = { 0 };
	const char *name;

	json_object_foreach(profiles, name, profile)
		if (profile_serves(profile, PROFILE_FOR_TASK))
			json_array_append(subagents, profile);
	list_within(&list, subagents, SUBAGENTS_MAX_BYTES);
	if (json_array_size(subagents) > 0)
		add_declared(conv, tools, catalog_find_for_chat(CHAT_TASK_TOOL), buf_text(&list));
	buf_free(&list);
	json_decref(subagents);
	json_decref(profiles);
}

/* Where their schemas would crowd out the conversation, the model looks them up instead. */
static void
add_server_tools(const struct conversation *conv, json_t *tools, const json_t *server_tools)
{
	json_t *direct = json_array(), *tool;
	size_t i;

	json_array_foreach(server_tools, i, tool)
		if (json_is_object(json_object_get(tool, "inputSchema")))
			add(conv, direct, json_get_or_empty(tool, "name"),
			    json_get_or_empty(tool, "description"),
			    json_incref(json_object_get(tool, "inputSchema")));
	if (json_format_length(direct) <= conv->context_length)
		json_array_extend(tools, direct);
	else
		add_from_catalog(conv, tools, OFFER_WITH_MANY_SERVER_TOOLS, "");
	json_decref(direct);
}

json_t *
toolset_offer(const struct conversation *conv, const json_t *server_tools)
{
	json_t *tools = json_array();

	add_from_catalog(conv, tools, OFFER_ALWAYS, "");
	add_skills(conv, tools);
	if (conv->task == NULL) {
		add_declared(conv, tools, catalog_find_for_chat(CHAT_TODO_TOOL), "");
		add_task(conv, tools);
	}
	if (!profiles_are_read_only(conv->profiles))
		add_server_tools(conv, tools, server_tools);
	return tools;
}
