#include "lib/os/process.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/os/process_keeper.h"

#define TURN_MAX_BYTES KIB(64)
/* Descriptors that programs leave free, for connections, files and a child's own setting up. */
#define RESERVED_DESCRIPTORS 64

/* A descriptor that the process owns, with its event. */
struct end {
	int fd;
	struct event *event;
};

/* It is freed when its owner has let go, its keeper has gone, and none of its code is running. */
struct process {
	LIST_ENTRY(process) link;
	pid_t pid;
	pid_t keeper; /* 0 once it has been reaped */
	struct end channel, input, outputs[PROCESS_STREAMS];
	struct buf unwritten;
	bool input_closing, ended, released, background_output;
	int users;
	void (*output)(void *arg, enum process_stream stream, const char *bytes, size_t length);
	void (*exited)(void *arg, int exit_code);
	void *arg;
};

static LIST_HEAD(, process) processes = LIST_HEAD_INITIALIZER(processes);

static void
end_close(struct end *end)
{
	if (end->event != NULL)
		event_free(end->event);
	if (end->fd != -1)
		close(end->fd);
	*end = (struct end){ .fd = -1 };
}

static void
close_ends(struct process *process)
{
	end_close(&process->channel);
	end_close(&process->input);
	for (size_t i = 0; i < PROCESS_STREAMS; i++)
		end_close(&process->outputs[i]);
}

static void
free_if_done(struct process *process)
{
	if (!process->released || process->keeper != 0 || process->users > 0)
		return;
	LIST_REMOVE(process, link);
	close_ends(process);
	buf_free(&process->unwritten);
	free(process);
}

static void
reap_keeper(struct process *process)
{
	while (waitpid(process->keeper, NULL, 0) == -1 && errno == EINTR)
		continue;
	process->keeper = 0;
	end_close(&process->channel);
}

static void
read_output(struct process *process, enum process_stream stream, size_t max)
{
	struct end *end = &process->outputs[stream];
	char chunk[TURN_MAX_BYTES];

	for (size_t total = 0; total < max && end->fd != -1;) {
		ssize_t got = read(end->fd, chunk, sizeof(chunk));
		if (got == -1 && (errno == EAGAIN || errno == EINTR))
			return;
		if (got <= 0) {
			/* It stays open: closing a PTY would hang up on the program. */
			event_del(end->event);
			return;
		}
		total += (size_t)got;
		if (process->output != NULL && (!process->ended || process->background_output) &&
		    !process->released)
			process->output(process->arg, stream, chunk, (size_t)got);
	}
}

static void
on_output(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct process *process = arg;

	process->users++;
	for (enum process_stream stream = 0; stream < PROCESS_STREAMS; stream++)
		if (fd == process->outputs[stream].fd)
			read_output(process, stream, TURN_MAX_BYTES);
	process->users--;
	free_if_done(process);
}

static void
drain_outputs(struct process *process)
{
	for (enum process_stream stream = 0; stream < PROCESS_STREAMS; stream++) {
		int fd = process->outputs[stream].fd, held = 0;

		/* A program may have enlarged its pipe. */
		if (fd != -1)
			ioctl(fd, FIONREAD, &held);
		read_output(process, stream, MAX((size_t)held, PROCESS_DRAIN_BYTES));
	}
}

void
process_close_output(struct process *process, enum process_stream stream)
{
	end_close(&process->outputs[stream]);
}

void
process_pause_output(struct process *process, bool paused)
{
	for (size_t i = 0; i < COUNT_OF(process->outputs); i++) {
		struct event *event = process->outputs[i].event;

		if (event != NULL && paused)
			event_del(event);
		else if (event != NULL)
			event_add(event, NULL);
	}
}

void
process_drain(struct process *process)
{
	process->users++;
	drain_outputs(process);
	process->users--;
	free_if_done(process);
}

static void
on_keeper(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct process *process = arg;
	int exit_code;
	ssize_t got = recv(fd, &exit_code, sizeof(exit_code), MSG_DONTWAIT);

	if (got == -1 && (errno == EAGAIN || errno == EINTR))
		return;
	if (got != sizeof(exit_code)) {
		/* Without an exit code, the keeper itself was killed: end what we can reach. */
		if (!process->ended)
			kill(-process->pid, SIGKILL);
		exit_code = 128 + SIGKILL;
		reap_keeper(process);
	}
	if (!process->ended) {
		process->users++;
		drain_outputs(process);
		process->ended = true;
		end_close(&process->input);
		if (process->exited != NULL && !process->released)
			process->exited(process->arg, exit_code);
		process->users--;
	}
	free_if_done(process);
}

static void
write_input(struct process *process)
{
	struct buf *queue = &process->unwritten;

	if (queue->length > 0) {
		ssize_t wrote = write(process->input.fd, queue->data, queue->length);
		if (wrote >= 0)
			buf_consume(queue, (size_t)wrote);
		else if (errno != EAGAIN && errno != EINTR)
			buf_truncate(queue, 0);
	}
	if (queue->length > 0) {
		event_add(process->input.event, NULL);
		return;
	}
	buf_free(queue);
	if (process->input_closing)
		end_close(&process->input);
}

static void
on_writable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	write_input(arg);
}

void
process_write(struct process *process, const void *bytes, size_t length)
{
	if (process->input.fd == -1 || process->input_closing)
		return;
	buf_append(&process->unwritten, bytes, length);
	write_input(process);
}

size_t
process_unwritten(const struct process *process)
{
	return process->unwritten.length;
}

void
process_discard_unwritten(struct process *process)
{
	buf_free(&process->unwritten);
}

void
process_close_stdin(struct process *process)
{
	process->input_closing = true;
	if (process->input.fd != -1)
		write_input(process);
}

static int
open_pipe(int *reader, int *writer)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) == -1)
		return -1;
	*reader = ends[0];
	*writer = ends[1];
	return 0;
}

static int
open_stderr(struct process *process, const struct process_options *options, int *standard)
{
	if (!options->merge_stderr)
		return open_pipe(&process->outputs[PROCESS_STDERR].fd, &standard[2]);
	standard[2] = fcntl(standard[1], F_DUPFD_CLOEXEC, 3);
	return standard[2];
}

static int
open_pty(struct process *process, const struct process_options *options, int *standard)
{
	struct winsize size = { .ws_col = options->pty_columns, .ws_row = options->pty_rows };
	char name[64];
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

	process->outputs[PROCESS_STDOUT].fd = master;
	if (master == -1 || grantpt(master) == -1 || unlockpt(master) == -1 ||
	    ptsname_r(master, name, sizeof(name)) != 0 || ioctl(master, TIOCSWINSZ, &size) == -1)
		return -1;
	if ((options->pipe_stdout &&
		open_pipe(&process->outputs[PROCESS_STDOUT_BESIDE_PTY].fd, &standard[1]) == -1) ||
	    (options->pipe_stderr && open_stderr(process, options, standard) == -1))
		return -1;
	for (int i = 0; i < 3; i++)
		if (standard[i] == -1 &&
		    (standard[i] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) == -1)
			return -1;
	process->input.fd = fcntl(master, F_DUPFD_CLOEXEC, 3);
	return process->input.fd;
}

static int
open_pipes(struct process *process, const struct process_options *options, int *standard)
{
	if (options->pipe_stdin)
		open_pipe(&standard[0], &process->input.fd);
	else
		standard[0] = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (standard[0] == -1 ||
	    open_pipe(&process->outputs[PROCESS_STDOUT].fd, &standard[1]) == -1)
		return -1;
	return open_stderr(process, options, standard);
}

pid_t
process_fork(void)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();
	if (pid != 0)
		sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

/* The lowest free number is always the next one given, so the highest ones are the reserve. */
static bool
leaves_reserve(int newest)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == -1 ||
	    (rlim_t)newest + RESERVED_DESCRIPTORS < limit.rlim_cur)
		return true;
	errno = EMFILE;
	return false;
}

static int
fork_keeper(struct process *process, const struct process_options *options,
    struct keeper_descriptors *theirs, int *failure)
{
	int channel[2];
	int opened = options->pty_rows != 0 ? open_pty(process, options, theirs->standard)
					    : open_pipes(process, options, theirs->standard);

	if (opened == -1 || open_pipe(failure, &theirs->failure) == -1 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) == -1)
		return -1;
	process->channel.fd = channel[0];
	theirs->channel = channel[1];
	if (!leaves_reserve(channel[1]))
		return -1;

	pid_t keeper = process_fork();
	if (keeper == 0)
		keeper_run(options, theirs);
	process->keeper = keeper == -1 ? 0 : keeper;
	return keeper;
}

static bool
read_whole(int fd, void *bytes, size_t length)
{
	ssize_t got;

	while ((got = read(fd, bytes, length)) == -1 && errno == EINTR)
		continue;
	return got == (ssize_t)length;
}

static int
launch(struct process *process, const struct process_options *options, struct error *err)
{
	struct keeper_descriptors theirs = { { -1, -1, -1 }, -1, -1 };
	int failure = -1, status = 0;

	if (fork_keeper(process, options, &theirs, &failure) == -1)
		status = keeper_fail_start(options, err);
	const int unused[] = { theirs.standard[0], theirs.standard[1], theirs.standard[2],
		theirs.failure, theirs.channel };
	for (size_t i = 0; i < COUNT_OF(unused); i++)
		if (unused[i] != -1)
			close(unused[i]);

	if (status == 0 && read_whole(failure, err, sizeof(*err)))
		status = -1;
	if (status == 0 && !read_whole(process->channel.fd, &process->pid, sizeof(process->pid)))
		status = error_set(
		    err, ERR_FAILED, "cannot start %s: its keeper was killed", options->argv[0]);
	if (failure != -1)
		close(failure);
	return status;
}

static void
watch(struct process *process, struct event_base *base, struct end *end, short what,
    event_callback_fn callback)
{
	if (end->fd == -1)
		return;
	evutil_make_socket_nonblocking(end->fd);
	end->event = xcheck(event_new(base, end->fd, what, callback, process));
	if (what & EV_READ)
		event_add(end->event, NULL);
}

struct process *
process_start(struct event_base *base, const struct process_options *options, struct error *err)
{
	struct process *process = xmalloc(sizeof(*process));

	*process = (struct process){
		.channel.fd = -1,
		.input.fd = -1,
		.outputs = { { .fd = -1 }, { .fd = -1 }, { .fd = -1 } },
		.background_output = options->background_output,
		.output = options->output,
		.exited = options->exited,
		.arg = options->arg,
	};
	if (launch(process, options, err) == -1) {
		close_ends(process);
		if (process->keeper != 0)
			reap_keeper(process);
		free(process);
		return NULL;
	}
	LIST_INSERT_HEAD(&processes, process, link);
	watch(process, base, &process->channel, EV_READ | EV_PERSIST, on_keeper);
	watch(process, base, &process->input, EV_WRITE, on_writable);
	for (size_t i = 0; i < COUNT_OF(process->outputs); i++)
		watch(process, base, &process->outputs[i], EV_READ | EV_PERSIST, on_output);
	return process;
}

bool
process_has_exited(const struct process *process)
{
	int exit_code;

	return process->ended ||
	    recv(process->channel.fd, &exit_code, sizeof(exit_code), MSG_DONTWAIT | MSG_PEEK) > 0;
}

bool
process_has_writers(const struct process *process)
{
	for (size_t i = 0; i < PROCESS_STREAMS; i++) {
		struct pollfd hangup = { .fd = process->outputs[i].fd };

		if (hangup.fd != -1 && poll(&hangup, 1, 0) == 0)
			return true;
	}
	return false;
}

void
process_kill(struct process *process)
{
	if (process->keeper == 0)
		return;
	shutdown(process->channel.fd, SHUT_WR);
	kill(process->keeper, SIGCONT); /* the program may have stopped it */
}

void
process_free(struct process *process)
{
	if (process == NULL)
		return;
	if (!process->ended)
		process_kill(process);
	process->released = true;
	free_if_done(process);
}

void
process_stop_all(void)
{
	struct process *process, *next;

	LIST_FOREACH(process, &processes, link)
		process_kill(process);
	for (process = LIST_FIRST(&processes); process != NULL; process = next) {
		next = LIST_NEXT(process, link);
		if (process->keeper != 0) {
			struct pollfd hangup = { .fd = process->channel.fd };
			while (
			    poll(&hangup, 1, 2 * KEEPER_GIVE_UP_S * 1000) == -1 && errno == EINTR)
				continue;
			kill(process->keeper, SIGKILL);
			reap_keeper(process);
		}
		process->ended = true;
		close_ends(process);
		free_if_done(process);
	}
}

pid_t
process_pid(const struct process *process)
{
	return process->pid;
}

pid_t
process_keeper_pid(const struct process *process)
{
	return process->keeper;
}

int
process_pty(const struct process *process)
{
	return process->outputs[PROCESS_STDOUT].fd;
}
