#include "agent/terminal/pty.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "agent/terminal/osdep.h"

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
pty_hides_lines(int master)
{
	struct termios modes;

	return tcgetattr(master, &modes) == -1 || (modes.c_lflag & (ICANON | ECHO)) == ICANON;
}

bool
pty_has_input(int master)
{
	int slave = open_slave(master), count = 0;

	if (slave == -1)
		return false;
	/* A poll waits for what is still on its way, and sees a Ctrl-D, which counts as no byte. */
	struct pollfd reader = { slave, POLLIN };

	poll(&reader, 1, 0);
	ioctl(slave, FIONREAD, &count);
	close(slave);
	return count > 0 || (reader.revents & POLLIN) != 0;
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

bool
pty_is_awaited(int master, pid_t ancestor)
{
	if (pty_has_input(master))
		return false;
	int slave = open_slave(master);
	if (slave == -1)
		return false;
	bool awaited =
	    osdep_awaits_input(slave, tcgetpgrp(master), pty_is_line_mode(master), ancestor);
	close(slave);
	return awaited;
}
