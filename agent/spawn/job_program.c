#include "agent/spawn/job_program.h"

#include <string.h>
#include <unistd.h>

#include "agent/spawn/call_environment.h"
#include "agent/spawn/spawn.h"
#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/token_commands.h"

struct child {
	const char *state_dir, *caller;
	const struct process_options *options;
};

/* The caller is noted in the child, so that the program cannot be quicker. */
static int
set_up_child(void *arg, struct error *err)
{
	const struct child *child = arg;
	const struct process_options *options = child->options;

	if (token_commands_add(child->state_dir, child->caller, getppid(), err) == -1)
		return -1;
	return options->before_exec != NULL ? options->before_exec(options->before_exec_arg, err)
					    : 0;
}

/* What a client lacks is null here, or the agent's own would stand in for it. */
static json_t *
clients_wider_variables(const json_t *given)
{
	json_t *variables = json_build("{s:n}", "GIT_CONFIG_COUNT");

	for (const char *const *name = helper_search_paths; *name != NULL; name++)
		json_object_set_new(variables, *name, json_null());
	json_object_update(variables, (json_t *)given);
	return variables;
}

static json_t *
base_variables(const struct job_program *program, const json_t *given)
{
	if (program->contained == NULL)
		return given != NULL ? clients_wider_variables(given)
				     : call_wider_variables(program->agent);
	return given != NULL
	    ? call_contained_variables_from(program->agent, program->contained, program->cwd, given)
	    : call_contained_variables(program->agent, program->contained, program->cwd);
}

static char **
make_environment(const struct job_program *program, const json_t *call,
    const struct job_program_options *options)
{
	json_t *extra = json_object_get(options->arguments, "env");
	json_t *variables = base_variables(program, options->variables), *last = json_build("{}");
	enum command_level level =
	    program->contained != NULL ? LEVEL_CONTAINED : call_wider_level(call);

	json_object_update(last, extra);
	if (level == LEVEL_WIDER_UNASKED) {
		for (const char *const *name = helper_search_paths; *name != NULL; name++)
			if (json_object_get(last, *name) == NULL &&
			    json_object_get(variables, *name) != NULL)
				json_object_set(last, *name, json_object_get(variables, *name));
		call_narrow_variables(program->agent, last);
		if (json_object_get(extra, "BASH_ENV") == NULL)
			json_object_del(last, "BASH_ENV");
	}
	char **env = environment_for_command(program->cwd, variables, level, last);
	json_decref(variables);
	json_decref(last);
	return env;
}

/* Unlike execvp(), this takes no file in the working directory for the program. */
static char *
find_interpreter(char *const *env, const char *name, struct error *err)
{
	const char *path = "";

	for (; *env != NULL; env++)
		if (text_starts_with(*env, "PATH="))
			path = *env + strlen("PATH=");
	char *file = path_search(path, name, NULL, NULL);
	if (file == NULL)
		error_set(
		    err, ERR_FAILED, "%s is not on the agent's PATH; this skill needs it", name);
	return file;
}

static struct process *
start_program(const struct job_program *program, const struct job *job,
    const struct job_program_options *options, char **env, struct error *err)
{
	struct child child = { program->agent->options->state_dir, job_caller(job),
		&options->process };
	struct process_options process = options->process;

	process.env = (const char *const *)env;
	process.fresh_env = program->contained != NULL || options->variables != NULL;
	process.before_exec = set_up_child;
	process.before_exec_arg = &child;
	if (program->watch != NULL)
		return spawn_watched(program->agent, program->watch, &process, SPAWN_REAL_CWD, err);
	return spawn_contained(program->agent, program->contained, &process,
	    SPAWN_REAL_CWD | (program->confined ? 0 : SPAWN_UNCONFINED), err);
}

int
job_program_start(struct job_program *program, struct agent *agent, struct job *job,
    const struct job_program_options *options, struct error *err)
{
	const json_t *call = job_message(job);
	const char **argv = (const char **)options->process.argv;

	*program = (struct job_program){ .agent = agent,
		.cwd = xstrdup(options->process.cwd),
		.confined = json_get_bool(options->arguments, "sandbox", true) };
	if (call_is_contained(call)) {
		program->contained = contained_new(agent->containment, call, options->line, err);
		if (program->contained == NULL)
			return -1;
		contained_on_held(program->contained, options->held, options->process.arg);
	} else if (program->confined) {
		program->watch = containment_watch_writes(agent->containment);
	}
	char **env = make_environment(program, call, options);
	char *interpreter = NULL;

	if (options->interpreter != NULL)
		argv[0] = interpreter = find_interpreter(env, options->interpreter, err);
	if (argv[0] != NULL)
		program->process = start_program(program, job, options, env, err);
	free(interpreter);
	shell_words_free(env);
	if (program->process != NULL)
		return 0;
	/* To an HTTP caller, "not found" would say that the route is wrong. */
	if (err->code == ERR_NOT_FOUND)
		err->code = ERR_FAILED;
	return -1;
}

void
job_program_clear(struct job_program *program)
{
	process_free(program->process);
	contained_release(program->contained);
	write_watch_release(program->watch);
	free(program->cwd);
	*program = (struct job_program){ 0 };
}

static char *
note_in(const struct job_program *program, const struct buf *text)
{
	return sandbox_note(program->agent->sandbox, program->cwd, buf_text(text), text->length,
	    write_watch_is_on(program->watch));
}

char *
job_program_take_note(const struct job_program *program, const struct buf *texts, bool failed)
{
	if (program->contained != NULL)
		return call_take_note(program->agent, program->contained, program->cwd, failed);
	char *note = write_watch_peek_note(program->watch);

	if (note != NULL || !program->confined || texts == NULL)
		return note;
	note = note_in(program, &texts[PROCESS_STDERR]);
	/* On success, a refusal in stdout is more likely quoted than suffered. */
	if (note == NULL && failed)
		note = note_in(program, &texts[PROCESS_STDOUT]);
	/* What it tried in passing is the least likely cause. */
	return note != NULL ? note : write_watch_take_note(program->watch, failed);
}
