#include "lib/os/worker.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/process.h"

#define REPLY_FD 3
#define REPLY_MAX_BYTES MIB(256)

struct worker {
	pid_t pid;
	int fd;
	struct event *readable;
	struct buf reply;
	struct worker_options options;
};

/* The child keeps its own time, so that it ends even if its parent is killed. */
static _Noreturn void
run_child(const struct worker_options *options, int fd)
{
	struct error err = { 0 };
	sigset_t alarm_only;

	if (dup2(fd, REPLY_FD) == -1)
		_exit(1);
	closefrom(REPLY_FD + 1);
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
	alarm(options->timeout_s);

	json_t *result = options->work(options->input, &err);
	char *reply = json_format(
	    result != NULL ? json_build("{s:o}", "result", result) : json_from_error(&err));
	_exit(file_write_all(REPLY_FD, reply, strlen(reply)) == 0 ? 0 : 1);
}

/* Returns the child's wait status. */
static int
worker_free(struct worker *worker)
{
	int status = 0;

	event_free(worker->readable);
	close(worker->fd);
	while (waitpid(worker->pid, &status, 0) == -1 && errno == EINTR)
		continue;
	buf_free(&worker->reply);
	free(worker);
	return status;
}

static void
worker_finish(struct worker *worker)
{
	struct worker_options options = worker->options;
	struct error err;
	json_t *reply = json_parse(buf_text(&worker->reply), worker->reply.length, &err);
	json_t *result = json_incref(json_object_get(reply, "result"));
	bool too_large = worker->reply.overflowed;
	int status = worker_free(worker);

	if (reply != NULL)
		json_to_error(reply, &err);
	else if (too_large)
		error_set(&err, ERR_TOO_LARGE, "the result is larger than %zu MiB",
		    REPLY_MAX_BYTES >> 20);
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		error_set(&err, ERR_TIMEOUT, "it took longer than %u s", options.timeout_s);
	else
		error_set(&err, ERR_FAILED, "the process that worked on it crashed");
	json_decref(reply);
	options.done(options.arg, result, result == NULL ? &err : NULL);
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct worker *worker = arg;
	char chunk[KIB(64)];
	ssize_t got = read(fd, chunk, sizeof(chunk));

	if (got > 0)
		buf_append(&worker->reply, chunk, (size_t)got);
	else if (got == 0 || errno != EINTR)
		worker_finish(worker);
}

struct worker *
worker_start(struct event_base *base, const struct worker_options *options, struct error *err)
{
	int ends[2] = { -1, -1 };
	pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? process_fork() : -1;

	if (pid == 0)
		run_child(options, ends[1]);
	if (pid == -1) {
		error_set(err, ERR_BUSY, "cannot start a process: %s", strerror(errno));
		close(ends[0]);
		close(ends[1]);
		return NULL;
	}
	close(ends[1]);
	struct worker *worker = xmalloc(sizeof(*worker));
	*worker = (struct worker){
		.pid = pid, .fd = ends[0], .reply.max = REPLY_MAX_BYTES, .options = *options
	};
	worker->readable =
	    xcheck(event_new(base, worker->fd, EV_READ | EV_PERSIST, on_readable, worker));
	event_add(worker->readable, NULL);
	return worker;
}

void
worker_cancel(struct worker *worker)
{
	if (worker == NULL)
		return;
	kill(worker->pid, SIGKILL);
	worker_free(worker);
}
