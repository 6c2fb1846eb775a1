#include "lib/os/worker.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/process_keeper.h"

#define ANSWER_FD 3

struct task {
	pid_t pid;
	int fd;
	struct event *readable;
	struct buf answer;
	struct task_options options;
};

/* The child keeps its own time, so that it ends even if its parent is killed. */
static _Noreturn void
run_child(const struct task_options *options, int fd)
{
	struct error err = { 0 };
	sigset_t alarm_only;

	if (dup2(fd, ANSWER_FD) == -1)
		_exit(1);
	close_from(ANSWER_FD + 1);
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
	alarm(options->timeout_s);

	json_t *result = options->work(options->input, &err);
	char *answer = json_format(
	    result != NULL ? json_build("{s:o}", "result", result) : json_from_error(&err));
	_exit(file_write_all(ANSWER_FD, answer, strlen(answer)) == 0 ? 0 : 1);
}

/* Returns the child's wait status. */
static int
task_free(struct task *task)
{
	int status = 0;

	event_free(task->readable);
	close(task->fd);
	while (waitpid(task->pid, &status, 0) == -1 && errno == EINTR)
		continue;
	buf_free(&task->answer);
	free(task);
	return status;
}

static void
task_finish(struct task *task)
{
	struct task_options options = task->options;
	struct error err;
	json_t *answer = json_parse(buf_text(&task->answer), task->answer.length, &err);
	json_t *result = json_incref(json_object_get(answer, "result"));
	int status = task_free(task);

	if (answer != NULL)
		json_to_error(answer, &err);
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		error_set(&err, ERR_TIMEOUT, "it took longer than %u s", options.timeout_s);
	else
		error_set(&err, ERR_FAILED, "the process that worked on it crashed");
	json_decref(answer);
	options.done(options.arg, result, result == NULL ? &err : NULL);
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct task *task = arg;
	char chunk[KIB(64)];
	ssize_t got = read(fd, chunk, sizeof(chunk));

	if (got > 0)
		buf_append(&task->answer, chunk, (size_t)got);
	else if (got == 0 || errno != EINTR)
		task_finish(task);
}

struct task *
task_start(struct event_base *base, const struct task_options *options, struct error *err)
{
	sigset_t all, before;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) == -1) {
		error_set(err, ERR_BUSY, "cannot start a process: %s", strerror(errno));
		return NULL;
	}
	/* A signal must not reach our handlers in the child: they would wake this loop. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();
	if (pid == 0)
		run_child(options, ends[1]);
	if (pid == -1)
		error_set(err, ERR_BUSY, "cannot start a process: %s", strerror(errno));
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	if (pid == -1) {
		close(ends[0]);
		return NULL;
	}
	struct task *task = xmalloc(sizeof(*task));
	*task = (struct task){ .pid = pid, .fd = ends[0], .options = *options };
	task->readable = xcheck(event_new(base, task->fd, EV_READ | EV_PERSIST, on_readable, task));
	event_add(task->readable, NULL);
	return task;
}

void
task_cancel(struct task *task)
{
	if (task == NULL)
		return;
	kill(task->pid, SIGKILL);
	task_free(task);
}
