#include "cli/up/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/up/relaunch.h"

#define LOG_MAX_BYTES MIB(1)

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
		relaunch_exec(arguments, token);
	while (waitpid(pid, NULL, 0) == -1 && errno == EINTR)
		continue;
	_exit(0);
}

int
daemon_start(struct daemon *daemon, const json_t *arguments, const char *token, const char *log,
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
	daemon_release(daemon);
	return error_set(err, ERR_FAILED, "cannot start another process");
}

bool
daemon_has_ended(struct daemon *daemon, struct error *err)
{
	char said[1024];

	if (daemon->parent > 0 && waitpid(daemon->parent, NULL, WNOHANG) == 0)
		return false;
	daemon->parent = 0;

	int fd = open(daemon->log, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd != -1 ? pread(fd, said, sizeof(said), daemon->log_start) : 0;

	if (fd != -1)
		close(fd);
	while (length > 0 && said[length - 1] == '\n')
		length--;
	if (length > 0)
		error_set(err, ERR_FAILED, "%.*s", (int)length, said);
	else
		error_set(err, ERR_FAILED, "it ended without a word");
	return true;
}

void
daemon_release(struct daemon *daemon)
{
	if (daemon->parent > 0) {
		kill(daemon->parent, SIGKILL);
		while (waitpid(daemon->parent, NULL, 0) == -1 && errno == EINTR)
			continue;
	}
	free(daemon->log);
}
