#include "agent/chat/defs/profiles.h"

#include <strings.h>

#include "agent/chat/defs/definitions.h"
#include "agent/chat/defs/permissions.h"
#include "lib/text.h"

static const struct {
	const char *name, *mode, *description, *body;
	bool read_only;
} built_in[] = {
	{ "build", "primary", "Reads, edits and runs whatever the task needs." },
	{ "plan", "primary", "Changes nothing: investigates, and proposes a plan.",
	    "You are a planning agent. You cannot change anything or run commands. Read and search what you need, then propose a short, concrete plan.",
	    true },
	{ "explore", "subagent", "searches and reads; changes nothing",
	    "You explore a code base for another agent. Search and read what you need, then answer briefly, with paths and line numbers.",
	    true },
	{ "general", "subagent", "does a self-contained task" },
};

static int
copy_number(
    json_t *profile, const struct node *front, const char *key, const char *as, struct error *err)
{
	const struct node *node = node_find(front, key);
	double number;

	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (node->kind != NODE_TEXT || !text_to_number(node->text, &number) || number < 0 ||
	    number > 10000)
		return error_set(err, ERR_BAD_REQUEST, "%d: %s must be a number from 0 to 10000",
		    node->line, key);
	return json_object_set_new(profile, as, json_real(number));
}

static int
read_mode(json_t *profile, const struct node *node, struct error *err)
{
	static const char *const modes[] = { "primary", "subagent", "all" };

	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	for (size_t i = 0; node->kind == NODE_TEXT && i < COUNT_OF(modes); i++)
		if (strcasecmp(node->text, modes[i]) == 0)
			return json_object_set_new(profile, "mode", json_string(modes[i]));
	return error_set(
	    err, ERR_BAD_REQUEST, "%d: mode must be primary, subagent or all", node->line);
}

static int
read_profile(json_t *profile, const struct node *front, struct error *err)
{
	return definition_copy_text(profile, front, "name", err) == -1 ||
		definition_copy_bool(profile, front, "hidden", err) == -1 ||
		definition_copy_bool(profile, front, "disable", err) == -1 ||
		definition_copy_model(profile, front, err) == -1 ||
		read_mode(profile, node_find(front, "mode"), err) == -1 ||
		copy_number(profile, front, "temperature", "temperature", err) == -1 ||
		copy_number(profile, front, "top_p", "top_p", err) == -1 ||
		copy_number(profile, front, "maxSteps", "steps", err) == -1 ||
		copy_number(profile, front, "steps", "steps", err) == -1 ||
		permissions_read(profile, front, err) == -1
	    ? -1
	    : 0;
}

/* A file named after a built-in profile changes it, but plan stays read-only. */
static void
add_defined(json_t *profiles, json_t *profile)
{
	json_t *base = definitions_find(profiles, json_get_or_empty(profile, "name"));

	if (json_get_bool(profile, "disable", false)) {
		if (base != NULL)
			json_object_set_new(base, "mode", json_string("disabled"));
		return;
	}
	if (base == NULL) {
		base = json_build("{s:O, s:s, s:s}", "name", json_object_get(profile, "name"),
		    "mode", "all", "description", "");
		json_object_set_new(profiles, json_get_or_empty(profile, "name"), base);
	}
	json_object_del(profile, "name");
	if (*json_get_or_empty(profile, "body") == '\0')
		json_object_del(profile, "body");
	if (*json_get_or_empty(profile, "description") == '\0')
		json_object_del(profile, "description");
	json_object_update(base, profile);
	json_object_set_new(base, "source", json_string("project"));
}

const char *
profiles_default(const struct agent *agent)
{
	const char *name = json_get_or_empty(agent->options->settings, "default_agent");

	return *name != '\0' ? name : "build";
}

json_t *
profiles_load(struct agent *agent)
{
	json_t *profiles = json_object(), *defined = definitions_load(agent, "agent", read_profile),
	       *profile;
	const char *name;

	for (size_t i = 0; i < COUNT_OF(built_in); i++)
		json_object_set_new(profiles, built_in[i].name,
		    json_build("{s:s, s:s, s:s, s:s, s:s*, s:b}", "name", built_in[i].name, "mode",
			built_in[i].mode, "description", built_in[i].description, "source",
			"built-in", "body", built_in[i].body, "read_only", built_in[i].read_only));
	json_object_foreach(defined, name, profile)
		add_defined(profiles, profile);
	json_decref(defined);
	return profiles;
}

bool
profile_serves(const json_t *profile, enum profile_use use)
{
	const char *mode = json_get_text(profile, "mode");

	return json_object_get(profile, "problem") == NULL &&
	    (text_equal(mode, "all") ||
		((use & PROFILE_FOR_CHAT) != 0 && text_equal(mode, "primary")) ||
		((use & PROFILE_FOR_TASK) != 0 && text_equal(mode, "subagent")));
}

json_t *
profiles_find(struct agent *agent, const char *name, enum profile_use use, struct error *err)
{
	json_t *profiles = profiles_load(agent), *found = definitions_find(profiles, name),
	       *profile;
	struct buf names = { 0 };
	const char *key;

	if (json_object_get(found, "problem") != NULL) {
		error_set(err, ERR_BAD_REQUEST, "%s", json_get_or_empty(found, "problem"));
	} else if (!profile_serves(found, use)) {
		json_object_foreach(profiles, key, profile)
			if (profile_serves(profile, use))
				buf_printf(&names, "%s%s", names.length > 0 ? ", " : "", key);
		error_set(err, ERR_BAD_REQUEST, "there is no %s \"%.100s\"; choose one of: %s",
		    use == PROFILE_FOR_TASK ? "subagent" : "agent", name, buf_text(&names));
	}
	found = profile_serves(found, use) ? json_incref(found) : NULL;
	buf_free(&names);
	json_decref(profiles);
	return found;
}

bool
profiles_are_read_only(const json_t *profiles)
{
	for (size_t i = 0; i < json_array_size(profiles); i++)
		if (json_get_bool(json_array_get(profiles, i), "read_only", false))
			return true;
	return false;
}
