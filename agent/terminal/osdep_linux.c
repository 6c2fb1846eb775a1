#include "agent/terminal/osdep.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/process_tree.h"
#include "lib/text.h"

#define MAX_PROCESSES 256
#define MAX_THREADS 64
#define MAX_DESCRIPTORS 64

enum waiting {
	WAITING_NO,
	WAITING_YES,
	WAITING_UNKNOWN, /* we may not look, as at a set-uid program */
};

struct probe {
	pid_t pid;
	dev_t terminal;
};

void
osdep_track_senders(int socket)
{
	setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int));
}

/* Linux never joins the bytes of different senders in one read. */
ssize_t
osdep_receive(int socket, char *bytes, size_t max, pid_t *sender)
{
	union {
		struct cmsghdr aligned;
		char space[CMSG_SPACE(sizeof(struct ucred))];
	} control;
	struct msghdr header = { .msg_iov = &(struct iovec){ bytes, max },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control) };
	struct ucred credentials = { 0 };
	ssize_t got = recvmsg(socket, &header, MSG_DONTWAIT);
	const struct cmsghdr *first = got > 0 ? CMSG_FIRSTHDR(&header) : NULL;

	if (first != NULL && first->cmsg_type == SCM_CREDENTIALS)
		memcpy(&credentials, CMSG_DATA(first), sizeof(credentials));
	*sender = credentials.pid;
	return got;
}

char *
osdep_cwd(pid_t pid, const char *reported)
{
	char link[64], path[PATH_MAX];
	struct stat real, named;

	snprintf(link, sizeof(link), "/proc/%d/cwd", pid);
	if (stat(link, &real) == -1 ||
	    (*reported == '/' && stat(reported, &named) == 0 && named.st_dev == real.st_dev &&
		named.st_ino == real.st_ino))
		return xstrdup(reported);
	ssize_t length = readlink(link, path, sizeof(path));
	if (length <= 0)
		return xstrdup(reported);
	char *cwd = xstrndup(path, (size_t)length);
	if (real.st_nlink == 0 && text_ends_with(cwd, " (deleted)"))
		cwd[(size_t)length - strlen(" (deleted)")] = '\0';
	return cwd;
}

/* The rest asks /proc in which system call a process sleeps, and on which descriptors. */

static bool
is_terminal(const struct probe *probe, unsigned long fd)
{
	char path[64];
	struct stat file;

	snprintf(path, sizeof(path), "/proc/%d/fd/%lu", probe->pid, fd);
	return stat(path, &file) == 0 && S_ISCHR(file.st_mode) &&
	    (file.st_rdev == probe->terminal || file.st_rdev == makedev(5, 0) /* /dev/tty */);
}

static bool
peek(const struct probe *probe, unsigned long address, void *out, size_t length)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/mem", probe->pid);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd == -1)
		return false;
	bool whole = pread(fd, out, length, (off_t)address) == (ssize_t)length;
	close(fd);
	return whole;
}

static bool
in_read(const struct probe *probe, const unsigned long *arguments)
{
	return is_terminal(probe, arguments[0]);
}

static bool
in_poll(const struct probe *probe, const unsigned long *arguments)
{
	struct pollfd fds[MAX_DESCRIPTORS];
	size_t count = arguments[1] < MAX_DESCRIPTORS ? arguments[1] : MAX_DESCRIPTORS;

	if (!peek(probe, arguments[0], fds, count * sizeof(*fds)))
		return false;
	for (size_t i = 0; i < count; i++)
		if ((fds[i].events & POLLIN) && is_terminal(probe, (unsigned long)fds[i].fd))
			return true;
	return false;
}

static bool
in_select(const struct probe *probe, const unsigned long *arguments)
{
	unsigned long readers; /* the set's first word */

	if (!peek(probe, arguments[1], &readers, sizeof(readers)))
		return false;
	for (unsigned long fd = 0; fd < arguments[0] && fd < 8 * sizeof(readers); fd++)
		if ((readers >> fd & 1) && is_terminal(probe, fd))
			return true;
	return false;
}

static bool
in_epoll(const struct probe *probe, const unsigned long *arguments)
{
	char path[64];
	struct buf info = { 0 };
	struct error ignored;
	bool found = false;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%lu", probe->pid, arguments[0]);
	file_read(path, KIB(32), &info, &ignored);
	/* Lines of "tfd: DESCRIPTOR events: MASK …" */
	for (char *at = info.data; !found && at != NULL && (at = strstr(at, "tfd:")) != NULL;) {
		unsigned long fd = strtoul(at + strlen("tfd:"), &at, 10);
		const char *mask = strchr(at, ':');

		found = mask != NULL && (strtoul(mask + 1, NULL, 16) & EPOLLIN) &&
		    is_terminal(probe, fd);
	}
	buf_free(&info);
	return found;
}

static const struct {
	long number;
	bool (*waits)(const struct probe *probe, const unsigned long *arguments);
} system_calls[] = {
	{ SYS_read, in_read },
	{ SYS_ppoll, in_poll },
	{ SYS_pselect6, in_select },
	{ SYS_epoll_pwait, in_epoll },
#ifdef SYS_epoll_pwait2
	{ SYS_epoll_pwait2, in_epoll },
#endif
#if defined(SYS_poll) && defined(SYS_select) && defined(SYS_epoll_wait)
	{ SYS_poll, in_poll },
	{ SYS_select, in_select },
	{ SYS_epoll_wait, in_epoll },
#endif
};

static enum waiting
probe_thread(const struct probe *probe, pid_t thread)
{
	char path[64], *at;
	struct buf call = { 0 };
	struct error ignored;
	enum waiting waiting = WAITING_NO;

	/* "NUMBER ARGUMENT ARGUMENT …", or "running" */
	snprintf(path, sizeof(path), "/proc/%d/task/%d/syscall", probe->pid, thread);
	if (file_read(path, KIB(1), &call, &ignored) == -1 || call.length == 0) {
		buf_free(&call);
		return WAITING_UNKNOWN;
	}
	long number = strtol(call.data, &at, 10);
	for (size_t i = 0; at != call.data && i < COUNT_OF(system_calls); i++) {
		if (system_calls[i].number != number)
			continue;
		unsigned long arguments[2];
		arguments[0] = strtoul(at, &at, 16);
		arguments[1] = strtoul(at, &at, 16);
		if (system_calls[i].waits(probe, arguments))
			waiting = WAITING_YES;
	}
	buf_free(&call);
	return waiting;
}

static enum waiting
probe_process(pid_t pid, dev_t terminal)
{
	struct probe probe = { pid, terminal };
	struct pid_list threads = process_tree_threads(pid);
	enum waiting waiting = WAITING_NO;

	for (size_t i = 0; i < threads.count && i < MAX_THREADS && waiting == WAITING_NO; i++)
		waiting = probe_thread(&probe, threads.pids[i]);
	free(threads.pids);
	return waiting;
}

/* Linux lets one process read a terminal at a time, and refuses others even an empty read. */
static bool
has_blocked_reader(int slave)
{
	char nothing;

	return read(slave, &nothing, 0) == -1 && errno == EAGAIN;
}

/* Programs with an event loop sleep in poll() and its kin. One that also computes is running. */
static bool
has_idle_poller(dev_t device, pid_t foreground, bool line_mode, pid_t ancestor)
{
	struct pid_list tree = process_tree_descendants(ancestor);
	bool waits = false, works = false;

	for (size_t i = 0; i < tree.count && i < MAX_PROCESSES && !works; i++) {
		struct process_status status;

		if (!process_tree_status(tree.pids[i], &status) || status.group != foreground)
			continue;
		works = status.state == 'R' || status.state == 'D';
		if (status.state != 'S' || waits)
			continue;
		enum waiting waiting = probe_process(tree.pids[i], device);
		waits = waiting == WAITING_YES || (waiting == WAITING_UNKNOWN && !line_mode);
	}
	free(tree.pids);
	return waits && !works;
}

bool
osdep_awaits_input(int slave, pid_t foreground, bool line_mode, pid_t ancestor)
{
	struct stat device;

	return has_blocked_reader(slave) ||
	    (fstat(slave, &device) == 0 &&
		has_idle_poller(device.st_rdev, foreground, line_mode, ancestor));
}
