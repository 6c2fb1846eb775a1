#include "cli/hook/serve.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "agent/main/main.h"
#include "cli/up/for_client.h"
#include "lib/glob.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/git/repository.h"
#include "protocol/helper.h"
#include "protocol/last_start.h"
#include "protocol/secrets/credentials.h"

static const char *const system_folders[] = { "/bin", "/boot", "/dev", "/etc", "/home", "/lib",
	"/proc", "/run", "/sbin", "/sys", "/usr/local", "/var/lib", NULL };

/*
 * The hub and the agent outlive the client and serve others, so they get neither its keys nor its
 * settings; only those that say where its files are, which the guards need.
 */
static const char *const clients_own[] = { "ANTHROPIC_*", "CLAUDE*", "CODEX_*", "OPENAI_*",
	"AZURE_OPENAI_*", "GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*",
	"GOOGLE_GENERATIVE_AI_*", "COPILOT_*", "OPENCODE*", "OPENROUTER_*", "CURSOR_*",
	"AWS_BEARER_TOKEN_BEDROCK", "VSCODE_*", "ELECTRON_*", "GIT_CONFIG_COUNT",
	"GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "PWD", "OLDPWD", NULL };
static const char *const clients_places[] = { "*_HOME", "*_CONFIG_DIR", "OPENCODE_CONFIG", NULL };

/* Whether `path`, which need not be real, is the real `folder` or lies in it. */
static bool
holds(const char *folder, const char *path)
{
	if (!text_starts_with(path, "/"))
		return false;
	char *real = path_follow("/", path, NULL, NULL);
	bool is_within = path_is_within(real, folder);

	free(real);
	return is_within;
}

static bool
holds_any(const char *folder, const char *const *paths)
{
	while (*paths != NULL && !holds(folder, *paths))
		paths++;
	return *paths != NULL;
}

static bool
is_for_credentials(const char *folder)
{
	char *home = path_follow("/", path_home(), NULL, NULL);
	size_t length = strlen(home);
	bool found = path_is_within(folder, home) && folder[length] == '/' &&
	    credentials_in_home(folder + length + 1);

	free(home);
	return found;
}

/* Why an agent must not be started there unasked, or NULL. */
static const char *
objection_to(const char *folder)
{
	const struct passwd *user = getpwuid(geteuid());

	/* A client's settings can give its hooks another HOME. */
	if (holds(folder, path_home()) || (user != NULL && holds(folder, user->pw_dir)))
		return "all of your home folder";
	if (is_for_credentials(folder))
		return "your credentials";
	if (holds_any(folder, temporary_folders))
		return "every program's temporary files";
	if (holds_any(folder, system_folders))
		return "the system's own files";
	char *temporary = getenv("TMPDIR") != NULL ? realpath(getenv("TMPDIR"), NULL) : NULL;
	bool is_temporary = text_equal(temporary, folder);

	free(temporary);
	return is_temporary ? "every program's temporary files" : NULL;
}

static bool
was_served(const char *state_dir, const char *root)
{
	struct error ignored;
	json_t *record = last_start_read(state_dir, root, &ignored);
	bool has_record = json_object_size(record) > 0;

	json_decref(record);
	return has_record;
}

static char *
find_served_root(const char *state_dir, const char *folder, const json_t *workspaces)
{
	const char *innermost = NULL;

	for (size_t i = 0; i < json_array_size(workspaces); i++) {
		const char *root = json_get_text(json_array_get(workspaces, i), "root");

		if (text_starts_with(root, "/") && path_is_within(folder, root) &&
		    (innermost == NULL || path_is_within(root, innermost)) &&
		    objection_to(root) == NULL && was_served(state_dir, root))
			innermost = root;
	}
	return xstrdup_or_null(innermost);
}

/* The search ends below the home folder, so a repository of dotfiles there does not count. */
static char *
find_repository(const char *folder)
{
	char *top = xstrdup(folder);

	while (objection_to(top) == NULL) {
		if (git_top_marker(top) != 0)
			return top;
		char *parent = path_parent(top);

		free(top);
		top = parent;
	}
	free(top);
	return NULL;
}

/*
 * A project's settings can give its hooks variables. They must not lead to a policy or to stored
 * grants that came with the project.
 */
static int
check_variables(const struct invocation *invocation, const char *root, struct error *err)
{
	static const struct {
		const char *variable, *overruled_by;
	} places[] = { { "XDG_CONFIG_HOME", "config_dir" }, { "XDG_STATE_HOME", "state_dir" },
		{ "SIGNALBOX_STATE_DIR", "state_dir" } };

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		const char *value = getenv(places[i].variable);
		bool is_config = text_equal(places[i].overruled_by, "config_dir");
		const char *folder = is_config ? invocation->config_dir : invocation->state_dir;
		char *usual = xasprintf(
		    "%s/%s/signalbox", path_home(), is_config ? ".config" : STATE_BELOW_HOME);
		bool is_planted = value != NULL && *value != '\0' && !text_equal(folder, usual) &&
		    json_object_get(invocation->flags, places[i].overruled_by) == NULL &&
		    holds(root, folder);

		free(usual);
		if (is_planted)
			return error_set(err, ERR_CONFLICT,
			    "%s puts signalbox's own files inside the project, in %s; take it out of the client's settings, or run `signalbox up` there yourself",
			    places[i].variable, folder);
	}
	return 0;
}

char *
serve_choose_root(const struct invocation *invocation, const char *folder, const json_t *workspaces,
    struct error *err)
{
	const char *objection = objection_to(folder);

	if (objection != NULL) {
		error_set(err, ERR_UNKNOWN_WORKSPACE,
		    "the client was started in %s, and a workspace there would open %s; start it in a project's folder",
		    folder, objection);
		return NULL;
	}
	char *chosen = find_served_root(invocation->state_dir, folder, workspaces);

	if (chosen == NULL)
		chosen = find_repository(folder);
	char *root = agent_find_root(chosen != NULL ? chosen : folder, err);

	free(chosen);
	if (root != NULL && check_variables(invocation, root, err) == -1) {
		free(root);
		return NULL;
	}
	return root;
}

static void
forget_clients_variables(void)
{
	for (size_t i = 0; environ[i] != NULL;) {
		const char *entry = environ[i];
		char *name = xstrndup(entry, strcspn(entry, "="));

		if (glob_any(clients_own, name, 0) && !glob_any(clients_places, name, 0))
			unsetenv(name);
		i += environ[i] == entry;
		free(name);
	}
}

int
serve_start(const struct invocation *invocation, const char *root, struct error *err)
{
	forget_clients_variables();
	json_t *running = for_client_start(invocation, root, err);

	if (running == NULL)
		return error_set(err, ERR_UNREACHABLE,
		    "%s; nothing runs until that is mended, which `signalbox up` or `signalbox doctor` in the project's folder will help with",
		    err->message);
	json_decref(running);
	return 0;
}
