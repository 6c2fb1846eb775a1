#include "agent/spawn/login_shell.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/mask/masks.h"
#include "agent/spawn/environment.h"
#include "agent/spawn/envrc.h"
#include "agent/spawn/login_rights.h"
#include "agent/spawn/search_path.h"
#include "agent/spawn/spawn.h"
#include "agent/spawn/variables.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define READ_MAX_S 8
#define PATH_MAX_BYTES KIB(32)

/* login.sh knows this number too. */
#define REPORT_FD 247
#define REPORT "/usr/bin/env -0 __sb_end= >>/dev/fd/247"

extern const char login_script[];

/* How one kind of shell is run. If that brings nothing, the next row is tried where it says so. */
struct way {
	const char *names; /* NULL: any other */
	const char *options[6];
	const char *script;
	const char *files[5]; /* that it reads in the home folder */
	bool falls_through;
};

static const struct way ways[] = {
	{ " zsh ", { "-f", "-l", "-i", "-c" }, login_script,
	    { ".zshenv", ".zprofile", ".zshrc", ".zlogin" } },
	{ " sh dash ash ", { "-i", "-c" }, login_script, { ".profile" } },
	/* fish's `exec` cannot be turned off, but is kept for interactive shells. */
	{ NULL, { "-l", "-i", "-c" }, REPORT,
	    { ".profile", ".config/fish/config.fish", ".config/fish/conf.d" }, true },
	{ NULL, { "-l", "-c" }, REPORT,
	    { ".profile", ".config/fish/config.fish", ".config/fish/conf.d" }, true },
	/* Without -l, which would also run .bash_logout. */
	{ " bash ", { "--norc", "-i", "-c" }, login_script,
	    { ".bash_profile", ".bash_login", ".profile", ".bashrc" } },
};
#define OTHER_WAY (&ways[2])
#define BASH_WAY (&ways[COUNT_OF(ways) - 1])

/* They say where the agent's commands may write, and on what they run. */
static const char *const kept_own[] = { "HOME", "TMPDIR", "TMUX_TMPDIR", "TMPPREFIX", "TERM" };

struct login_shell {
	json_t *variables, *harmless;
	struct envrcs *envrcs;
	struct environment_waiters waiters;
	bool is_read;

	/* While it is being read. */
	char *program;
	const struct way *way;
	json_t *narrowed;
	struct process *process;
	struct timer *timer;
	int report;
	bool timed_out;
};

static void try_way(struct agent *agent);

void
environment_waiters_wake(struct environment_waiters *waiters)
{
	struct environment_waiters woken = LIST_HEAD_INITIALIZER(woken);
	struct environment_waiter *waiter;

	/* This puts the oldest first, and one that waits again is not woken twice. */
	while ((waiter = LIST_FIRST(waiters)) != NULL) {
		LIST_REMOVE(waiter, link);
		LIST_INSERT_HEAD(&woken, waiter, link);
	}
	while ((waiter = LIST_FIRST(&woken)) != NULL) {
		LIST_REMOVE(waiter, link);
		waiter->ready(waiter->arg);
	}
}

static void
finish(struct agent *agent)
{
	struct login_shell *shell = agent->login_shell;

	timer_stop(shell->timer);
	login_rights_tidy(agent);
	shell->is_read = true;
	containment_set_environment(agent->containment, shell->variables);
	masks_add_environment(agent, shell->variables);
	environment_waiters_wake(&shell->waiters);
}

static void
give_up(struct agent *agent, const char *reason)
{
	log_line("commands go without your shell's variables: %s", reason);
	finish(agent);
}

static bool
is_bin_of(const char *entry, const char *variable)
{
	const char *folder = getenv(variable);

	return folder != NULL && text_starts_with(entry, folder) &&
	    text_equal(entry + strlen(folder), "/bin");
}

static bool
is_projects(const char *entry, const void *agent)
{
	const struct helper_search search = spawn_helper_search(agent);

	return is_bin_of(entry, "VIRTUAL_ENV") || is_bin_of(entry, "CONDA_PREFIX") ||
	    !helper_trusts(&search, entry);
}

/* The shell was given only a part of each search path. */
static void
restore_search_path(json_t *variables, const char *name, const char *given, const char *whole)
{
	const char *returned = json_get_or_empty(variables, name);
	const char *at = *given != '\0' ? strstr(returned, given) : NULL;
	char *value = NULL;

	if (at != NULL)
		value = xasprintf(
		    "%.*s%s%s", (int)(at - returned), returned, whole, at + strlen(given));
	else if (*given == '\0' && *returned == '\0')
		value = xstrdup(whole);
	else if (*given == '\0' && (*returned == ':' || text_ends_with(returned, ":")))
		value = *returned == ':' ? xasprintf("%s%s", whole, returned)
					 : xasprintf("%s%s", returned, whole);
	if (value != NULL)
		json_object_set_new(variables, name, json_string_nocheck(value));
	free(value);
}

static void
adopt(struct agent *agent, json_t *variables_take)
{
	struct login_shell *shell = agent->login_shell;
	const char *returned = json_get_or_empty(variables_take, "PATH"), *name;
	char *path = search_path_join(&(struct search_paths){ .own = path_search_list(),
	    .given = json_get_or_empty(shell->narrowed, "PATH"),
	    .returned = strlen(returned) <= PATH_MAX_BYTES ? returned : "",
	    .is_projects = is_projects,
	    .arg = agent });
	json_t *value;

	json_object_foreach(shell->narrowed, name, value)
		if (json_object_get(shell->variables, name) != NULL)
			restore_search_path(variables_take, name,
			    json_get_or_empty(shell->narrowed, name),
			    json_get_or_empty(shell->variables, name));
	json_object_set_new(variables_take, "PATH", json_string_nocheck(path));
	for (size_t i = 0; i < COUNT_OF(kept_own); i++) {
		json_object_del(variables_take, kept_own[i]);
		if ((value = json_object_get(shell->variables, kept_own[i])) != NULL)
			json_object_set(variables_take, kept_own[i], value);
	}
	json_decref(shell->variables);
	json_decref(shell->harmless);
	shell->variables = variables_take;
	shell->harmless = NULL;
	free(path);
}

static json_t *
take_report(struct login_shell *shell)
{
	struct buf bytes = { 0 };
	json_t *variables = file_read_open(shell->report, VARIABLES_MAX_BYTES, &bytes) == 0
	    ? variables_parse(bytes.data, bytes.length)
	    : NULL;

	buf_free(&bytes);
	close(shell->report);
	shell->report = -1;
	return variables;
}

static void
on_exited(void *arg, int exit_code UNUSED)
{
	struct agent *agent = arg;
	struct login_shell *shell = agent->login_shell;
	json_t *variables = take_report(shell);

	process_free(shell->process);
	shell->process = NULL;
	if (shell->timed_out)
		log_line(
		    "%s took more than %d s to start, so commands may lack some of its variables",
		    shell->program, READ_MAX_S);
	if (variables != NULL)
		adopt(agent, variables);
	if (variables != NULL || shell->timed_out) {
		finish(agent);
	} else if (shell->way->falls_through) {
		shell->way++;
		try_way(agent);
	} else {
		give_up(agent, "its start-up files ended it");
	}
}

/* In the sandbox such a file would be skipped without a word, and without one it would run. */
static int
check_files(const struct agent *agent, const struct way *way, struct error *err)
{
	const struct helper_search search = spawn_helper_search(agent);
	const char *zdotdir = way == &ways[0] ? getenv("ZDOTDIR") : NULL;
	int status = 0;

	for (const char *const *name = way->files; *name != NULL && status == 0; name++) {
		char *file = path_join(zdotdir != NULL ? zdotdir : agent->home, *name);

		if (access(file, F_OK) == 0 && !helper_trusts(&search, file))
			status = error_set(err, ERR_FAILED,
			    "%s is not read, as commands can write it (see writable-folders in %s)",
			    file, search.state_dir);
		free(file);
	}
	return status;
}

static struct process *
start_shell(struct agent *agent, struct error *err)
{
	struct login_shell *shell = agent->login_shell;
	const struct way *way = shell->way;
	const char *argv[COUNT_OF(way->options) + 5] = { shell->program }, **next = argv + 1;
	char *lead = search_path_lead(json_get_or_empty(shell->narrowed, "PATH"));
	json_t *changes = json_copy(shell->narrowed);

	for (const char *const *option = way->options; *option != NULL; option++)
		*next++ = *option;
	*next++ = way->script;
	if (way->script == login_script) {
		*next++ = shell->program;
		*next++ = lead;
	}
	/* sh would read the first before the script. */
	json_object_update_new(changes, json_build("{s:n, s:n, s:n}", "ENV", "SHELLOPTS", "PWD"));
	char **env = environment_from(changes);
	struct process *process = spawn(agent,
	    &(struct process_options){ .argv = argv,
		.env = (const char *const *)env,
		.cwd = "/",
		.merge_stderr = true,
		.descriptors = { { shell->report, REPORT_FD } },
		.before_exec = login_rights_enter,
		.before_exec_arg = agent,
		.exited = on_exited,
		.arg = agent },
	    SPAWN_UNCONFINED, err);

	shell_words_free(env);
	json_decref(changes);
	free(lead);
	return process;
}

static void
try_way(struct agent *agent)
{
	struct login_shell *shell = agent->login_shell;
	const struct helper_search search = spawn_helper_search(agent);
	struct error err;

	if (shell->way == BASH_WAY && !text_ends_with(shell->program, "/bash")) {
		free(shell->program);
		shell->program = helper_find(&search, "bash", &err);
	}
	if (shell->program != NULL && check_files(agent, shell->way, &err) == 0) {
		shell->report = memfd_create("variables", MFD_CLOEXEC);
		if (shell->report == -1)
			error_set(&err, ERR_FAILED, "%s", strerror(errno));
		else
			shell->process = start_shell(agent, &err);
	}
	if (shell->process == NULL)
		give_up(agent, err.message);
}

static const struct way *
way_for(const char *program)
{
	char *name = xasprintf(" %s ", strrchr(program, '/') + 1);
	const struct way *way = OTHER_WAY;

	for (size_t i = 0; i < COUNT_OF(ways); i++)
		if (ways[i].names != NULL && strstr(ways[i].names, name) != NULL)
			way = &ways[i];
	free(name);
	return way;
}

static void
begin(struct agent *agent)
{
	struct login_shell *shell = agent->login_shell;
	const struct helper_search search = spawn_helper_search(agent);
	const char *named = getenv("SHELL");
	struct error ignored;

	if (named == NULL || *named == '\0') {
		const struct passwd *user = getpwuid(getuid());

		named = user != NULL ? user->pw_shell : "bash";
	}
	shell->program = helper_find(&search, named, &ignored);
	shell->way = shell->program != NULL ? way_for(shell->program) : BASH_WAY;
	shell->narrowed = helper_narrow(&search);
	timer_start(shell->timer, READ_MAX_S);
	try_way(agent);
}

/* It first fires once every part has started. */
static void
on_timer(void *arg)
{
	struct agent *agent = arg;
	struct login_shell *shell = agent->login_shell;

	if (shell->process == NULL) {
		begin(agent);
	} else {
		shell->timed_out = !process_has_exited(shell->process);
		process_kill(shell->process);
	}
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	struct login_shell *shell = agent->login_shell = xcalloc(1, sizeof(*shell));

	shell->variables = variables_own();
	json_object_set_new(shell->variables, "PATH", json_string_nocheck(path_search_list()));
	shell->envrcs = envrcs_new(agent);
	shell->report = -1;
	shell->timer = timer_new(agent->base, on_timer, agent);
	timer_start(shell->timer, 0);
	return 0;
}

static void
stop(struct agent *agent)
{
	struct login_shell *shell = agent->login_shell;

	if (shell == NULL)
		return;
	envrcs_free(shell->envrcs);
	process_free(shell->process);
	timer_free(shell->timer);
	if (shell->report != -1)
		close(shell->report);
	json_decref(shell->variables);
	json_decref(shell->harmless);
	json_decref(shell->narrowed);
	free(shell->program);
	free(shell);
}

const struct agent_part login_shell_part = { .start = start, .stop = stop };

bool
login_shell_is_read(const struct agent *agent)
{
	return agent->login_shell->is_read;
}

void
login_shell_await(struct agent *agent, struct environment_waiter *waiter)
{
	LIST_INSERT_HEAD(&agent->login_shell->waiters, waiter, link);
}

const char *
login_shell_path(const struct agent *agent)
{
	return json_get_or_empty(agent->login_shell->variables, "PATH");
}

const json_t *
login_shell_variables(const struct agent *agent)
{
	return agent->login_shell->variables;
}

const json_t *
login_shell_harmless_variables(struct agent *agent)
{
	struct login_shell *shell = agent->login_shell;

	if (shell->harmless == NULL)
		shell->harmless = variables_harmless(shell->variables);
	return shell->harmless;
}

struct envrcs *
login_shell_envrcs(const struct agent *agent)
{
	return agent->login_shell->envrcs;
}
