#include "agent/contain/linux/sockets/caller.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/os/file.h"
#include "lib/text.h"

#define SOCKET_LINK "socket:["
#define LONGEST_WAIT_MS 200
#define SIGNAL_BIT(number) (1ULL << ((number)-1))

ino_t
caller_socket(pid_t thread, int number)
{
	char path[64], target[64] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread, number);
	if (readlink(path, target, sizeof(target) - 1) == -1) {
		errno = errno == ENOENT ? EBADF : errno;
		return 0;
	}
	if (text_starts_with(target, SOCKET_LINK))
		return strtoul(target + strlen(SOCKET_LINK), NULL, 10);
	errno = ENOTSOCK;
	return 0;
}

static unsigned long long
field(const struct buf *text, const char *label, int base)
{
	const char *line = strstr(buf_text(text), label);

	return line == NULL ? 0 : strtoull(line + strlen(label), NULL, base);
}

int
caller_descriptor_flags(const struct trap *trap)
{
	char path[64];
	struct buf info = { 0 };
	struct error ignored;

	snprintf(
	    path, sizeof(path), "/proc/%u/fdinfo/%d", trap->call.pid, (int)trap->call.data.args[0]);
	int flags =
	    file_read(path, KIB(4), &info, &ignored) == 0 ? (int)field(&info, "\nflags:", 8) : -1;
	buf_free(&info);
	return flags;
}

bool
caller_descriptor_is_netlink(const struct trap *trap)
{
	char path[64], protocol[32] = "";

	snprintf(
	    path, sizeof(path), "/proc/%u/fd/%d", trap->call.pid, (int)trap->call.data.args[0]);
	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return text_equal(protocol, "NETLINK");
}

int
caller_open(const struct trap *trap, const char *path)
{
	/* Programs go through these to a socket whose path is too long for an address. */
	static const struct {
		const char *prefix, *folder;
	} own[] = { { "/proc/self/", "" }, { "/proc/thread-self/", "" }, { "/dev/fd/", "fd" },
		{ "", "cwd" } };
	char start[64];
	size_t at = 0;

	while (!text_starts_with(path, own[at].prefix))
		at++;
	snprintf(start, sizeof(start), "/proc/%u/%s", trap->call.pid, own[at].folder);
	int folder = open(start, O_PATH | O_CLOEXEC);
	if (folder == -1)
		return -1;
	int error = trap_adopt_ids(trap);
	int fd =
	    error == 0 ? openat(folder, path + strlen(own[at].prefix), O_PATH | O_CLOEXEC) : -1;

	error = error == 0 ? errno : error;
	trap_restore_ids();
	close(folder);
	errno = error;
	return fd;
}

/* Only a fatal signal ends a trapped call by itself, so Ctrl-C would not reach a handler. */
bool
caller_still_waits(const struct trap *trap)
{
	const unsigned long long ending =
	    SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT);
	char path[64];
	struct buf status = { 0 };
	struct error ignored;

	snprintf(path, sizeof(path), "/proc/%u/status", trap->call.pid);
	file_read(path, KIB(64), &status, &ignored);
	bool is_signalled = (field(&status, "\nSigPnd:", 16) | field(&status, "\nShdPnd:", 16)) &
	    ~field(&status, "\nSigBlk:", 16) & ending;

	buf_free(&status);
	return !is_signalled && trap_is_pending(trap);
}

double
caller_deadline(int socket, int option)
{
	struct timeval limit = { 0 };

	getsockopt(socket, SOL_SOCKET, option, &limit, &(socklen_t){ sizeof(limit) });
	return timerisset(&limit)
	    ? clock_steady_s() + (double)limit.tv_sec + (double)limit.tv_usec / 1e6
	    : INFINITY;
}

int
caller_await(const struct trap *trap, int socket, short events, double deadline)
{
	struct pollfd watched = { .fd = socket, .events = events };

	do {
		double left_ms = (deadline - clock_steady_s()) * 1000;

		if (left_ms <= 0)
			return EAGAIN;
		trap_allow_forks();
		int ready = poll(&watched, 1, left_ms < LONGEST_WAIT_MS ? (int)left_ms + 1 : -1);
		trap_hold_forks();
		if (ready == 1)
			return 0;
	} while (caller_still_waits(trap));
	return EINTR;
}
