#include "agent/chat/slash/lists.h"

#include <string.h>
#include <unistd.h>

#include "agent/chat/calls/server_tools.h"
#include "agent/chat/defs/definitions.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/slash/menu.h"
#include "agent/link/hub_call.h"
#include "agent/servers/table.h"
#include "lib/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define NAME_MAX_BYTES 64
#define DESCRIPTION_BYTES 200

static const char scaffold[] =
    "---\n"
    "description: Say what this agent is for; the model delegates by it\n"
    "mode: all # primary: in the picker; subagent: for the model; all: both\n"
    "# model: MODEL-ID\n"
    "# effort: low\n"
    "# tools:\n"
    "#   edit: false\n"
    "#   bash: false\n"
    "---\n"
    "You are a specialist. Describe here how this agent should work.\n";

/* A slash command that waits for the hub. */
struct hub_wait {
	struct slash *call;
	struct hub_call *gate;
	struct server_tools_query *query;
	char *path;
};

static void
hub_wait_free(void *arg)
{
	struct hub_wait *wait = arg;

	hub_call_cancel(wait->gate);
	server_tools_cancel(wait->query);
	free(wait->path);
	free(wait);
}

static struct hub_wait *
hub_wait_new(struct slash *call)
{
	struct hub_wait *wait = xcalloc(1, sizeof(*wait));

	wait->call = call;
	slash_on_abandoned(call, hub_wait_free, wait);
	return wait;
}

static void
put_description(struct buf *text, const json_t *entry)
{
	char *line = text_headline(json_get_or_empty(entry, "description"), DESCRIPTION_BYTES);

	buf_printf(text, "%s%s\n", *line != '\0' ? ": " : "", line);
	free(line);
}

static void
put_problems(struct buf *text, const json_t *menu)
{
	json_t *problem;
	size_t i;

	json_array_foreach(json_object_get(menu, "problems"), i, problem)
		buf_printf(
		    text, "%s- %s\n", i == 0 ? "\nNot loaded:\n" : "", json_string_value(problem));
}

static void
reply_with(struct slash *call, struct buf *text, json_t *data_take)
{
	buf_truncate(text, text_trim_end(buf_text(text), text->length));
	slash_reply(call, buf_text(text), data_take);
	buf_free(text);
}

void
slash_help(struct agent *agent, struct slash *call, const char *arguments UNUSED)
{
	json_t *menu = menu_describe(agent, slash_builtins(call)), *command;
	struct buf text = { 0 };
	size_t i;

	json_array_foreach(json_object_get(menu, "commands"), i, command) {
		const char *hint = json_get_or_empty(command, "hint");

		buf_printf(&text, "- `/%s%s%s`", json_get_or_empty(command, "name"),
		    *hint != '\0' ? " " : "", hint);
		put_description(&text, command);
	}
	put_problems(&text, menu);
	reply_with(call, &text, menu);
}

static void
put_agents(struct buf *text, const json_t *menu, const char *heading, enum profile_use use)
{
	json_t *profile;
	size_t i;

	buf_puts(text, heading);
	json_array_foreach(json_object_get(menu, "agents"), i, profile) {
		if (profile_serves(profile, use)) {
			buf_printf(text, "- **%s**", json_get_or_empty(profile, "name"));
			put_description(text, profile);
		}
	}
}

static void
list_agents(struct agent *agent, struct slash *call)
{
	json_t *menu = menu_describe(agent, slash_builtins(call));
	struct buf text = { 0 };

	put_agents(&text, menu, "You can choose, with `/agents NAME`:\n", PROFILE_FOR_CHAT);
	put_agents(&text, menu, "\nThe model can delegate to:\n", PROFILE_FOR_TASK);
	put_problems(&text, menu);
	reply_with(call, &text, menu);
}

static void
on_scaffold_held(json_t *approval, void *arg)
{
	struct hub_wait *wait = arg;

	chat_emit(slash_chat(wait->call), "approval",
	    json_build(
		"{s:s, s:O}", "call_id", slash_message(wait->call)->id, "approval", approval));
}

static void
on_scaffold_written(const struct hub_call_outcome *ending, void *arg)
{
	struct hub_wait *wait = arg;
	struct buf text = { 0 };

	wait->gate = NULL;
	if (ending->result == NULL) {
		slash_fail(wait->call, &ending->err);
	} else {
		buf_printf(&text, "Created `%s`. Edit it; it is picked up at once.", wait->path);
		reply_with(wait->call, &text, json_build("{s:s}", "path", wait->path));
	}
	hub_wait_free(wait);
}

static void
define_agent(struct agent *agent, struct slash *call, const char *name)
{
	static const struct hub_call_handlers handlers = { on_scaffold_held, on_scaffold_written };
	const struct message *message = slash_message(call);

	if (*name == '\0' || name[strspn(name, NAME_CHARACTERS)] != '\0' ||
	    strlen(name) > NAME_MAX_BYTES) {
		slash_failf(call, ERR_BAD_REQUEST,
		    "/agents new takes a name of at most %d letters, digits, - and _",
		    NAME_MAX_BYTES);
		return;
	}
	struct hub_wait *wait = hub_wait_new(call);
	wait->path = xasprintf(".opencode/agent/%s.md", name);

	char *absolute = xasprintf("%s/%s", agent->root, wait->path);
	json_t *arguments = json_build("{s:s, s:s}", "path", wait->path, "content", scaffold);

	if (access(absolute, F_OK) == 0) {
		slash_failf(call, ERR_CONFLICT,
		    "%s exists already; edit it, or choose another name", wait->path);
		hub_wait_free(wait);
	} else {
		wait->gate = hub_call_start(agent,
		    &(struct hub_call_request){ message->authority.ticket, message->authority.mode,
			json_get_bool(message->profile, "read_only", false), "agent_write_file",
			arguments },
		    &handlers, wait);
	}
	json_decref(arguments);
	free(absolute);
}

static void
choose_agent(struct agent *agent, struct slash *call, const char *name)
{
	struct buf text = { 0 };
	struct error err;
	json_t *profile = profiles_find(agent, name, PROFILE_FOR_CHAT, &err);

	if (profile == NULL) {
		slash_fail(call, &err);
		return;
	}
	slash_set(call, "agent", json_get_or_empty(profile, "name"));
	buf_printf(&text, "This chat's agent is now %s.", json_get_or_empty(profile, "name"));
	reply_with(call, &text, NULL);
	json_decref(profile);
}

void
slash_agents(struct agent *agent, struct slash *call, const char *arguments)
{
	if (*arguments == '\0')
		list_agents(agent, call);
	else if (text_equal(arguments, "new") || text_starts_with(arguments, "new "))
		define_agent(agent, call, text_skip_blanks(arguments + 3));
	else
		choose_agent(agent, call, arguments);
}

void
slash_skills(struct agent *agent, struct slash *call, const char *arguments UNUSED)
{
	json_t *skills = definitions_load_skills(agent), *skill;
	struct buf text = { 0 };
	size_t i;

	json_array_foreach(skills, i, skill) {
		buf_printf(&text, "- **%s** (%s, `%s`)", json_get_or_empty(skill, "name"),
		    json_get_or_empty(skill, "source"), json_get_or_empty(skill, "path"));
		put_description(&text, skill);
	}
	if (text.length == 0)
		buf_puts(&text, "There are no skills. Add one as `.opencode/skill/NAME/SKILL.md`.");
	reply_with(call, &text, json_build("{s:o}", "skills", skills));
}

static const char *
mark_of(const char *state)
{
	return text_equal(state, "connected") ? "🟢" : text_equal(state, "failed") ? "🔴" : "🟡";
}

static void
list_servers(struct agent *agent, struct slash *call)
{
	json_t *servers = servers_describe(agent->servers), *server;
	struct buf text = { 0 };
	size_t i;

	json_array_foreach(servers, i, server) {
		buf_printf(&text, "- %s **%s** %s", mark_of(json_get_or_empty(server, "state")),
		    json_get_or_empty(server, "name"), json_get_or_empty(server, "state"));
		if (json_get_text(server, "target") != NULL)
			buf_printf(&text, " (%s: `%s`)", json_get_or_empty(server, "transport"),
			    json_get_or_empty(server, "target"));
		buf_printf(&text, "%s%s\n",
		    *json_get_or_empty(server, "reason") != '\0' ? ": " : "",
		    json_get_or_empty(server, "reason"));
	}
	if (text.length == 0)
		buf_puts(&text, "There are no MCP servers. Add one to `.mcp.json`.");
	reply_with(call, &text, json_build("{s:o}", "servers", servers));
}

static void
on_servers_started(const json_t *tools UNUSED, void *arg)
{
	struct hub_wait *wait = arg;

	wait->query = NULL;
	list_servers(slash_chat(wait->call)->agent, wait->call);
	hub_wait_free(wait);
}

void
slash_mcp(struct agent *agent UNUSED, struct slash *call, const char *arguments UNUSED)
{
	struct hub_wait *wait = hub_wait_new(call);

	wait->query = server_tools_list(
	    slash_chat(call), &slash_message(call)->authority, on_servers_started, wait);
	if (wait->query == NULL)
		on_servers_started(NULL, wait);
}
