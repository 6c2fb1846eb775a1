#include "agent/servers/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "agent/servers/caches.h"
#include "agent/servers/own_code.h"
#include "agent/spawn/environment.h"
#include "agent/spawn/login_shell.h"
#include "agent/spawn/spawn.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

extern const char launcher_script[];

struct loan {
	struct sandbox *sandbox;
	const char *folder;
};

static char *
with_home(const char *home, const char *text)
{
	return text_equal(text, "~") || text_starts_with(text, "~/")
	    ? xasprintf("%s%s", home, text + 1)
	    : xstrdup(text);
}

static void
set_take(json_t *variables, const char *name, char *value)
{
	json_object_set_new(variables, name, json_string_nocheck(value));
	free(value);
}

static struct server_line
line_of(const struct launch *launch)
{
	const struct agent *agent = launch->agent;
	const json_t *args = json_object_get(launch->expanded, "args");
	const char *folder = json_get_text(launch->expanded, "cwd"), *name;
	struct server_line line = { .words = xcalloc(json_array_size(args) + 2, sizeof(char *)),
		.cwd = folder != NULL ? path_absolute(folder, agent->root, agent->home)
				      : xstrdup(agent->root),
		.env = json_object(),
		.of_user = launch->of_user,
		.names_cwd = folder != NULL };
	json_t *value;

	line.words[0] = with_home(agent->home, json_get_text(launch->expanded, "command"));
	for (size_t i = 0; i < json_array_size(args); i++)
		line.words[i + 1] =
		    with_home(agent->home, json_string_value(json_array_get(args, i)));
	json_object_foreach(json_object_get(launch->expanded, "env"), name, value)
		set_take(line.env, name, with_home(agent->home, json_string_value(value)));
	line.path = json_object_get(line.env, "PATH") != NULL
	    ? xstrdup(json_get_text(line.env, "PATH"))
	    : environment_server_path(agent->home, login_shell_path(agent));
	return line;
}

static void
line_clear(struct server_line *line)
{
	shell_words_free(line->words);
	json_decref(line->env);
	free(line->cwd);
	free(line->path);
}

json_t *
launch_files(const struct launch *launch)
{
	struct server_line line = line_of(launch);
	struct own_code code = own_code_find(launch->agent, &line);
	json_t *files = json_incref(code.files);

	own_code_clear(&code);
	line_clear(&line);
	return files;
}

/* The server can write its folder, so no link there is followed. */
static int
put_file(const char *folder, const char *name, const char *text, struct error *err)
{
	const struct file_attributes wanted = { S_IFREG | 0700, (uid_t)-1, (gid_t)-1 };
	int fd = folder_open_nofollow(folder, strlen(folder), true);
	int status = fd != -1 ? file_replace_at(fd, name, text, strlen(text), &wanted) : -1;

	if (status == -1)
		error_set(err, ERR_FAILED, "cannot write %s/%s: %s", folder, name, strerror(errno));
	if (fd != -1)
		close(fd);
	return status;
}

/* Puts launcher.bash ahead of each launcher: on the PATH, and as the program if that is one. */
static int
stand_in(const struct agent *agent, const char *folder, const struct own_code *code,
    struct server_line *line, json_t *variables, struct error *err)
{
	char *bash = spawn_find_helper(agent, "bash", "bash", err);

	if (bash == NULL)
		return -1;
	char *script = xasprintf("#!%s -p\n%s", bash, launcher_script);
	char *own = path_join(folder, "launchers"), *empty = path_join(own, "empty");
	const char *name = strrchr(line->words[0], '/');
	int status = put_file(empty, "package.json", "{}\n", err);
	json_t *value;

	if (name != NULL && json_object_get(code->launchers, name + 1) != NULL) {
		json_object_set_new(
		    variables, "SIGNALBOX_LAUNCHER", json_string_nocheck(line->words[0]));
		char *program = path_join(own, name + 1);
		free(line->words[0]);
		line->words[0] = program;
	}
	if (status == 0)
		status = put_file(own, "npx-shell", script, err);
	json_object_foreach(code->launchers, name, value)
		if (status == 0)
			status = put_file(own, name, script, err);
	json_object_set_new(variables, "SIGNALBOX_FOLDER", json_string_nocheck(line->cwd));
	set_take(variables, "PATH", xasprintf("%s:%s", own, json_get_text(variables, "PATH")));
	if (code->evades) {
		free(line->cwd);
		line->cwd = xstrdup(empty);
	}
	free(empty);
	free(own);
	free(script);
	free(bash);
	return status;
}

static int
find_program(const struct helper_search *search, struct server_line *line, struct error *err)
{
	if (strchr(line->words[0], '/') != NULL)
		return 0;
	char *program = helper_find(search, line->words[0], err);

	if (program == NULL)
		return error_set(err, ERR_NOT_FOUND, "cannot run it: %s", err->message);
	free(line->words[0]);
	line->words[0] = program;
	return 0;
}

static int
guard(const struct agent *agent, const char *folder, struct server_line *line, json_t *variables,
    struct error *err)
{
	struct own_code code = own_code_find(agent, line);
	struct helper_search search = spawn_helper_search(agent);
	bool is_projects = json_object_size(code.files) > 0;
	int status = 0;

	search.variables = variables;
	/* A repository's server that runs the repository's code was approved as that. */
	if (line->of_user || !is_projects) {
		json_t *narrowed = helper_narrow(&search);

		status = find_program(&search, line, err);
		json_object_set(variables, "PATH", json_object_get(narrowed, "PATH"));
		json_decref(narrowed);
	}
	if (status == 0 && !is_projects && (json_object_size(code.launchers) > 0 || code.evades) &&
	    !helper_trusts(&search, line->cwd))
		status = stand_in(agent, folder, &code, line, variables, err);
	own_code_clear(&code);
	return status;
}

static int
lend_folder(void *arg, struct error *err UNUSED)
{
	const struct loan *loan = arg;

	sandbox_lend(loan->sandbox, loan->folder);
	return 0;
}

struct process *
launch_start(const struct launch *launch, struct process_options *options, struct error *err)
{
	struct agent *agent = launch->agent;
	char *folder = server_caches_prepare(agent, launch->name, launch->of_user, err);

	if (folder == NULL)
		return NULL;
	struct server_line line = line_of(launch);
	struct loan loan = { agent->sandbox, folder };
	struct process *process = NULL;
	json_t *variables = json_build("{s:o}", "PATH", json_string_nocheck(line.path));

	server_caches_add_variables(agent, folder, variables);
	/* npm would otherwise take whichever spelling comes last. */
	if (json_object_get(line.env, "NPM_CONFIG_CACHE") != NULL)
		json_object_del(variables, "npm_config_cache");
	json_object_update(variables, line.env);
	if (!launch->is_guarded || guard(agent, folder, &line, variables, err) == 0) {
		char **env = environment_for_server(variables);

		options->argv = (const char *const *)line.words;
		options->env = (const char *const *)env;
		options->cwd = line.cwd;
		options->before_exec = lend_folder;
		options->before_exec_arg = &loan;
		process = spawn(agent, options, 0, err);
		shell_words_free(env);
	}
	if (process == NULL && err->code == ERR_NOT_FOUND && access(line.cwd, F_OK) == 0)
		error_set(err, ERR_NOT_FOUND, "%s; %s", err->message,
		    strchr(line.words[0], ' ') != NULL ? "put its arguments under \"args\""
						       : "install it, or give its full path");
	json_decref(variables);
	line_clear(&line);
	free(folder);
	return process;
}
