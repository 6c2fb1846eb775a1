/* Landlock's interface, spelt out here, as the installed header is often older than the kernel. */
#ifndef AGENT_SANDBOX_LINUX_LANDLOCK_CALLS_H
#define AGENT_SANDBOX_LINUX_LANDLOCK_CALLS_H

#include <stdbool.h>
#include <stdint.h>

/* The first version that can allow moves between folders, and that can stop each of the rest. */
#define LANDLOCK_ABI_REFER 2
#define LANDLOCK_ABI_TRUNCATE 3
#define LANDLOCK_ABI_TCP 4
#define LANDLOCK_ABI_SCOPES 6
#define LANDLOCK_ABI_UNIX 9
#define LANDLOCK_ABI_UDP 10

enum {
	FS_WRITE_FILE = 1 << 1,
	FS_READ_FILE = 1 << 2,
	FS_READ_DIR = 1 << 3,
	FS_REMOVE_DIR = 1 << 4,
	FS_REMOVE_FILE = 1 << 5,
	FS_MAKE_CHAR = 1 << 6,
	FS_MAKE_DIR = 1 << 7,
	FS_MAKE_REG = 1 << 8,
	FS_MAKE_SOCK = 1 << 9,
	FS_MAKE_FIFO = 1 << 10,
	FS_MAKE_BLOCK = 1 << 11,
	FS_MAKE_SYM = 1 << 12,
	FS_REFER = 1 << 13,
	FS_TRUNCATE = 1 << 14,
	FS_RESOLVE_UNIX = 1 << 16,
};

enum {
	NET_BIND_TCP = 1 << 0,
	NET_CONNECT_TCP = 1 << 1,
	NET_BIND_UDP = 1 << 2,
	NET_SEND_UDP = 1 << 3,
};

enum {
	SCOPE_ABSTRACT_SOCKET = 1 << 0,
	SCOPE_SIGNAL = 1 << 1,
};

/* The running kernel's version of Landlock, or 0 if it has none. */
int landlock_abi(void);

/* A ruleset that denies all of these until they are granted. Returns -1 with errno set. */
int landlock_create(uint64_t files, uint64_t network, uint64_t scopes);

/* Grants rights on what `fd` refers to, and on all below it. If that fails, they stay denied. */
void landlock_grant(int ruleset, int fd, uint64_t rights);

/* The same for the devices that every command may use, and this process's own terminal. */
void landlock_grant_devices(int ruleset, uint64_t rights);
bool landlock_allows_device(const char *path);

/* Sets no_new_privs, confines this process and closes the ruleset. Returns -1 with errno set. */
int landlock_restrict(int ruleset);

/* Opens a path that had no link when it was resolved: one that is there now may be a command's. */
int landlock_open(const char *path, int flags);

#endif
