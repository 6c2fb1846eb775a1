/* The handler of agent_execute_command. */
#include "agent/spawn/oneshot.h"
#include "agent/spawn/spawn.h"
#include "agent/tools/common.h"
#include "lib/shell_words.h"

/* With -p, bash takes no start-up file, function or option from the caller's `env` either. */
static char **
bash_argv(const struct agent *agent, const char *line, struct error *err)
{
	const char *const rest[] = { "--noprofile", "--norc", "-p", "-c", "--", line, "bash" };
	char *bash = spawn_find_helper(agent, "bash", "bash", err);

	if (bash == NULL)
		return NULL;
	char **argv = xcalloc(COUNT_OF(rest) + 2, sizeof(*argv));
	argv[0] = bash;
	for (size_t i = 0; i < COUNT_OF(rest); i++)
		argv[i + 1] = xstrdup(rest[i]);
	return argv;
}

static char **
command_argv(const struct agent *agent, const json_t *arguments, struct error *err)
{
	const char *line = json_get_text(arguments, "command");

	if (line == NULL) {
		error_set(err, ERR_BAD_REQUEST, "\"command\" must not hold a NUL character");
		return NULL;
	}
	if (json_get_bool(arguments, "shell", true))
		return bash_argv(agent, line, err);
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

	if (argv != NULL) {
		const struct oneshot_options options = {
			.argv = (const char *const *)argv,
			.cwd = cwd,
			.keep_background = true,
			.arguments = arguments,
			.done = on_done,
		};
		oneshot_start(agent, job, &options,
		    json_build("{s:O}", "command", json_object_get(arguments, "command")));
		shell_words_free(argv);
	} else {
		tools_finish(job, NULL, &err);
	}
	free(cwd);
}

static const struct handler handlers[] = {
	{ .name = "agent_execute_command", .run = command_execute },
	{ 0 },
};

const struct agent_part command_part = { .tools = handlers };
