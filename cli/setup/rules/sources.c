#include "cli/setup/rules/sources.h"

#include <string.h>

#include "cli/setup/hooks/status.h"
#include "cli/setup/rules/formats.h"
#include "cli/setup/rules/settings.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_SHOWN_PATH_BYTES 300

enum place {
	IN_OWN_FOLDER,
	IN_SYSTEM, /* the name is absolute */
	IN_PROJECT,
};

enum format {
	FORMAT_CLAUDE,
	FORMAT_CODEX,
	FORMAT_CODEX_REQUIREMENTS,
	FORMAT_GEMINI_POLICY,
	FORMAT_GEMINI_SETTINGS,
	FORMAT_OPENCODE,
	FORMAT_OPENCODE_AGENT,
};

static const struct source {
	const char *client;
	enum place place;
	const char *glob;
	enum format format;
} sources[] = {
	{ "claude", IN_OWN_FOLDER, "settings.json", FORMAT_CLAUDE },
	{ "claude", IN_SYSTEM, CLAUDE_MANAGED_FOLDER "/managed-settings.json", FORMAT_CLAUDE },
	{ "claude", IN_SYSTEM, CLAUDE_MANAGED_FOLDER "/managed-settings.d/*.json", FORMAT_CLAUDE },
	{ "claude", IN_PROJECT, ".claude/settings.json", FORMAT_CLAUDE },
	{ "claude", IN_PROJECT, ".claude/settings.local.json", FORMAT_CLAUDE },
	{ "codex", IN_OWN_FOLDER, "rules/*.rules", FORMAT_CODEX },
	{ "codex", IN_SYSTEM, CODEX_MANAGED_FOLDER "/rules/*.rules", FORMAT_CODEX },
	{ "codex", IN_SYSTEM, CODEX_MANAGED_FOLDER "/requirements.toml",
	    FORMAT_CODEX_REQUIREMENTS },
	{ "codex", IN_PROJECT, ".codex/rules/*.rules", FORMAT_CODEX },
	{ "gemini", IN_OWN_FOLDER, "policies/*.toml", FORMAT_GEMINI_POLICY },
	{ "gemini", IN_OWN_FOLDER, "settings.json", FORMAT_GEMINI_SETTINGS },
	{ "gemini", IN_SYSTEM, GEMINI_MANAGED_FOLDER "/policies/*.toml", FORMAT_GEMINI_POLICY },
	{ "gemini", IN_SYSTEM, GEMINI_MANAGED_FOLDER "/settings.json", FORMAT_GEMINI_SETTINGS },
	{ "gemini", IN_PROJECT, ".gemini/settings.json", FORMAT_GEMINI_SETTINGS },
	{ "copilot", IN_SYSTEM, COPILOT_MANAGED_FILE, FORMAT_CLAUDE },
	{ "opencode", IN_OWN_FOLDER, "config.json", FORMAT_OPENCODE },
	{ "opencode", IN_OWN_FOLDER, "opencode.json", FORMAT_OPENCODE },
	{ "opencode", IN_OWN_FOLDER, "opencode.jsonc", FORMAT_OPENCODE },
	{ "opencode", IN_OWN_FOLDER, "agent/*.md", FORMAT_OPENCODE_AGENT },
	{ "opencode", IN_OWN_FOLDER, "agents/*.md", FORMAT_OPENCODE_AGENT },
	{ "opencode", IN_SYSTEM, "/etc/opencode/opencode.json", FORMAT_OPENCODE },
	{ "opencode", IN_SYSTEM, "/etc/opencode/opencode.jsonc", FORMAT_OPENCODE },
	{ "opencode", IN_PROJECT, "opencode.json", FORMAT_OPENCODE },
	{ "opencode", IN_PROJECT, "opencode.jsonc", FORMAT_OPENCODE },
	{ "opencode", IN_PROJECT, ".opencode/opencode.json", FORMAT_OPENCODE },
	{ "opencode", IN_PROJECT, ".opencode/opencode.jsonc", FORMAT_OPENCODE },
	{ "opencode", IN_PROJECT, ".opencode/agent/*.md", FORMAT_OPENCODE_AGENT },
	{ "opencode", IN_PROJECT, ".opencode/agents/*.md", FORMAT_OPENCODE_AGENT },
};

static void read_source(
    struct client_rules *rules, const struct source *source, const char *folder);

bool
sources_are_hidden(const char *client)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (text_equal(sources[i].client, client))
			return true;
	return false;
}

static void
start_file(struct client_rules *rules, const char *path)
{
	bool is_in_home = !text_equal(path_home(), "/") && path_is_within(path, path_home());
	char *shown =
	    text_escaped(path + (is_in_home ? strlen(path_home()) : 0), MAX_SHOWN_PATH_BYTES);

	rules->file = arena_printf(&rules->arena, "%s%s", is_in_home ? "~" : "", shown);
	free(shown);
}

static void
read_policy_paths(struct client_rules *rules, const json_t *paths)
{
	for (size_t i = 0; json_is_string(json_array_get(paths, i)); i++) {
		char *path = path_absolute(
		    json_string_value(json_array_get(paths, i)), path_home(), path_home());
		bool is_folder = path_is_folder(path);
		char *folder = is_folder ? xstrdup(path) : path_parent(path);

		read_source(rules,
		    &(struct source){ .glob = is_folder ? "*.toml" : strrchr(path, '/') + 1,
			.format = FORMAT_GEMINI_POLICY },
		    folder);
		free(folder);
		free(path);
	}
}

static int
read_as_object(struct client_rules *rules, const struct source *source, const char *folder,
    const char *path, struct error *err)
{
	json_t *root = settings_read(path, err);

	if (root == NULL)
		return -1;
	if (source->format == FORMAT_CLAUDE) {
		rules_from_claude(
		    rules, root, source->place == IN_OWN_FOLDER ? folder : NULL, path_home());
	} else if (source->format == FORMAT_CODEX_REQUIREMENTS) {
		rules_from_codex_requirements(rules, root);
	} else if (source->format == FORMAT_OPENCODE) {
		rules_from_opencode(rules, root);
	} else if (source->format == FORMAT_GEMINI_POLICY) {
		rules_from_gemini_policy(
		    rules, root, source->place == IN_SYSTEM ? GEMINI_ADMIN : GEMINI_USER);
	} else {
		rules_from_gemini_settings(rules, root);
		if (source->place != IN_PROJECT)
			read_policy_paths(rules, json_object_get(root, "policyPaths"));
	}
	json_decref(root);
	return 0;
}

static int
read_as_text(struct client_rules *rules, enum format format, const char *path, struct error *err)
{
	struct buf text = { 0 };
	int status = settings_read_text(path, &text, err);

	if (status == 0)
		(format == FORMAT_CODEX ? rules_from_codex : rules_from_opencode_agent)(
		    rules, buf_text(&text));
	buf_free(&text);
	return status;
}

static void
read_source(struct client_rules *rules, const struct source *source, const char *folder)
{
	json_t *paths = settings_find(folder, source->glob + (*source->glob == '/')), *item;
	bool is_text = source->format == FORMAT_CODEX || source->format == FORMAT_OPENCODE_AGENT;
	size_t index;

	json_array_foreach(paths, index, item) {
		const char *path = json_string_value(item);
		struct error err;

		start_file(rules, path);
		int status = is_text ? read_as_text(rules, source->format, path, &err)
				     : read_as_object(rules, source, folder, path, &err);

		if (status == -1 && err.code != ERR_NOT_FOUND)
			client_rules_skip(rules, "every rule", err.message);
	}
	json_decref(paths);
}

static void
read_place(struct client_rules *rules, const char *client, enum place place, const char *folder)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (sources[i].place == place && text_equal(sources[i].client, client))
			read_source(rules, &sources[i], folder);
}

/* What they hold may differ from one start of OpenCode to the next. */
static void
note_opencode_variables(struct client_rules *rules)
{
	static const char *const names[] = { "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR",
		"OPENCODE_CONFIG_CONTENT", "OPENCODE_PERMISSION" };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		rules->file = names[i];
		if (getenv(names[i]) != NULL)
			client_rules_skip(
			    rules, "any rule", "settings from a variable are not read");
	}
}

void
sources_read_own(struct client_rules *rules, const char *client)
{
	char *folder = hooks_client_folder(client);

	read_place(rules, client, IN_OWN_FOLDER, folder);
	read_place(rules, client, IN_SYSTEM, "/");
	if (text_equal(client, "opencode"))
		note_opencode_variables(rules);
	free(folder);
}

void
sources_read_project(struct client_rules *rules, const char *client, const char *folder)
{
	read_place(rules, client, IN_PROJECT, folder);
}
