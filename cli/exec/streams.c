#include "cli/exec/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void
replace_with_null(int fd)
{
	int null = open("/dev/null", fd == STDIN_FILENO ? O_RDONLY : O_WRONLY);

	if (null != -1 && null != fd) {
		dup2(null, fd);
		close(null);
	}
}

static bool
are_one_file(int a, int b)
{
	struct stat first, second;

	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
	    first.st_ino == second.st_ino;
}

/* Then its terminal's keys and modes are another job's. */
static bool
is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* With `| less` and the like, the terminal must go on ending the lines of the other programs. */
static bool
passes_output_raw(const struct channel_setup *setup)
{
	return setup->is_terminal[STDIN_FILENO] && setup->is_terminal[STDOUT_FILENO];
}

void
streams_inspect(struct streams *streams)
{
	struct channel_setup *setup = &streams->setup;

	*streams = (struct streams){ .terminal = -1 };
	for (int fd = 0; fd < 3; fd++) {
		if (fcntl(fd, F_GETFD) == -1 || (fd == STDIN_FILENO && is_in_background()))
			replace_with_null(fd);
		setup->is_terminal[fd] = isatty(fd);
		if (setup->is_terminal[fd] && streams->terminal != STDOUT_FILENO)
			streams->terminal = fd;
	}
	setup->merges_stderr = are_one_file(STDOUT_FILENO, STDERR_FILENO);
	if (streams->terminal == -1)
		return;
	tcgetattr(
	    setup->is_terminal[STDIN_FILENO] ? STDIN_FILENO : streams->terminal, &streams->modes);
	ioctl(streams->terminal, TIOCGWINSZ, &setup->size);
	setup->modes = streams->modes;
	if (!passes_output_raw(setup))
		setup->modes.c_oflag &= ~(tcflag_t)OPOST;
}

void
streams_enter_raw(struct streams *streams)
{
	struct termios raw = streams->modes;

	if (!streams->setup.is_terminal[STDIN_FILENO])
		return;
	cfmakeraw(&raw);
	if (!passes_output_raw(&streams->setup))
		raw.c_oflag = streams->modes.c_oflag;
	streams->is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

void
streams_leave_raw(struct streams *streams)
{
	if (streams->is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &streams->modes);
	streams->is_raw = false;
}

int
streams_descriptor(const struct streams *streams, enum channel_stream stream)
{
	if (stream == CHANNEL_TERMINAL)
		return streams->terminal;
	return stream == CHANNEL_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
}
