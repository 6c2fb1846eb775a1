#include "agent/exec/script.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "agent/spawn/spawn.h"

/*
 * The command is $1. It may leave by `exit`, or replace the trap, so the folder is told in both
 * places. The redirections also keep that out of what `set -x` prints.
 */
#define TELL "{ __sb_tell; } 2>/dev/null"
#define TELLING_SCRIPT                                                                          \
	"__sb_tell() { local status=$?; { builtin printf '\\0'; builtin pwd -P; } >&247 || :; " \
	"return $status; }; trap '" TELL "' EXIT; eval \"shift; $1\"; " TELL

/* A wrong yes is as if it ran under nohup. */
static bool
may_start_job(const char *command)
{
	for (const char *at = command; (at = strchr(at, '&')) != NULL; at++)
		if (at[1] != '&' && at[1] != '>' &&
		    (at == command || strchr("&<>|", at[-1]) == NULL))
			return true;
	return false;
}

/* Our bash leads its PTY's session, so the kernel hangs up on its jobs when it ends. */
bool
exec_script_ignores_hangup(const char *command, const struct channel_setup *setup)
{
	return setup->ignores_hangup || (channel_has_terminal(setup) && may_start_job(command));
}

char **
exec_script_argv(const struct agent *agent, const char *command, const struct channel_setup *setup,
    struct error *err)
{
	char *script =
	    xasprintf("%s%s", exec_script_ignores_hangup(command, setup) ? "trap '' HUP; " : "",
		setup->tells_cwd ? TELLING_SCRIPT : command);
	char **argv = spawn_bash_argv(agent, script, false, err);
	size_t count = 0;

	free(script);
	if (argv == NULL || !setup->tells_cwd)
		return argv;
	while (argv[count] != NULL)
		count++;
	argv = xreallocarray(argv, count + 2, sizeof(*argv));
	argv[count] = xstrdup(command);
	argv[count + 1] = NULL;
	return argv;
}

char *
exec_script_read_cwd(int fd)
{
	char told[2 * (PATH_MAX + 2)];
	ssize_t length = read(fd, told, sizeof(told));

	if (length <= 0 || told[length - 1] != '\n')
		return NULL;
	const char *last = memrchr(told, '\0', (size_t)length);

	told[length - 1] = '\0';
	return last != NULL && last[1] == '/' ? xstrdup(last + 1) : NULL;
}
