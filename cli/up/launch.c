#include "cli/up/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/args/options.h"
#include "lib/log.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define LOG_MAX_BYTES MIB(1)

static void
append_flag(json_t *arguments, const struct option_spec *option, const json_t *value)
{
	char *flag = option_flag(option);
	char *text = json_is_string(value) ? xstrdup(json_string_value(value)) : json_format(value);

	json_array_append_new(arguments, json_sprintf("%s=%s", flag, text));
	free(text);
	free(flag);
}

json_t *
launch_arguments(const struct invocation *invocation, const char *command)
{
	json_t *arguments = json_build("[s]", command);

	for (const struct option_spec *option = options; option->key != NULL; option++) {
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

json_t *
launch_server_arguments(const struct invocation *invocation, const char *hub_url, const char *root)
{
	json_t *arguments = launch_arguments(invocation, root != NULL ? "agent" : "hub");

	if (root != NULL) {
		json_array_append_new(arguments, json_string(root));
		json_array_append_new(arguments, json_sprintf("--hub=%s", hub_url));
	} else {
		json_array_append_new(
		    arguments, json_sprintf("--port=%d", invocation_hub_port(invocation)));
	}
	return arguments;
}

_Noreturn void
launch_exec(const json_t *arguments, const char *token)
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
	execv(argv[0], (char *const *)argv);
	log_line("cannot run %s: %s", argv[0], strerror(errno));
	_exit(EXIT_FAILURE);
}

pid_t
launch_child(const struct invocation *invocation, const json_t *arguments, struct error *err)
{
	pid_t parent = getpid();

	path_own_program(); /* now, in case a rebuild has replaced the file by a later restart */
	pid_t child = fork();
	if (child == -1)
		return error_set(err, ERR_FAILED, "cannot start a process: %s", strerror(errno));
	if (child == 0) {
		signal(SIGTERM, SIG_DFL);
		launch_end_with_parent(parent);
		launch_exec(arguments, invocation->token);
	}
	return child;
}

/* One older log is kept. */
static int
open_log(const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 && (size_t)status.st_size > LOG_MAX_BYTES) {
		char *older = xasprintf("%s.1", path);
		rename(path, older);
		free(older);
	}
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

/* Clients end a server's whole tree, so the daemon's parent must not be us. */
static _Noreturn void
run_parent(const json_t *arguments, const char *token, int log, int report)
{
	if (setsid() == -1 || chdir("/") == -1 || dup2(log, STDOUT_FILENO) == -1 ||
	    dup2(log, STDERR_FILENO) == -1)
		_exit(1);
	pid_t pid = fork();

	if (pid != 0 && (pid == -1 || write(report, &pid, sizeof(pid)) == -1))
		_exit(1);
	closefrom(STDERR_FILENO + 1);
	if (pid == 0)
		launch_exec(arguments, token);
	while (waitpid(pid, NULL, 0) == -1 && errno == EINTR)
		continue;
	_exit(0);
}

int
launch_daemon(struct daemon *daemon, const json_t *arguments, const char *token, const char *log,
    struct error *err)
{
	int fd = open_log(log), report[2];

	if (fd == -1 || pipe2(report, O_CLOEXEC) == -1) {
		error_set(err, ERR_FAILED, "%s: cannot write it: %s", log, strerror(errno));
		if (fd != -1)
			close(fd);
		return -1;
	}
	*daemon = (struct daemon){ .log = xstrdup(log), .log_start = lseek(fd, 0, SEEK_END) };
	daemon->parent = fork();
	if (daemon->parent == 0)
		run_parent(arguments, token, fd, report[1]);
	close(fd);
	close(report[1]);
	bool started = read(report[0], &daemon->pid, sizeof(daemon->pid)) == sizeof(daemon->pid);

	close(report[0]);
	if (started)
		return 0;
	launch_daemon_release(daemon);
	return error_set(err, ERR_FAILED, "cannot start another process");
}

bool
launch_daemon_has_ended(struct daemon *daemon, struct error *err)
{
	char logged[1024];

	if (daemon->parent > 0 && waitpid(daemon->parent, NULL, WNOHANG) == 0)
		return false;
	daemon->parent = 0;

	int fd = open(daemon->log, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd != -1 ? pread(fd, logged, sizeof(logged), daemon->log_start) : 0;

	if (fd != -1)
		close(fd);
	while (length > 0 && logged[length - 1] == '\n')
		length--;
	if (length > 0)
		error_set(err, ERR_FAILED, "%.*s", (int)length, logged);
	else
		error_set(err, ERR_FAILED, "it ended without a word");
	return true;
}

void
launch_daemon_release(struct daemon *daemon)
{
	if (daemon->parent > 0) {
		kill(daemon->parent, SIGKILL);
		while (waitpid(daemon->parent, NULL, 0) == -1 && errno == EINTR)
			continue;
	}
	free(daemon->log);
}
