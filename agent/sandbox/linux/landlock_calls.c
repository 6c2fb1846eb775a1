#include "agent/sandbox/linux/landlock_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <linux/openat2.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "lib/os/path.h"

#define CREATE_RULESET_VERSION 1U
#define RULE_PATH_BENEATH 1

struct ruleset_attr {
	uint64_t handled_access_fs;
	uint64_t handled_access_net;
	uint64_t scoped;
};

struct path_beneath_attr {
	uint64_t allowed_access;
	int32_t parent_fd;
} __attribute__((packed));

/* /dev/tty is only ever the process's own terminal, and ptmx makes a new one. The rest are GPUs. */
static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full", "/dev/random",
	"/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts/ptmx", "/dev/dri", "/dev/accel",
	"/dev/kfd", "/dev/dxg" };
#define NVIDIA_DEVICES "/dev/nvidia*"

int
landlock_abi(void)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, CREATE_RULESET_VERSION);

	return abi < 0 ? 0 : (int)abi;
}

int
landlock_create(uint64_t files, uint64_t network, uint64_t scopes)
{
	struct ruleset_attr attr = { files, network, scopes };

	return (int)syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0);
}

void
landlock_grant(int ruleset, int fd, uint64_t rights)
{
	struct path_beneath_attr rule = { rights, fd };

	syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &rule, 0);
}

int
landlock_open(const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
}

static void
grant_device(int ruleset, const char *path, uint64_t rights)
{
	int fd = landlock_open(path, O_PATH);

	if (fd == -1)
		return;
	landlock_grant(ruleset, fd, rights);
	close(fd);
}

void
landlock_grant_devices(int ruleset, uint64_t rights)
{
	glob_t found;

	for (size_t i = 0; i < COUNT_OF(devices); i++)
		grant_device(ruleset, devices[i], rights);
	if (access("/dev/nvidiactl", F_OK) == 0 && glob(NVIDIA_DEVICES, 0, NULL, &found) == 0) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			grant_device(ruleset, found.gl_pathv[i], rights);
		globfree(&found);
	}
	/* By name, which is where /dev/stdout leads. */
	if (tcgetsid(STDIN_FILENO) == getpid())
		landlock_grant(ruleset, STDIN_FILENO, rights);
}

bool
landlock_allows_device(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		if (path_is_within(path, devices[i]))
			return true;
	return fnmatch(NVIDIA_DEVICES, path, 0) == 0;
}

int
landlock_restrict(int ruleset)
{
	int status = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == -1
	    ? -1
	    : (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
	int cause = errno;

	close(ruleset);
	errno = cause;
	return status;
}
