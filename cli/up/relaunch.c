#include "cli/up/relaunch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/options.h"
#include "lib/log.h"
#include "lib/os/path.h"
#include "lib/text.h"

static void
append_flag(json_t *arguments, const struct option *option, const json_t *value)
{
	char *flag = option_flag(option);
	char *text = json_is_string(value) ? xstrdup(json_string_value(value)) : json_format(value);

	json_array_append_new(arguments, json_sprintf("%s=%s", flag, text));
	free(text);
	free(flag);
}

json_t *
relaunch_arguments(const struct invocation *invocation, const char *command)
{
	json_t *arguments = json_build("[s]", command);

	for (const struct option *option = options; option->key != NULL; option++) {
		const json_t *value = json_object_get(invocation->flags, option->key);

		if (value == NULL || !option_applies(option, command) ||
		    text_equal(option->key, "hub") || text_equal(option->key, "port"))
			continue;
		if (!json_is_array(value))
			append_flag(arguments, option, value);
		for (size_t i = 0; i < json_array_size(value); i++)
			append_flag(arguments, option, json_array_get(value, i));
	}
	return arguments;
}

static void
end_with_parent(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
}

_Noreturn void
relaunch_exec(const json_t *arguments, const char *token)
{
	const char **argv = xcalloc(json_array_size(arguments) + 2, sizeof(*argv));
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	argv[0] = path_own_program() != NULL ? path_own_program() : program_invocation_name;
	for (size_t i = 0; i < json_array_size(arguments); i++)
		argv[i + 1] = json_string_value(json_array_get(arguments, i));
	setsid();
	dup2(nothing, STDIN_FILENO);
	if (token != NULL)
		setenv("SIGNALBOX_TOKEN", token, 1);
	execvp(argv[0], (char *const *)argv);
	log_line("cannot run %s: %s", argv[0], strerror(errno));
	_exit(EXIT_FAILURE);
}

pid_t
relaunch_start(const struct invocation *invocation, const json_t *arguments, struct error *err)
{
	pid_t parent = getpid();

	path_own_program(); /* now, in case a rebuild has replaced the file by a later restart */
	pid_t child = fork();
	if (child == -1)
		return error_set(err, ERR_FAILED, "cannot start a process: %s", strerror(errno));
	if (child == 0) {
		signal(SIGTERM, SIG_DFL);
		end_with_parent(parent);
		relaunch_exec(arguments, invocation->token);
	}
	return child;
}
