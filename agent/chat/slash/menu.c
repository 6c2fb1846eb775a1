#include "agent/chat/slash/menu.h"

#include <ctype.h>
#include <string.h>

#include "agent/chat/defs/definitions.h"
#include "agent/chat/defs/profiles.h"
#include "lib/text.h"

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
describe_commands(struct agent *agent, const struct slash_command *builtins, json_t *problems)
{
	json_t *commands = load_commands_and_skills(agent), *list = json_array(), *command;
	const char *name;

	for (const struct slash_command *own = builtins; own->name != NULL; own++)
		json_array_append_new(list,
		    json_build("{s:s, s:s?, s:s, s:s}", "name", own->name, "hint", own->hint,
			"description", own->description, "source", "built-in"));
	json_object_foreach(commands, name, command) {
		if (json_object_get(command, "problem") != NULL)
			json_array_append(problems, json_object_get(command, "problem"));
		else if (slash_find(builtins, name) == NULL)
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
menu_describe(struct agent *agent, const struct slash_command *builtins)
{
	json_t *problems = json_array();
	json_t *agents = describe_agents(agent, problems),
	       *commands = describe_commands(agent, builtins, problems);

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
menu_resolve(struct agent *agent, const struct slash_command *builtins, struct message *message,
    struct error *err)
{
	const char *text = message->text;

	if (text[0] != '/' || (!isalnum((unsigned char)text[1]) && (unsigned char)text[1] < 0x80))
		return 0;

	char *name = xstrndup(text + 1, strcspn(text + 1, " \t\r\n"));
	message->arguments = text_trimmed(text + 1 + strlen(name));
	message->builtin = slash_find(builtins, name);

	int status = message->builtin != NULL ? 0 : resolve_defined(agent, message, name, err);
	free(name);
	return status;
}
