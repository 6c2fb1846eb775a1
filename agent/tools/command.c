/* The handler of agent_execute_command. */
#include "agent/exec/exec.h"
#include "agent/spawn/oneshot.h"
#include "agent/spawn/spawn.h"
#include "agent/tools/common.h"
#include "lib/shell_words.h"

static char **
command_argv(const struct agent *agent, const json_t *arguments, struct error *err)
{
	const char *line = json_get_text(arguments, "command");

	if (line == NULL) {
		error_set(err, ERR_BAD_REQUEST, "\"command\" must not hold a NUL character");
		return NULL;
	}
	if (json_get_bool(arguments, "shell", true))
		return spawn_bash_argv(agent, line, false, err);
	char **words = shell_words_split(line, err);
	if (words == NULL || words[0] != NULL)
		return words;
	shell_words_free(words);
	error_set(err, ERR_BAD_REQUEST, "\"command\" names no program");
	return NULL;
}

static void
on_done(struct job *job, json_t *result_take)
{
	tools_finish(job, result_take, NULL);
}

static void
command_execute(struct agent *agent, struct job *job, const json_t *arguments)
{
	const char *directory = json_get_text(arguments, "working_directory");
	struct error err;
	char *cwd =
	    directory != NULL ? tools_real_path(agent, job, directory, &err) : xstrdup(agent->root);
	char **argv = cwd != NULL ? command_argv(agent, arguments, &err) : NULL;

	if (argv != NULL && json_object_get(job_message(job), "channel") != NULL) {
		exec_start(agent, job, cwd, arguments, command_execute);
	} else if (argv != NULL) {
		const struct oneshot_options options = {
			.argv = (const char **)argv,
			.line = json_get_text(arguments, "command"),
			.cwd = cwd,
			.keep_background = true,
			.arguments = arguments,
			.again = command_execute,
			.done = on_done,
		};
		oneshot_start(agent, job, &options,
		    json_build("{s:O}", "command", json_object_get(arguments, "command")));
	} else {
		tools_finish(job, NULL, &err);
	}
	shell_words_free(argv);
	free(cwd);
}

static const struct handler handlers[] = {
	{ .name = "agent_execute_command", .run = command_execute },
	{ 0 },
};

const struct agent_part command_part = { .tools = handlers };
