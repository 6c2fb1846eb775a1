#include "cli/exec/input.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/buf.h"

struct input {
	int reader;
	/* The rest is for a copy. */
	int writer; /* -1 after the end */
	bool is_socket;
	ssize_t copied; /* bytes that are still in the original too */
	struct event *arrived, *emptied;
};

static void
discard(ssize_t count)
{
	struct pollfd original = { .fd = STDIN_FILENO, .events = POLLIN };
	char bytes[PIPE_BUF];

	/* Another reader may have been quicker. */
	while (count > 0 && poll(&original, 1, 0) == 1 &&
	    read(STDIN_FILENO, bytes, (size_t)count) == -1 && errno == EINTR)
		continue;
}

static ssize_t
copy_some(const struct input *input)
{
	char bytes[PIPE_BUF];

	if (!input->is_socket)
		return tee(STDIN_FILENO, input->writer, sizeof(bytes), SPLICE_F_NONBLOCK);
	ssize_t got = recv(STDIN_FILENO, bytes, sizeof(bytes), MSG_PEEK | MSG_DONTWAIT);

	return got > 0 ? write(input->writer, bytes, (size_t)got) : got;
}

static void
on_arrived(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct input *input = arg;

	input->copied = copy_some(input);
	if (input->copied > 0 || (input->copied == -1 && (errno == EAGAIN || errno == EINTR))) {
		event_add(input->emptied, NULL);
		return;
	}
	close(input->writer);
	input->writer = -1;
}

static void
on_emptied(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct input *input = arg;

	discard(input->copied);
	input->copied = 0;
	event_add(input->arrived, NULL);
}

static void
start_copying(struct input *input, struct event_base *base)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) == -1)
		return;
	input->reader = ends[0];
	input->writer = ends[1];
	/* The smallest pipe has room again only when it is empty. */
	fcntl(input->writer, F_SETPIPE_SZ, PIPE_BUF);
	fcntl(input->writer, F_SETFL, O_NONBLOCK);
	input->arrived = xcheck(event_new(base, STDIN_FILENO, EV_READ, on_arrived, input));
	input->emptied = xcheck(event_new(base, input->writer, EV_WRITE, on_emptied, input));
	event_add(input->arrived, NULL);
}

static int
open_for_reading(void)
{
	int mode = fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE;

	if (mode == O_RDONLY)
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	int fd = open(mode == O_RDWR ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);

	if (fd != -1)
		lseek(fd, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
	return fd;
}

struct input *
input_new(struct event_base *base)
{
	struct input *input = xmalloc(sizeof(*input));
	struct stat info = { 0 };

	fstat(STDIN_FILENO, &info);
	*input = (struct input){ .reader = -1, .writer = -1, .is_socket = S_ISSOCK(info.st_mode) };
	if (input->is_socket || S_ISFIFO(info.st_mode))
		start_copying(input, base);
	else
		input->reader = open_for_reading();
	return input;
}

void
input_free(struct input *input)
{
	int unread;

	if (input == NULL)
		return;
	if (input->arrived != NULL) {
		if (ioctl(input->reader, FIONREAD, &unread) == 0)
			discard(input->copied - unread);
		event_free(input->arrived);
		event_free(input->emptied);
	}
	if (input->writer != -1)
		close(input->writer);
	if (input->reader != -1)
		close(input->reader);
	free(input);
}

int
input_descriptor(const struct input *input)
{
	return input->reader;
}
