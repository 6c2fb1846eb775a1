/* Gemini's trust in folders, and Claude Code's age. */
#include <string.h>

#include "cli/doctor/hooks.h"
#include "cli/setup/rules/settings.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/shell/names.h"

#define CLAUDE_WITH_ON_FAILURE "2.1.295"

/* The level of the longest entry that holds the folder, or NULL. */
static const char *
find_trust(json_t *entries, const char *folder)
{
	const char *path, *found = NULL;
	size_t longest = 0;
	json_t *level;

	json_object_foreach(entries, path, level) {
		char *top = text_equal(json_string_value(level), "TRUST_PARENT") ? path_parent(path)
										 : xstrdup(path);
		char *real = path_follow("/", top, NULL, NULL);

		if (strlen(path) > longest && path_is_within(folder, real)) {
			found = json_string_value(level);
			longest = strlen(path);
		}
		free(real);
		free(top);
	}
	return found;
}

static bool
asks_for_trust(const struct bound_client *client)
{
	const char *files[] = { client->status.file, settings_gemini_system_file() };
	struct error ignored;
	bool asks = true;

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		json_t *settings = settings_read(files[i], &ignored);

		asks = json_get_bool(
		    json_object_get(json_object_get(settings, "security"), "folderTrust"),
		    "enabled", asks);
		json_decref(settings);
	}
	return asks;
}

static void
check_trusted_folders(struct doctor *doctor, const struct bound_client *client)
{
	const char *moved = getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), *folder;
	char *own = hooks_client_folder(client->name);
	char *path =
	    text_starts_with(moved, "/") ? xstrdup(moved) : path_join(own, "trustedFolders.json");
	struct error ignored;
	json_t *entries = settings_read(path, &ignored), *value;

	json_object_foreach(client->folders, folder, value) {
		const char *level = find_trust(entries, folder);

		if (text_starts_with(level, "TRUST_"))
			continue;
		/* Without an entry it asks at its start, and may yet be told to. */
		doctor_report(doctor, level != NULL ? HEALTH_FAILED : HEALTH_WARNING,
		    "%s runs hooks only in trusted folders, and %s %s", client->title, folder,
		    level != NULL ? "is marked as untrusted" : "is not trusted yet");
		doctor_report_fix(doctor,
		    "to use it there, trust the folder when it asks, or with /permissions; it keeps that in %s",
		    path);
	}
	json_decref(entries);
	free(path);
	free(own);
}

static void
check_gemini(struct doctor *doctor, const struct bound_client *client)
{
	const char *trust = getenv("GEMINI_CLI_TRUST_WORKSPACE");
	const char *distrusting = text_equal(getenv("GEMINI_RESTRICTED_MODE"), "true")
	    ? "GEMINI_RESTRICTED_MODE"
	    : text_equal(trust, "false") ? "GEMINI_CLI_TRUST_WORKSPACE"
					 : NULL;

	if (distrusting != NULL) {
		doctor_report(doctor, HEALTH_FAILED,
		    "%s runs hooks only in trusted folders, and %s makes it trust none",
		    client->title, distrusting);
		doctor_report_fix(doctor, "unset %s where you start it", distrusting);
	} else if (!text_equal(trust, "true") && asks_for_trust(client)) {
		check_trusted_folders(doctor, client);
	}
}

/* From the name of a native install's file, or from npm's package.json; it is not run. */
static char *
find_claude_version(void)
{
	char *found = path_find_program("claude");
	char *at = found != NULL ? path_resolve(found) : NULL, *version = NULL;

	if (at != NULL && is_digit(*name_after_slash(at)))
		version = xstrdup(name_after_slash(at));
	for (int up = 0; up < 2 && at != NULL && version == NULL; up++) {
		char *parent = path_parent(at), *path = path_join(parent, "package.json");
		struct error ignored;
		json_t *package = settings_read(path, &ignored);

		if (text_starts_with(json_get_text(package, "name"), "@anthropic-ai/claude-code"))
			version = xstrdup_or_null(json_get_text(package, "version"));
		json_decref(package);
		free(path);
		free(at);
		at = parent;
	}
	free(at);
	free(found);
	return version;
}

static void
check_claude(struct doctor *doctor, const struct bound_client *client)
{
	char *version = find_claude_version();

	if (version != NULL && strverscmp(version, CLAUDE_WITH_ON_FAILURE) < 0) {
		doctor_report(doctor, HEALTH_WARNING,
		    "%s %.40s knows no onFailure, so a call goes ahead if the hook times out",
		    client->title, version);
		doctor_report_fix(doctor, "update it to " CLAUDE_WITH_ON_FAILURE " or later");
	}
	free(version);
}

void
doctor_check_hook_quirks(struct doctor *doctor, const struct bound_client *client)
{
	if (text_equal(client->name, "gemini"))
		check_gemini(doctor, client);
	else if (text_equal(client->name, "claude"))
		check_claude(doctor, client);
}
