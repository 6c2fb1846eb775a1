#include "agent/spawn/environment.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_INHERITED_GIT_SETTINGS 10000

static const char *const unattended[] = { "PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
	"SYSTEMD_PAGER=cat", "GH_PAGER=cat", "AWS_PAGER=", "PSQL_PAGER=cat", "EDITOR=false",
	"VISUAL=false", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true" };

/* With these, a line would not mean what the policy took it to mean. */
static const char *const removed[] = { "BASH_ENV", "ENV", "CDPATH", "GLOBIGNORE", "SHELLOPTS",
	"BASHOPTS", "BASH_COMPAT", "POSIXLY_CORRECT", "OLDPWD" };

/* With these, reading a repository runs nothing. */
static const struct git_override {
	const char *key, *value;
} git_settings[] = {
	{ "safe.bareRepository", "explicit" },
	{ "core.fsmonitor", "false" },
};

/* Any contained command can choose a submodule's remote, which an unasked fetch must not reach. */
static const struct git_override no_submodules = { "fetch.recurseSubmodules", "false" };

/* What servers need to run and to fetch packages. Anything else must be named under "env". */
static const char *const inherited[] = { "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG",
	"LANGUAGE", "LC_*", "TZ", "TMPDIR", "XDG_*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_PREFIX", "UV_DEFAULT_INDEX",
	"UV_INDEX_URL", "PIP_INDEX_URL", "JAVA_HOME", "CARGO_HOME", "RUSTUP_HOME", "VOLTA_HOME",
	"NVM_DIR" };

/* A client started from a desktop has a bare PATH, without the places where npx and uvx live. */
static const struct {
	const char *variable; /* names the folder, if it is set */
	const char *folder;
	const char *programs; /* below it; of several, the newest version counts */
} program_homes[] = {
	{ NULL, "~/.local", "bin" },
	{ "NVM_DIR", "~/.nvm", "versions/node/*/bin" },
	{ "FNM_DIR", "~/.local/share/fnm", "aliases/default/bin" },
	{ "FNM_DIR", "~/.local/share/fnm", "node-versions/*/installation/bin" },
	{ NULL, "~/.fnm", "aliases/default/bin" },
	{ NULL, "~/.fnm", "node-versions/*/installation/bin" },
	{ "VOLTA_HOME", "~/.volta", "bin" },
	{ "BUN_INSTALL", "~/.bun", "bin" },
	{ "CARGO_HOME", "~/.cargo", "bin" },
	{ NULL, "/usr/local", "bin" },
	{ NULL, "/opt/homebrew", "bin" },
	{ NULL, "/home/linuxbrew/.linuxbrew", "bin" },
};

struct changes {
	char **items;
	size_t count;
};

static void
add(struct changes *changes, char *item_take)
{
	changes->items = xreallocarray(changes->items, changes->count + 2, sizeof(char *));
	changes->items[changes->count++] = item_take;
	changes->items[changes->count] = NULL;
}

static void
add_variables(struct changes *changes, const json_t *variables)
{
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)variables, name, value)
		add(changes,
		    json_is_string(value) ? xasprintf("%s=%s", name, json_string_value(value))
					  : xstrdup(name));
}

char **
environment_from(const json_t *variables)
{
	struct changes changes = { .items = xcalloc(1, sizeof(char *)) };

	add_variables(&changes, variables);
	return changes.items;
}

static void
add_git_setting(struct changes *changes, long number, const struct git_override *setting)
{
	add(changes, xasprintf("GIT_CONFIG_KEY_%ld=%s", number, setting->key));
	add(changes, xasprintf("GIT_CONFIG_VALUE_%ld=%s", number, setting->value));
}

/* They follow those that the user already passes in this way. */
static void
add_git_settings(struct changes *changes, const char *given, enum command_level level)
{
	long count = given != NULL ? strtol(given, NULL, 10) : 0;

	if (count < 0 || count > MAX_INHERITED_GIT_SETTINGS)
		count = 0;
	for (size_t i = 0; i < COUNT_OF(git_settings); i++)
		add_git_setting(changes, count++, &git_settings[i]);
	if (level == LEVEL_WIDER_UNASKED)
		add_git_setting(changes, count++, &no_submodules);
	add(changes, xasprintf("GIT_CONFIG_COUNT=%ld", count));
}

char **
environment_for_command(
    const char *cwd, const json_t *variables, enum command_level level, const json_t *extra)
{
	struct changes changes = { 0 };

	add_variables(&changes, variables);
	for (size_t i = 0; i < COUNT_OF(unattended); i++)
		add(&changes, xstrdup(unattended[i]));
	add_git_settings(&changes,
	    level == LEVEL_CONTAINED || json_object_get(variables, "GIT_CONFIG_COUNT") != NULL
		? json_get_text(variables, "GIT_CONFIG_COUNT")
		: getenv("GIT_CONFIG_COUNT"),
	    level);
	for (size_t i = 0; i < COUNT_OF(removed); i++)
		add(&changes, xstrdup(removed[i]));
	for (char **entry = environ; *entry != NULL; entry++)
		if (text_starts_with(*entry, "BASH_FUNC_"))
			add(&changes, xstrndup(*entry, strcspn(*entry, "=")));
	add(&changes, xasprintf("PWD=%s", cwd));
	add_variables(&changes, extra);
	return changes.items;
}

void
environment_declare_for_bash(struct buf *out)
{
	buf_puts(out, "__sb_settings=(");
	for (size_t i = 0; i < COUNT_OF(unattended); i++)
		buf_printf(out, " %s", unattended[i]);
	buf_puts(out, ") __sb_git_settings=(");
	for (size_t i = 0; i < COUNT_OF(git_settings); i++)
		buf_printf(out, " %s=%s", git_settings[i].key, git_settings[i].value);
	buf_puts(out, ")\n");
}

static void
append_newest(struct buf *path, const char *folder, const char *programs)
{
	struct buf pattern = { 0 };
	glob_t found;

	for (; *folder != '\0'; folder++)
		buf_printf(&pattern, strchr("*?[\\", *folder) != NULL ? "\\%c" : "%c", *folder);
	buf_printf(&pattern, "/%s", programs);
	if (glob(buf_text(&pattern), 0, NULL, &found) == 0) {
		const char *newest = found.gl_pathv[0];

		for (size_t i = 1; i < found.gl_pathc; i++)
			if (strverscmp(found.gl_pathv[i], newest) > 0)
				newest = found.gl_pathv[i];
		buf_printf(path, ":%s", newest);
	}
	globfree(&found);
	buf_free(&pattern);
}

char *
environment_server_path(const char *home, const char *own)
{
	struct buf path = { 0 };

	buf_printf(&path, "%s", own[0] != '\0' ? own : "/usr/bin:/bin");
	for (size_t i = 0; i < COUNT_OF(program_homes); i++) {
		const char *variable = program_homes[i].variable;
		const char *named = variable != NULL ? getenv(variable) : NULL;
		char *folder = path_absolute(
		    text_starts_with(named, "/") ? named : program_homes[i].folder, "/", home);

		append_newest(&path, folder, program_homes[i].programs);
		free(folder);
	}
	return buf_take(&path);
}

static bool
is_inherited(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(inherited); i++)
		if (fnmatch(inherited[i], name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

char **
environment_for_server(const json_t *own)
{
	struct changes changes = { 0 };

	for (char **entry = environ; *entry != NULL; entry++) {
		char *name = xstrndup(*entry, strcspn(*entry, "="));

		if (is_inherited(name))
			free(name);
		else
			add(&changes, name);
	}
	add_variables(&changes, own);
	return changes.items;
}
