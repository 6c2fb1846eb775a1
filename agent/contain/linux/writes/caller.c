#include "agent/contain/linux/writes/caller.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The fields that are wanted come first. */
#define HEAD_BYTES 512
#define FIELDS_BEFORE_TERMINAL 5 /* counted from the end of the program's name */

struct proc_path
caller_descriptor(const struct trap *trap, int fd)
{
	struct proc_path path;

	if (fd == AT_FDCWD)
		snprintf(path.text, sizeof(path.text), "/proc/%u/cwd", trap->call.pid);
	else
		snprintf(path.text, sizeof(path.text), "/proc/%u/fd/%d", trap->call.pid, fd);
	return path;
}

struct proc_path
own_descriptor(int fd)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

static void
read_head(pid_t thread, const char *file, char out[static HEAD_BYTES])
{
	struct proc_path path;
	ssize_t length = 0;

	snprintf(path.text, sizeof(path.text), "/proc/%d/%s", thread, file);
	int fd = open(path.text, O_RDONLY | O_CLOEXEC);
	if (fd != -1) {
		length = read(fd, out, HEAD_BYTES - 1);
		close(fd);
	}
	out[length > 0 ? length : 0] = '\0';
}

long
thread_status(pid_t thread, const char *field, int base)
{
	char status[HEAD_BYTES], label[32];

	read_head(thread, "status", status);
	snprintf(label, sizeof(label), "\n%s:", field);
	const char *line = strstr(status, label);
	return line == NULL ? -1 : strtol(line + strlen(label), NULL, base);
}

bool
threads_are_siblings(pid_t one, pid_t other)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/task/%d", one, other);
	return access(path.text, F_OK) == 0;
}

dev_t
thread_terminal(pid_t thread)
{
	char line[HEAD_BYTES];

	read_head(thread, "stat", line);
	const char *next = strrchr(line, ')');
	for (int i = 0; i < FIELDS_BEFORE_TERMINAL && next != NULL; i++)
		next = strchr(next + 1, ' ');
	return next == NULL ? 0 : (unsigned)strtol(next, NULL, 10);
}
