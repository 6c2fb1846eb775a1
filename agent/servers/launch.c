#include "agent/servers/launch.h"

#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "agent/spawn/spawn.h"
#include "lib/buf.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

/* What programs need to run and to fetch packages. Anything else must be named under "env". */
static const char *const inherited[] = { "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG",
	"LANGUAGE", "LC_*", "TZ", "TMPDIR", "XDG_*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"NODE_EXTRA_CA_CERTS", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_CACHE", "NPM_CONFIG_PREFIX",
	"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CACHE_DIR", "PIP_INDEX_URL", "JAVA_HOME",
	"CARGO_HOME", "RUSTUP_HOME", "VOLTA_HOME", "NVM_DIR" };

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

static char *
widened_path(const char *home)
{
	const char *own = getenv("PATH");
	struct buf path = { 0 };

	buf_printf(&path, "PATH=%s", own != NULL && own[0] != '\0' ? own : "/usr/bin:/bin");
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

static size_t
count_strings(char *const *strings)
{
	size_t count = 0;

	while (strings[count] != NULL)
		count++;
	return count;
}

/* As process_options.env takes them. */
static char **
environment_changes(const char *home, json_t *own)
{
	char **changes =
	    xcalloc(count_strings(environ) + json_object_size(own) + 2, sizeof(char *));
	size_t count = 0;
	const char *name;
	json_t *value;

	for (char **entry = environ; *entry != NULL; entry++) {
		char *unwanted = xstrndup(*entry, strcspn(*entry, "="));

		if (is_inherited(unwanted))
			free(unwanted);
		else
			changes[count++] = unwanted;
	}
	changes[count++] = widened_path(home);
	json_object_foreach(own, name, value)
		changes[count++] = xasprintf("%s=%s", name, json_string_value(value));
	return changes;
}

static char **
command_words(const char *home, const json_t *expanded)
{
	const json_t *args = json_object_get(expanded, "args");
	const char *command = json_get_text(expanded, "command");
	char **words = xcalloc(json_array_size(args) + 2, sizeof(char *));

	words[0] =
	    text_starts_with(command, "~/") ? path_absolute(command, "/", home) : xstrdup(command);
	for (size_t i = 0; i < json_array_size(args); i++)
		words[i + 1] = xstrdup(json_string_value(json_array_get(args, i)));
	return words;
}

struct process *
launch_server(
    struct agent *agent, const json_t *expanded, struct process_options *options, struct error *err)
{
	const char *folder = json_get_text(expanded, "cwd");
	char *cwd =
	    folder != NULL ? path_absolute(folder, agent->root, agent->home) : xstrdup(agent->root);
	char **argv = command_words(agent->home, expanded);
	char **env = environment_changes(agent->home, json_object_get(expanded, "env"));

	options->argv = (const char *const *)argv;
	options->env = (const char *const *)env;
	options->cwd = cwd;
	struct process *process = spawn(agent, options, 0, err);

	if (process == NULL && err->code == ERR_NOT_FOUND && access(cwd, F_OK) == 0)
		error_set(err, ERR_NOT_FOUND, "%s; %s", err->message,
		    strchr(argv[0], ' ') != NULL ? "put its arguments under \"args\""
						 : "install it, or give its full path");
	shell_words_free(env);
	shell_words_free(argv);
	free(cwd);
	return process;
}
