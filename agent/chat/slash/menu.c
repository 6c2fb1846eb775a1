#include "agent/chat/slash/menu.h"

#include <ctype.h>
#include <string.h>

#include "agent/chat/calls/extras.h"
#include "agent/chat/defs/load.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/slash/slash.h"
#include "lib/text.h"

/* By name. A defined command hides a skill of its name. */
static json_t *
load_commands_and_skills(struct agent *agent)
{
	json_t *commands = definitions_load_commands(agent), *skills = extras_skills(agent), *skill;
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
	json_t *roles = roles_load(agent), *list = json_array(), *role;
	const char *name;

	json_object_foreach(roles, name, role) {
		if (json_object_get(role, "problem") != NULL)
			json_array_append(problems, json_object_get(role, "problem"));
		else if (role_serves(role, ROLE_FOR_ANY) && !json_get_bool(role, "hidden", false))
			json_array_append_new(list,
			    json_build("{s:s, s:s, s:s, s:s, s:s*, s:s*}", "name", name,
				"description", json_get_or_empty(role, "description"), "mode",
				json_get_or_empty(role, "mode"), "source",
				json_get_or_empty(role, "source"), "path",
				json_get_text(role, "path"), "model",
				json_get_text(role, "model")));
	}
	json_decref(roles);
	return list;
}

static json_t *
describe_commands(struct agent *agent, json_t *problems)
{
	json_t *commands = load_commands_and_skills(agent), *list = json_array(), *command;
	const char *name;

	for (const struct slash_command *own = slash_commands; own->name != NULL; own++)
		json_array_append_new(list,
		    json_build("{s:s, s:s?, s:s, s:s}", "name", own->name, "hint", own->hint,
			"description", own->description, "source", "built-in"));
	json_object_foreach(commands, name, command) {
		if (json_object_get(command, "problem") != NULL)
			json_array_append(problems, json_object_get(command, "problem"));
		else if (slash_find(name) == NULL)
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

	return json_build("{s:o, s:o, s:o, s:o}", "default_agent", json_text(roles_default(agent)),
	    "agents", agents, "commands", commands, "problems", problems);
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
	json_t *role = roles_find(agent, name, ROLE_FOR_ANY, err);
	if (role == NULL)
		return error_set(
		    err, err->code, "%s: %s", json_get_or_empty(command, "path"), err->message);
	if (json_get_bool(command, "subtask", !role_serves(role, ROLE_FOR_CHAT)))
		json_object_set(command, "subagent", json_object_get(role, "name"));
	else
		json_object_set(command, "role", role);
	json_decref(role);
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
	message->builtin = slash_find(name);

	int status = message->builtin != NULL ? 0 : resolve_defined(agent, message, name, err);
	free(name);
	return status;
}
