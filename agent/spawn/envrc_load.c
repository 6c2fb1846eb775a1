#include "agent/spawn/envrc_load.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "agent/spawn/environment.h"
#include "agent/spawn/login_shell.h"
#include "agent/spawn/spawn.h"
#include "agent/spawn/variables.h"
#include "lib/loop.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define LOAD_MAX_S 20
#define TEXT_MAX_BYTES KIB(256) /* of an .envrc, and of each of direnv's own files */
#define MAX_LIBRARIES 32
#define MAX_WATCHED 64
#define WATCH "__sb_watch="

extern const char envrc_script[];

struct envrc_load {
	struct agent *agent;
	char *file, *folder, *direnv;
	json_t *call, *given;
	struct buf text, output;
	struct process *process;
	struct contained *contained;
	struct timer *timer;
	void (*done)(void *arg, struct envrc_outcome outcome);
	void *arg;
};

static char *
xdg_folder(const struct agent *agent, const char *variable, const char *fallback)
{
	const char *named = json_get_text(login_shell_variables(agent), variable);

	return text_starts_with(named, "/") ? path_join(named, "direnv")
					    : xasprintf("%s/%s/direnv", agent->home, fallback);
}

char *
envrc_config_folder(const struct agent *agent)
{
	const char *named = json_get_text(login_shell_variables(agent), "DIRENV_CONFIG");

	return text_starts_with(named, "/") ? xstrdup(named)
					    : xdg_folder(agent, "XDG_CONFIG_HOME", ".config");
}

char *
envrc_data_folder(const struct agent *agent)
{
	return xdg_folder(agent, "XDG_DATA_HOME", ".local/share");
}

void
envrc_load_cancel(struct envrc_load *load)
{
	process_free(load->process);
	contained_release(load->contained);
	timer_free(load->timer);
	json_decref(load->call);
	json_decref(load->given);
	buf_free(&load->text);
	buf_free(&load->output);
	free(load->file);
	free(load->folder);
	free(load->direnv);
	free(load);
}

static void
end(struct envrc_load *load, struct envrc_outcome outcome)
{
	struct envrc_load ended = *load;

	envrc_load_cancel(load);
	ended.done(ended.arg, outcome);
}

static void
fail(struct envrc_load *load, const char *reason)
{
	end(load,
	    (struct envrc_outcome){
		.note = xasprintf("%s was not loaded: %s", load->file, reason), .failed = true });
}

static void
on_output(void *arg, enum process_stream stream, const char *bytes, size_t length)
{
	if (stream == PROCESS_STDOUT)
		buf_append(&((struct envrc_load *)arg)->output, bytes, length);
}

static json_t *
watched_files(const struct buf *output)
{
	json_t *files = json_build("{}");

	for (size_t at = 0; at < output->length && json_object_size(files) < MAX_WATCHED;
	     at += strlen(output->data + at) + 1)
		if (text_starts_with(output->data + at, WATCH "/"))
			json_object_set_new_nocheck(
			    files, output->data + at + strlen(WATCH), json_null());
	return files;
}

static void
on_evaluated(void *arg, int exit_code)
{
	struct envrc_load *load = arg;
	json_t *variables = variables_parse(load->output.data, load->output.length);
	char *refused = contained_take_note(load->contained, variables == NULL);
	struct envrc_outcome outcome = { .watched = watched_files(&load->output),
		.failed = variables == NULL };

	if (variables != NULL)
		outcome.changes = variables_changes(load->given, variables);
	if (variables == NULL)
		outcome.note =
		    xasprintf("%s was not loaded: it ended with status %d%s%s", load->file,
			exit_code, refused != NULL ? ", and " : "", refused != NULL ? refused : "");
	else if (refused != NULL)
		outcome.note = xasprintf("while %s was loaded, %s", load->file, refused);
	free(refused);
	json_decref(variables);
	end(load, outcome);
}

static bool
append_file(struct buf *text, const char *folder, const char *name)
{
	char *file = path_absolute(name, folder, folder);
	struct error ignored;
	bool found = file_read(file, TEXT_MAX_BYTES, text, &ignored) == 0;

	buf_putc(text, '\n');
	free(file);
	return found;
}

/* The person's own additions to direnv's library, in its order. */
static char *
read_direnvrc(const struct agent *agent)
{
	char *folder = envrc_config_folder(agent), *pattern = path_join(folder, "lib/*.sh");
	struct buf text = { 0 };
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && i < MAX_LIBRARIES; i++)
		append_file(&text, folder, found.gl_pathv[i]);
	if (!append_file(&text, folder, "direnvrc"))
		append_file(&text, agent->home, ".direnvrc");
	globfree(&found);
	free(pattern);
	free(folder);
	return buf_take(&text);
}

static void
declare(struct buf *script, const char *name, const char *value)
{
	buf_printf(script, "%s=", name);
	text_shell_quote(script, value);
	buf_putc(script, '\n');
}

static void
send_script(struct envrc_load *load)
{
	char *direnvrc = read_direnvrc(load->agent);
	struct buf script = { 0 };

	declare(&script, "__sb_direnv", load->direnv);
	declare(&script, "__sb_direnvrc", direnvrc);
	declare(&script, "__sb_envrc", buf_text(&load->text));
	buf_puts(&script, envrc_script);
	process_write(load->process, script.data, script.length);
	process_close_stdin(load->process);
	buf_free(&script);
	free(direnvrc);
}

static int
evaluate(struct envrc_load *load, struct error *err)
{
	struct agent *agent = load->agent;
	char *bash = spawn_find_helper(agent, "bash", "bash", err);

	if (bash != NULL)
		load->contained = contained_new(agent->containment, load->call, load->file, err);
	if (load->contained == NULL) {
		free(bash);
		return -1;
	}
	load->given = json_copy((json_t *)login_shell_harmless_variables(agent));
	contained_add_variables(load->contained, load->given);
	char **env = environment_from(load->given);
	load->process = spawn_contained(agent, load->contained,
	    &(struct process_options){
		.argv = (const char *const[]){ bash, "--noprofile", "--norc", "-p", "-s", NULL },
		.env = (const char *const *)env,
		.fresh_env = true,
		.cwd = load->folder,
		.pipe_stdin = true,
		.output = on_output,
		.exited = on_evaluated,
		.arg = load },
	    0, err);
	shell_words_free(env);
	free(bash);
	if (load->process == NULL)
		return -1;
	send_script(load);
	return 0;
}

/* direnv says "true" before version 2.33, and "0" since. */
static bool
is_allowed(const struct envrc_load *load)
{
	const char *status = buf_text(&load->output);
	char *found = xasprintf("\nFound RC path %s\n", load->file);
	bool allowed = strstr(status, found) != NULL &&
	    (strstr(status, "\nFound RC allowed true\n") != NULL ||
		strstr(status, "\nFound RC allowed 0\n") != NULL);

	free(found);
	return allowed;
}

/* It does not wait: in a temporary folder, a command may have put a pipe there by now. */
static int
read_envrc(const struct envrc_load *load, struct buf *out, struct error *err)
{
	int fd = open(load->file, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	int status = fd == -1 ? -1 : file_read_open(fd, TEXT_MAX_BYTES, out);

	if (status == -1)
		error_set(err, ERR_FAILED, "cannot read it: %s", strerror(errno));
	if (fd != -1)
		close(fd);
	return status;
}

/* So that the text which runs is the one that direnv looked at. */
static bool
is_unchanged(const struct envrc_load *load)
{
	struct buf now = { 0 };
	struct error ignored;
	bool same = read_envrc(load, &now, &ignored) == 0 &&
	    text_equal(buf_text(&now), buf_text(&load->text));

	buf_free(&now);
	return same;
}

static void
on_status(void *arg, int exit_code)
{
	struct envrc_load *load = arg;
	bool allowed = is_allowed(load);
	struct error err;

	process_free(load->process);
	load->process = NULL;
	buf_free(&load->output);
	if (exit_code != 0)
		fail(load, "`direnv status` failed");
	else if (!allowed)
		end(load,
		    (struct envrc_outcome){
			.note = xasprintf(
			    "%s is not loaded, as the user has not allowed it; if its variables are needed, ask them to run `direnv allow`",
			    load->file) });
	else if (!is_unchanged(load))
		fail(load, "it has just changed");
	else if (evaluate(load, &err) == -1)
		fail(load, err.message);
}

/* This runs nothing of the file's, and needs the home folder. */
static int
ask_direnv(struct envrc_load *load, struct error *err)
{
	struct helper_search search = spawn_helper_search(load->agent);
	char *config = envrc_config_folder(load->agent);

	search.variables = login_shell_variables(load->agent);
	json_t *variables = helper_narrow(&search);
	json_object_set_new(variables, "HOME", json_string_nocheck(load->agent->home));
	json_object_set_new(variables, "DIRENV_CONFIG", json_string_nocheck(config));
	char **env = environment_from(variables);
	load->process = spawn(load->agent,
	    &(struct process_options){
		.argv = (const char *const[]){ load->direnv, "status", NULL },
		.env = (const char *const *)env,
		.fresh_env = true,
		.cwd = load->folder,
		.output = on_output,
		.exited = on_status,
		.arg = load },
	    0, err);
	shell_words_free(env);
	json_decref(variables);
	free(config);
	return load->process != NULL ? 0 : -1;
}

/* It first fires at once, to begin. */
static void
on_timer(void *arg)
{
	struct envrc_load *load = arg;
	struct error err;

	if (load->process != NULL) {
		error_set(&err, ERR_TIMEOUT, "it took more than %d s", LOAD_MAX_S);
	} else if (read_envrc(load, &load->text, &err) == 0 && ask_direnv(load, &err) == 0) {
		timer_start(load->timer, LOAD_MAX_S);
		return;
	}
	fail(load, err.message);
}

/* What it finds serves every caller, so it sees no other workspace. */
static json_t *
narrowest_call(const json_t *call)
{
	const json_t *workspaces = json_object_get(call, "workspaces");
	json_t *hidden = json_build("[]");

	json_array_extend(hidden, json_object_get(workspaces, "visible"));
	json_array_extend(hidden, json_object_get(workspaces, "hidden"));
	return json_build("{s:O*, s:{s:[], s:o}}", "origin", json_object_get(call, "origin"),
	    "workspaces", "visible", "hidden", hidden);
}

struct envrc_load *
envrc_load_start(struct agent *agent, const struct envrc_load_options *options)
{
	struct envrc_load *load = xmalloc(sizeof(*load));

	*load = (struct envrc_load){ .agent = agent,
		.file = xstrdup(options->file),
		.folder = path_parent(options->file),
		.direnv = xstrdup(options->direnv),
		.call = narrowest_call(options->call),
		.output.max = VARIABLES_MAX_BYTES,
		.timer = timer_new(agent->base, on_timer, load),
		.done = options->done,
		.arg = options->arg };
	timer_start(load->timer, 0);
	return load;
}
