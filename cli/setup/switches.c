#include "cli/setup/switches.h"

#include <string.h>

#include "cli/setup/hooks/settings.h"
#include "cli/setup/rules/settings.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/shell/names.h"

enum place {
	IN_OWN_FOLDER,
	IN_CONFIG_HOME,
	IN_PROJECT,
	IN_SYSTEM, /* an administrator's; the name is absolute */
	IN_GEMINI_SYSTEM,
};

/* For each client, a later file overrides an earlier one. */
static const struct layer {
	const char *client;
	enum place place;
	const char *glob;
} layers[] = {
	{ "claude", IN_OWN_FOLDER, "settings.json" },
	{ "claude", IN_PROJECT, ".claude/settings.json" },
	{ "claude", IN_PROJECT, ".claude/settings.local.json" },
	{ "claude", IN_SYSTEM, CLAUDE_MANAGED_FOLDER "/managed-settings.json" },
	{ "claude", IN_SYSTEM, CLAUDE_MANAGED_FOLDER "/managed-settings.d/*.json" },
	{ "codex", IN_SYSTEM, CODEX_MANAGED_FOLDER "/config.toml" },
	{ "codex", IN_OWN_FOLDER, "config.toml" },
	{ "codex", IN_PROJECT, ".codex/config.toml" },
	{ "codex", IN_SYSTEM, CODEX_MANAGED_FOLDER "/managed_config.toml" },
	{ "codex", IN_SYSTEM, CODEX_MANAGED_FOLDER "/requirements.toml" },
	{ "gemini", IN_SYSTEM, GEMINI_MANAGED_FOLDER "/system-defaults.json" },
	{ "gemini", IN_OWN_FOLDER, "settings.json" },
	{ "gemini", IN_PROJECT, ".gemini/settings.json" },
	{ "gemini", IN_GEMINI_SYSTEM, NULL },
	{ "copilot", IN_OWN_FOLDER, "config.json" },
	{ "copilot", IN_OWN_FOLDER, "settings.json" },
	{ "copilot", IN_PROJECT, ".claude/settings.json" },
	{ "copilot", IN_PROJECT, ".claude/settings.local.json" },
	{ "copilot", IN_PROJECT, ".github/copilot/settings.json" },
	{ "copilot", IN_PROJECT, ".github/copilot/settings.local.json" },
	{ "copilot", IN_SYSTEM, COPILOT_MANAGED_FILE },
	{ "vscode", IN_CONFIG_HOME, "Code/User/settings.json" },
	{ "vscode", IN_PROJECT, ".vscode/settings.json" },
};

enum trigger {
	WHEN_TRUE,
	WHEN_FALSE,
	WHEN_SET,          /* true, or a text or list that is not empty */
	WHEN_NAMES_HOOKS,  /* true, or a list with "hooks" */
	WHEN_DROPS_FOLDER, /* a map in which our hooks' folder is false */
	WHEN_NAMES_OURS,   /* a list with our hook; the lists of all files add up */
};

enum certainty {
	POSSIBLE,
	CERTAIN
};

#define HOOKS_OFF "does not run signalbox's hook"

static const struct hook_switch {
	const char *clients, *key;
	enum trigger trigger;
	bool is_managed_only;
	enum certainty certainty;
	const char *effect;
} switches[] = {
	{ "claude copilot", "disableAllHooks", WHEN_TRUE, false, CERTAIN, HOOKS_OFF },
	{ "claude copilot", "allowManagedHooksOnly", WHEN_TRUE, true, CERTAIN, HOOKS_OFF },
	{ "claude copilot", "strictPluginOnlyCustomization", WHEN_NAMES_HOOKS, true, CERTAIN,
	    HOOKS_OFF },
	{ "claude", "sandbox.enabled", WHEN_TRUE, false, CERTAIN,
	    "runs commands in its own sandbox, from which `signalbox exec` cannot reach the hub" },
	{ "codex", "features.hooks", WHEN_FALSE, false, CERTAIN, HOOKS_OFF },
	{ "codex", "features.codex_hooks", WHEN_FALSE, false, CERTAIN, HOOKS_OFF },
	{ "codex", "allow_managed_hooks_only", WHEN_TRUE, true, CERTAIN, HOOKS_OFF },
	{ "gemini", "hooksConfig.enabled", WHEN_FALSE, false, CERTAIN, HOOKS_OFF },
	{ "gemini", "hooksConfig.disabled", WHEN_NAMES_OURS, false, CERTAIN, HOOKS_OFF },
	{ "gemini", "tools.sandbox", WHEN_SET, false, POSSIBLE,
	    "runs in its own sandbox, from which the hook may not reach the hub" },
	{ "copilot", "disabledHooks", WHEN_SET, false, POSSIBLE,
	    "skips some hooks, and signalbox's may be among them" },
	{ "copilot", "sandbox.enabled", WHEN_TRUE, false, POSSIBLE,
	    "runs commands in its own sandbox, from which `signalbox exec` may not reach the hub" },
	{ "vscode", "chat.useHooks", WHEN_FALSE, false, CERTAIN, HOOKS_OFF },
	{ "vscode", "chat.hookFilesLocations", WHEN_DROPS_FOLDER, false, CERTAIN, HOOKS_OFF },
};

static const struct {
	const char *client, *name;
} variables[] = {
	{ "claude", "CLAUDE_CODE_SIMPLE" },
	{ "claude", "CLAUDE_CODE_SAFE_MODE" },
	{ "opencode", "OPENCODE_PURE" },
};

struct search {
	const struct setup_client *client;
	json_t *found;
	json_t *files;      /* by path, each one's settings; null if it has none */
	json_t *reported;   /* as keys, "KEY PATH" */
	json_t *hook_names; /* as keys, what Gemini's list would call our hooks */
};

static void
add_finding(struct search *search, enum certainty certainty, char *detail_take, char *fix_take)
{
	json_array_append_new(search->found,
	    json_build("{s:o, s:o, s:b}", "detail", json_text(detail_take), "fix",
		json_text(fix_take), "is_certain", certainty == CERTAIN));
	free(detail_take);
	free(fix_take);
}

static json_t *
paths_of(const struct layer *layer, const char *project)
{
	const char *config_home = getenv("XDG_CONFIG_HOME");
	char *folder;

	if (layer->place == IN_GEMINI_SYSTEM)
		return settings_find("/", settings_gemini_system_file() + 1);
	if (layer->place == IN_SYSTEM)
		return settings_find("/", layer->glob + 1);
	if (layer->place == IN_PROJECT)
		return project != NULL ? settings_find(project, layer->glob) : NULL;
	if (layer->place == IN_OWN_FOLDER)
		folder = hooks_client_folder(layer->client);
	else if (text_starts_with(config_home, "/"))
		folder = xstrdup(config_home);
	else
		folder = path_join(path_home(), ".config");
	json_t *paths = settings_find(folder, layer->glob);

	free(folder);
	return paths;
}

static json_t *
settings_of(struct search *search, const char *path)
{
	json_t *root = json_object_get(search->files, path);
	struct error err;

	if (root != NULL)
		return root;
	root = settings_read(path, &err);
	if (root == NULL && err.code != ERR_NOT_FOUND)
		add_finding(search, POSSIBLE,
		    xasprintf("cannot tell whether a file turns %s's hooks off: %s",
			search->client->title, err.message),
		    xstrdup("fix that file"));
	json_object_set_new_nocheck(search->files, path, root != NULL ? root : json_null());
	return root;
}

/* A new array of {path, settings, place}, in their order. */
static json_t *
read_layers(struct search *search, const char *project)
{
	json_t *stack = xcheck(json_array()), *path;
	size_t index;

	for (size_t i = 0; i < COUNT_OF(layers); i++) {
		if (!text_equal(layers[i].client, search->client->name))
			continue;
		json_t *paths = paths_of(&layers[i], project);

		json_array_foreach(paths, index, path)
			json_array_append_new(stack,
			    json_build("{s:O, s:O?, s:i}", "path", path, "settings",
				settings_of(search, json_string_value(path)), "place",
				(int)layers[i].place));
		json_decref(paths);
	}
	return stack;
}

/* VS Code writes a dotted key as it is, and the others nest it. */
static json_t *
find_value(const json_t *settings, const char *key)
{
	const char *dot = strchr(key, '.');
	json_t *value = json_object_get(settings, key);

	if (value != NULL || dot == NULL)
		return value;
	return json_object_get(json_object_getn(settings, key, (size_t)(dot - key)), dot + 1);
}

static void
find_hook_names(struct search *search)
{
	const struct hooks_client *client = hooks_client_find(search->client->name);
	char *path = hooks_client_path(client, client->file);
	const json_t *root = settings_of(search, path);
	struct hooks_place place = { 0 };

	while (hooks_settings_next(client, root, client->events[0].name, &place)) {
		json_t *words = hooks_settings_words(client, place.hook);
		const char *name = json_get_or_empty(place.hook, "name");

		if (words != NULL)
			json_object_set_new(search->hook_names,
			    *name != '\0' ? name : json_get_text(place.hook, client->line_key),
			    json_true());
		json_decref(words);
	}
	free(path);
}

static bool
is_triggered(const struct search *search, enum trigger trigger, const json_t *value)
{
	if (trigger == WHEN_FALSE)
		return json_is_false(value);
	if (trigger == WHEN_DROPS_FOLDER)
		return json_is_false(json_object_get(value, "~/.copilot/hooks"));
	for (size_t i = 0; i < json_array_size(value); i++) {
		const char *item = json_string_value(json_array_get(value, i));

		if (trigger == WHEN_SET ||
		    (trigger == WHEN_NAMES_HOOKS && text_equal(item, "hooks")) ||
		    (trigger == WHEN_NAMES_OURS &&
			json_object_get(search->hook_names, item) != NULL))
			return true;
	}
	return (json_is_true(value) && trigger != WHEN_NAMES_OURS) ||
	    (trigger == WHEN_SET && json_string_length(value) > 0);
}

static void
report_switch(struct search *search, const struct hook_switch *row, const json_t *layer)
{
	const char *path = json_get_or_empty(layer, "path");
	json_int_t place = json_get_integer(layer, "place", 0);
	char *id = xasprintf("%s %s", row->key, path);

	if (json_object_get(search->reported, id) == NULL)
		add_finding(search, row->certainty,
		    xasprintf("%s%s %s, because of %s in %s",
			place == IN_PROJECT ? "in that project, " : "", search->client->title,
			row->effect, row->key, path),
		    xasprintf("%sremove %s from that file",
			place >= IN_SYSTEM ? "ask your administrator to " : "",
			row->trigger == WHEN_NAMES_OURS || row->trigger == WHEN_DROPS_FOLDER
			    ? "that entry"
			    : row->key));
	json_object_set_new_nocheck(search->reported, id, json_true());
	free(id);
}

static void
check_layers(struct search *search, const char *project)
{
	json_t *stack = read_layers(search, project);

	for (const struct hook_switch *row = switches; row < switches + COUNT_OF(switches); row++) {
		if (!name_in(row->clients, search->client->name))
			continue;
		for (size_t i = json_array_size(stack); i-- > 0;) {
			const json_t *layer = json_array_get(stack, i);
			const json_t *value =
			    find_value(json_object_get(layer, "settings"), row->key);

			if (value == NULL ||
			    (row->is_managed_only &&
				json_get_integer(layer, "place", 0) < IN_SYSTEM))
				continue;
			if (is_triggered(search, row->trigger, value))
				report_switch(search, row, layer);
			if (row->trigger != WHEN_NAMES_OURS && row->trigger != WHEN_DROPS_FOLDER)
				break;
		}
	}
	json_decref(stack);
}

static void
check_variables(struct search *search)
{
	const struct setup_client *client = search->client;

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *value = getenv(variables[i].name);

		if (!text_equal(variables[i].client, client->name) || value == NULL ||
		    !name_in("1 true TRUE True yes on", value))
			continue;
		add_finding(search, CERTAIN,
		    xasprintf(
			"%s " HOOKS_OFF ", because %s is set", client->title, variables[i].name),
		    xasprintf("unset %s where you start it", variables[i].name));
	}
}

json_t *
switches_find(const struct setup_client *client, json_t *folders)
{
	struct search search = { client, xcheck(json_array()), xcheck(json_object()),
		xcheck(json_object()), xcheck(json_object()) };
	const char *folder;
	json_t *value;

	check_variables(&search);
	if (text_equal(client->name, "gemini"))
		find_hook_names(&search);
	check_layers(&search, NULL);
	json_object_foreach(folders, folder, value) {
		json_t *projects = settings_project_folders(folder);

		for (size_t i = 0; i < json_array_size(projects); i++)
			check_layers(&search, json_string_value(json_array_get(projects, i)));
		json_decref(projects);
	}
	json_decref(search.files);
	json_decref(search.reported);
	json_decref(search.hook_names);
	return search.found;
}
