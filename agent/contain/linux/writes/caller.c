#include "agent/contain/linux/writes/caller.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"

/* The fields that are wanted come first. */
#define HEAD_BYTES 4096
#define FIELDS_BEFORE_TERMINAL 5 /* counted from the end of the program's name */

/* A umask() that was handed back has taken effect by then. */
#define UMASK_SETTLES_S 1.0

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

void
caller_forget(struct caller *caller)
{
	if (caller->descriptors != -1)
		close(caller->descriptors);
	caller->thread = 0;
	caller->descriptors = -1;
	caller->umask = -1;
}

/* Gives the link to `fd` as a path, and returns the folder at which that starts. */
static int
find_link(struct caller *caller, const struct trap *trap, int fd, struct proc_path *out)
{
	if (caller->thread != (pid_t)trap->call.pid) {
		caller_forget(caller);
		caller->thread = (pid_t)trap->call.pid;
	} else if (caller->descriptors == -1) {
		snprintf(out->text, sizeof(out->text), "/proc/%d/fd", caller->thread);
		caller->descriptors = open(out->text, O_PATH | O_CLOEXEC);
	}
	if (caller->descriptors == -1)
		*out = caller_descriptor(trap, fd);
	else if (fd == AT_FDCWD)
		*out = (struct proc_path){ "../cwd" };
	else
		snprintf(out->text, sizeof(out->text), "%d", fd);
	return caller->descriptors == -1 ? AT_FDCWD : caller->descriptors;
}

/* After a failure, the id may have gone to another thread. */
static ssize_t
note_result(struct caller *caller, const struct trap *trap, ssize_t result)
{
	if (result == -1)
		caller_forget(caller);
	else
		caller->seen_alive = trap->call.id;
	return result;
}

ssize_t
caller_readlink(struct caller *caller, const struct trap *trap, int fd, char *out, size_t room)
{
	struct proc_path link;
	int folder = find_link(caller, trap, fd, &link);

	return note_result(caller, trap, readlinkat(folder, link.text, out, room));
}

int
caller_stat(struct caller *caller, const struct trap *trap, int fd, struct stat *out)
{
	struct proc_path link;
	int folder = find_link(caller, trap, fd, &link);

	return (int)note_result(caller, trap, fstatat(folder, link.text, out, 0));
}

long
caller_umask(struct caller *caller, const struct trap *trap)
{
	pid_t thread = (pid_t)trap->call.pid;
	char ignored;

	if (caller->thread != thread || caller->seen_alive != trap->call.id)
		caller_readlink(caller, trap, AT_FDCWD, &ignored, sizeof(ignored));
	if (caller->umask != -1)
		return caller->umask;
	long mask = thread_status(thread, "Umask", 8);
	if (caller->descriptors != -1 &&
	    (caller->umask_setter == thread ||
		clock_steady_s() - caller->umask_set_s > UMASK_SETTLES_S))
		caller->umask = mask;
	return mask;
}

void
caller_sets_umask(struct caller *caller, const struct trap *trap)
{
	caller->umask = -1;
	caller->umask_setter = (pid_t)trap->call.pid;
	caller->umask_set_s = clock_steady_s();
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

/* What follows the field's name, or NULL. */
static const char *
find_field(const char *status, const char *field)
{
	char label[32];

	snprintf(label, sizeof(label), "\n%s:", field);
	const char *line = strstr(status, label);
	return line == NULL ? NULL : line + strlen(label);
}

long
thread_status(pid_t thread, const char *field, int base)
{
	char status[HEAD_BYTES];

	read_head(thread, "status", status);
	const char *value = find_field(status, field);
	return value == NULL ? -1 : strtol(value, NULL, base);
}

bool
thread_is_signalled(pid_t thread)
{
	char status[HEAD_BYTES];

	read_head(thread, "status", status);
	const char *process = find_field(status, "Tgid"), *own = find_field(status, "SigPnd"),
		   *shared = find_field(status, "ShdPnd"), *blocked = find_field(status, "SigBlk");
	if (process == NULL || own == NULL || shared == NULL || blocked == NULL)
		return false;
	uint64_t pending = strtoull(own, NULL, 16);
	/* A signal for the whole process goes to its first thread, unless that blocks it. */
	if (strtol(process, NULL, 10) == thread)
		pending |= strtoull(shared, NULL, 16);
	return (pending & ~strtoull(blocked, NULL, 16)) != 0;
}

bool
thread_shares_mounts(pid_t thread)
{
	struct proc_path path;
	struct stat theirs, ours;

	snprintf(path.text, sizeof(path.text), "/proc/%d/ns/mnt", thread);
	return stat(path.text, &theirs) == 0 && stat("/proc/self/ns/mnt", &ours) == 0 &&
	    theirs.st_ino == ours.st_ino;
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
