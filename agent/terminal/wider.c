#include "agent/terminal/wider.h"

#include <unistd.h>

#include "agent/spawn/call_environment.h"
#include "agent/spawn/environment.h"
#include "agent/spawn/spawn.h"
#include "agent/terminal/level.h"
#include "agent/terminal/pty.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "protocol/facts.h"
#include "protocol/token_commands.h"

#define MAX_LINES 16 /* that run, or have left something running */

struct wider {
	struct terminal *terminal;
	struct process *lines[MAX_LINES], *running;
	const char *caller; /* while a line is being started */
	void (*output)(void *arg, enum process_stream stream, const char *bytes, size_t length);
	void (*exited)(void *arg, int exit_code);
};

struct wider *
wider_new(struct terminal *terminal,
    void (*output)(void *arg, enum process_stream stream, const char *bytes, size_t length),
    void (*exited)(void *arg, int exit_code))
{
	struct wider *wider = xmalloc(sizeof(*wider));

	*wider = (struct wider){ .terminal = terminal, .output = output, .exited = exited };
	return wider;
}

void
wider_free(struct wider *wider)
{
	wider_end_all(wider);
	for (size_t i = 0; i < MAX_LINES; i++)
		process_free(wider->lines[i]);
	free(wider);
}

static void
on_output(void *arg, enum process_stream stream, const char *bytes, size_t length)
{
	const struct wider *wider = arg;

	wider->output(wider->terminal, stream, bytes, length);
}

static void
on_exited(void *arg, int exit_code)
{
	struct wider *wider = arg;

	wider->running = NULL;
	wider->exited(wider->terminal, exit_code);
}

/* In the child, so that the program cannot be quicker. */
static int
before_exec(void *arg, struct error *err)
{
	const struct wider *wider = arg;

	pty_configure(STDIN_FILENO);
	return token_commands_add(
	    wider->terminal->agent->options->state_dir, wider->caller, getppid(), err);
}

/* Frees the lines of which nothing is left, and gives an empty place or NULL. */
static struct process **
find_place(struct wider *wider)
{
	struct process **place = NULL;

	for (struct process **line = wider->lines; line < wider->lines + MAX_LINES; line++) {
		if (*line != NULL && process_keeper_pid(*line) != 0)
			continue;
		process_free(*line);
		*line = NULL;
		place = line;
	}
	return place;
}

static char **
make_environment(const struct agent *agent, const json_t *call, const char *cwd)
{
	json_t *variables = call_wider_variables(agent);

	if (call_is_unasked(call))
		call_narrow_variables(agent, variables);
	json_object_update_new(
	    variables, json_build("{s:s, s:n, s:n}", "TERM", PTY_TERM, "COLUMNS", "LINES"));
	char **env = environment_for_command(cwd, variables, call_wider_level(call), NULL);
	json_decref(variables);
	return env;
}

/* Where the hub took the folder to lead, as a contained program may be changing a link to it. */
static char *
real_folder(const char *cwd, const json_t *call)
{
	const char *judged =
	    json_get_text(json_object_get(json_object_get(call, "facts"), FACT_PATHS), cwd);

	return judged != NULL ? xstrdup(judged) : path_follow("/", cwd, NULL, NULL);
}

int
wider_start(struct wider *wider, const json_t *call, const char *command, struct error *err)
{
	struct terminal *terminal = wider->terminal;
	struct process **place = find_place(wider);

	if (place == NULL)
		return error_set(err, ERR_BUSY,
		    "%d commands that ran with contained: false in terminal %s have left programs running, so this one did not run; open another terminal",
		    MAX_LINES, terminal->id);
	/* With job control, what it puts in the background is not hung up on as the line ends. */
	char **argv = spawn_bash_argv(terminal->agent, command, true, err);
	if (argv == NULL)
		return -1;
	char *folder = real_folder(terminal->cwd, call);
	char **env = make_environment(terminal->agent, call, terminal->cwd);

	wider->caller = json_get_or_empty(call, "caller");
	*place = wider->running = spawn_watched(terminal->agent, level_renew_watch(terminal),
	    &(struct process_options){ .argv = (const char *const *)argv,
		.env = (const char *const *)env,
		.cwd = folder,
		.pty_columns = (unsigned short)terminal->columns,
		.pty_rows = (unsigned short)terminal->rows,
		.keep_background = true,
		.background_output = true,
		.before_exec = before_exec,
		.before_exec_arg = wider,
		.output = on_output,
		.exited = on_exited,
		.arg = wider },
	    SPAWN_REAL_CWD, err);
	shell_words_free(argv);
	shell_words_free(env);
	free(folder);
	return wider->running != NULL ? 0 : -1;
}

struct process *
wider_running(const struct wider *wider)
{
	return wider->running;
}

void
wider_pause_output(struct wider *wider, bool paused)
{
	for (size_t i = 0; i < MAX_LINES; i++)
		if (wider->lines[i] != NULL)
			process_pause_output(wider->lines[i], paused);
}

bool
wider_end_all(struct wider *wider)
{
	bool any = false;

	for (size_t i = 0; i < MAX_LINES; i++) {
		if (wider->lines[i] != NULL && process_keeper_pid(wider->lines[i]) != 0) {
			process_kill(wider->lines[i]);
			any = true;
		}
	}
	return any;
}
