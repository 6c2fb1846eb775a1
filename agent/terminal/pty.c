#include "agent/terminal/pty.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "agent/terminal/input_wait_linux.h"
#include "lib/os/process_tree.h"

#define PROBE_MAX_PROCESSES 256

static int
open_slave(int master)
{
	char name[64];

	if (ptsname_r(master, name, sizeof(name)) != 0)
		return -1;
	return open(name, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

void
pty_configure(int master)
{
	struct termios modes;

	if (tcgetattr(master, &modes) == -1)
		return;
	modes.c_iflag = (modes.c_iflag | IUTF8) & ~(tcflag_t)IXON;
	tcsetattr(master, TCSANOW, &modes);
}

void
pty_resize(int master, int columns, int rows)
{
	struct winsize size = { .ws_col = (unsigned short)columns, .ws_row = (unsigned short)rows };

	ioctl(master, TIOCSWINSZ, &size);
}

bool
pty_is_line_mode(int master)
{
	struct termios modes;

	return tcgetattr(master, &modes) == 0 && (modes.c_lflag & ICANON) != 0;
}

bool
pty_has_input(int master)
{
	int slave = open_slave(master), count = 0;

	if (slave == -1)
		return false;
	ioctl(slave, FIONREAD, &count);
	close(slave);
	return count > 0;
}

bool
pty_discard_input(int master)
{
	int slave = open_slave(master);

	if (slave == -1)
		return false;
	bool discarded = tcflush(slave, TCIFLUSH) == 0;
	close(slave);
	return discarded;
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
has_idle_listener(int master, dev_t device, pid_t ancestor)
{
	struct pid_list tree = process_tree_descendants(ancestor);
	pid_t foreground = tcgetpgrp(master);
	bool listens = false, works = false;

	for (size_t i = 0; i < tree.count && i < PROBE_MAX_PROCESSES && !works; i++) {
		struct process_status status;

		if (!process_tree_status(tree.pids[i], &status) || status.group != foreground)
			continue;
		works = status.state == 'R' || status.state == 'D';
		if (status.state != 'S' || listens)
			continue;
		enum listening listening = listener_probe(tree.pids[i], device);
		listens = listening == LISTENING_YES ||
		    (listening == LISTENING_UNKNOWN && !pty_is_line_mode(master));
	}
	free(tree.pids);
	return listens && !works;
}

bool
pty_is_awaited(int master, pid_t ancestor)
{
	struct stat device;

	if (pty_has_input(master))
		return false;
	int slave = open_slave(master);
	if (slave == -1)
		return false;
	bool awaited = has_blocked_reader(slave) ||
	    (fstat(slave, &device) == 0 && has_idle_listener(master, device.st_rdev, ancestor));
	close(slave);
	return awaited;
}
