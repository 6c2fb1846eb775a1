#include "agent/chat/slash/menu.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "agent/chat/calls/server_tools.h"
#include "agent/chat/defs/definitions.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/slash/context.h"
#include "agent/chat/slash/goal.h"
#include "agent/chat/slash/model.h"
#include "agent/chat/slash/undo.h"
#include "agent/chat/state/settings.h"
#include "agent/chat/turn/turn.h"
#include "agent/link/hub_call.h"
#include "agent/servers/table.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define NAME_MAX_BYTES 64
#define DESCRIPTION_BYTES 200
#define SCAFFOLD_PATH ".opencode/agent/%s.md"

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
	slash_reply(call, data_take, "%s", buf_text(text));
	buf_free(text);
}

static void
slash_help(struct slash *call)
{
	json_t *menu = menu_describe(call->agent), *command;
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
list_agents(struct slash *call)
{
	json_t *menu = menu_describe(call->agent);
	struct buf text = { 0 };

	put_agents(&text, menu, "You can choose, with `/agents NAME`:\n", PROFILE_FOR_CHAT);
	put_agents(&text, menu, "\nThe model can delegate to:\n", PROFILE_FOR_TASK);
	put_problems(&text, menu);
	reply_with(call, &text, menu);
}

static const char *
new_agent_name(const struct slash *call)
{
	return text_skip_blanks(call->arguments + strlen("new"));
}

static void
on_scaffold_held(json_t *approval, void *arg)
{
	struct slash *call = arg;

	chat_emit(call->chat, "approval",
	    json_build("{s:s, s:O}", "call_id", call->message->id, "approval", approval));
}

static void
on_scaffold_written(const struct hub_call_outcome *outcome, void *call)
{
	char *path = xasprintf(SCAFFOLD_PATH, new_agent_name(call));

	if (outcome->result == NULL)
		slash_fail(call, &outcome->err);
	else
		slash_reply(call, json_build("{s:s}", "path", path),
		    "Created `%s`. Edit it; it is picked up at once.", path);
	free(path);
}

static void
on_scaffold_abandoned(void *hub_call)
{
	hub_call_cancel(hub_call);
}

static void
define_agent(struct slash *call)
{
	static const struct hub_call_handlers handlers = { on_scaffold_held, on_scaffold_written };
	const struct message *message = call->message;
	const char *name = new_agent_name(call);

	if (*name == '\0' || name[strspn(name, NAME_CHARACTERS)] != '\0' ||
	    strlen(name) > NAME_MAX_BYTES) {
		slash_failf(call, ERR_BAD_REQUEST,
		    "/agents new takes a name of at most %d letters, digits, - and _",
		    NAME_MAX_BYTES);
		return;
	}
	char *path = xasprintf(SCAFFOLD_PATH, name), *absolute = path_join(call->agent->root, path);
	json_t *arguments = json_build("{s:s, s:s}", "path", path, "content", scaffold);
	struct hub_call_request request = { message->authority.ticket, message->authority.mode,
		json_get_bool(message->profile, "read_only", false), "agent_write_file",
		arguments };

	if (access(absolute, F_OK) == 0)
		slash_failf(
		    call, ERR_CONFLICT, "%s exists already; edit it, or choose another name", path);
	else
		slash_on_abandoned(call, on_scaffold_abandoned,
		    hub_call_start(call->agent, &request, &handlers, call));
	free(path);
	json_decref(arguments);
	free(absolute);
}

static void
choose_agent(struct slash *call)
{
	struct error err;
	json_t *profile = profiles_find(call->agent, call->arguments, PROFILE_FOR_CHAT, &err);
	const char *name = json_get_or_empty(profile, "name");

	if (profile == NULL) {
		slash_fail(call, &err);
		return;
	}
	turn_narrow(call->chat, MODE_BYPASS, profile);
	settings_set(call->chat, "agent", name);
	slash_reply(call, NULL, "This chat's agent is now %s.", name);
	json_decref(profile);
}

static void
slash_agents(struct slash *call)
{
	if (*call->arguments == '\0')
		list_agents(call);
	else if (text_equal(call->arguments, "new") || text_starts_with(call->arguments, "new "))
		define_agent(call);
	else
		choose_agent(call);
}

static void
slash_skills(struct slash *call)
{
	json_t *skills = definitions_load_skills(call->agent), *skill;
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
on_servers_started(const json_t *tools UNUSED, void *arg)
{
	struct slash *call = arg;
	json_t *servers = servers_describe(call->agent->servers), *server;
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
on_listing_abandoned(void *query)
{
	server_tools_cancel(query);
}

static void
slash_mcp(struct slash *call)
{
	struct server_tools_query *query =
	    server_tools_list(call->chat, &call->message->authority, on_servers_started, call);

	if (query != NULL)
		slash_on_abandoned(call, on_listing_abandoned, query);
	else
		on_servers_started(NULL, call);
}

/* clang-format off */
static const struct slash_command builtins[] = {
	{ "agents", "[NAME | new NAME]", "List the agents, choose one, or define a new one.", slash_agents },
	{ "clear", NULL, "Start afresh: the model forgets this chat.", slash_clear, .exclusive = true },
	{ "compact", "[WHAT TO KEEP]", "Replace the conversation by a summary.", slash_compact, .exclusive = true },
	{ "effort", "[LEVEL]", "Show or set how hard the model thinks.", slash_effort },
	{ "file", "[PATH]", "Toggle a file that goes along with the next message.", slash_file },
	{ "goal", "OBJECTIVE | edit OBJECTIVE | pause | stop | resume | clear", "Work on until a judge finds the goal met.", slash_goal },
	{ "help", NULL, "List the commands.", slash_help },
	{ "mcp", NULL, "Show the workspace's MCP servers.", slash_mcp },
	{ "model", "[ID | load ID | eject ID]", "List the models, or choose one.", slash_model },
	{ "redo", "[rest]", "Bring back what the last /undo took.", slash_redo, .exclusive = true },
	{ "skills", NULL, "List the skills.", slash_skills },
	{ "undo", "[rest | all]", "Take back the last turn's changes to the workspace.", slash_undo, .exclusive = true },
};
/* clang-format on */

static const struct slash_command *
find_builtin(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(builtins); i++)
		if (strcasecmp(builtins[i].name, name) == 0)
			return &builtins[i];
	return NULL;
}

/* By name. A defined command hides a skill of its name. */
static json_t *
load_commands_and_skills(struct agent *agent)
{
	json_t *commands = definitions_load_commands(agent),
	       *skills = definitions_load_skills(agent), *skill;
	size_t i;

	json_array_foreach(skills, i, skill)
		if (json_object_get(commands, json_get_or_empty(skill, "name")) == NULL)
			json_object_set(commands, json_get_or_empty(skill, "name"), skill);
	json_decref(skills);
	return commands;
}

static json_t *
describe_agents(struct agent *agent, json_t *problems)
{
	json_t *profiles = profiles_load(agent), *list = json_array(), *profile;
	const char *name;

	json_object_foreach(profiles, name, profile) {
		if (json_object_get(profile, "problem") != NULL)
			json_array_append(problems, json_object_get(profile, "problem"));
		else if (profile_serves(profile, PROFILE_FOR_ANY) &&
		    !json_get_bool(profile, "hidden", false))
			json_array_append_new(list,
			    json_build("{s:s, s:s, s:s, s:s, s:s*, s:s*}", "name", name,
				"description", json_get_or_empty(profile, "description"), "mode",
				json_get_or_empty(profile, "mode"), "source",
				json_get_or_empty(profile, "source"), "path",
				json_get_text(profile, "path"), "model",
				json_get_text(profile, "model")));
	}
	json_decref(profiles);
	return list;
}

static json_t *
describe_commands(struct agent *agent, json_t *problems)
{
	json_t *commands = load_commands_and_skills(agent), *list = json_array(), *command;
	const char *name;

	for (const struct slash_command *own = builtins; own < builtins + COUNT_OF(builtins); own++)
		json_array_append_new(list,
		    json_build("{s:s, s:s?, s:s, s:s}", "name", own->name, "hint", own->hint,
			"description", own->description, "source", "built-in"));
	json_object_foreach(commands, name, command) {
		if (json_object_get(command, "problem") != NULL)
			json_array_append(problems, json_object_get(command, "problem"));
		else if (find_builtin(name) == NULL)
			json_array_append_new(list,
			    json_build("{s:s, s:n, s:s, s:s, s:s}", "name", name, "hint",
				"description", json_get_or_empty(command, "description"), "source",
				json_object_get(command, "body") != NULL ? "command" : "skill",
				"path", json_get_or_empty(command, "path")));
	}
	json_decref(commands);
	return list;
}

json_t *
menu_describe(struct agent *agent)
{
	json_t *problems = json_array();
	json_t *agents = describe_agents(agent, problems),
	       *commands = describe_commands(agent, problems);

	return json_build("{s:o, s:o, s:o, s:o}", "default_agent",
	    json_text(profiles_default(agent)), "agents", agents, "commands", commands, "problems",
	    problems);
}

static int
bind_agent(struct agent *agent, json_t *command, struct error *err)
{
	const char *name = json_get_text(command, "agent");

	if (name == NULL) {
		if (json_get_bool(command, "subtask", false))
			json_object_set_new(command, "subagent", json_string("general"));
		return 0;
	}
	json_t *profile = profiles_find(agent, name, PROFILE_FOR_ANY, err);
	if (profile == NULL)
		return error_set(
		    err, err->code, "%s: %s", json_get_or_empty(command, "path"), err->message);
	if (json_get_bool(command, "subtask", !profile_serves(profile, PROFILE_FOR_CHAT)))
		json_object_set(command, "subagent", json_object_get(profile, "name"));
	else
		json_object_set(command, "profile", profile);
	json_decref(profile);
	return 0;
}

static int
resolve_defined(struct agent *agent, struct message *message, const char *name, struct error *err)
{
	json_t *commands = load_commands_and_skills(agent);

	message->command = json_incref(definitions_find(commands, name));
	json_decref(commands);
	if (json_object_get(message->command, "problem") != NULL)
		return error_set(
		    err, ERR_BAD_REQUEST, "%s", json_get_or_empty(message->command, "problem"));
	if (message->command != NULL)
		return bind_agent(agent, message->command, err);
	/* A message may well begin with a path. */
	if (strpbrk(name, "/.") != NULL)
		return 0;
	return error_set(err, ERR_BAD_REQUEST,
	    "there is no command /%.100s; /help lists them. To send this as text, begin with a space",
	    name);
}

int
menu_resolve(struct agent *agent, struct message *message, struct error *err)
{
	const char *text = message->text;

	if (text[0] != '/' || (!isalnum((unsigned char)text[1]) && (unsigned char)text[1] < 0x80))
		return 0;

	char *name = xstrndup(text + 1, strcspn(text + 1, " \t\r\n"));
	message->arguments = text_trimmed(text + 1 + strlen(name));
	message->builtin = find_builtin(name);

	int status = message->builtin != NULL ? 0 : resolve_defined(agent, message, name, err);
	free(name);
	return status;
}
