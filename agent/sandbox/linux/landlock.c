#include "agent/sandbox/linux/landlock.h"

#include <linux/capability.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sandbox/plan.h"
#include "lib/alloc.h"

/* The kernel's interface is spelt out here, as the installed header is often older than it. */
#define CREATE_RULESET_VERSION 1U
#define RULE_PATH_BENEATH 1
#define SCOPE_SIGNAL (1U << 1)

enum {
	FS_WRITE_FILE = 1 << 1,
	FS_READ_FILE = 1 << 2,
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
};

struct ruleset_attr {
	uint64_t handled_access_fs;
	uint64_t handled_access_net;
	uint64_t scoped;
};

struct path_beneath_attr {
	uint64_t allowed_access;
	int32_t parent_fd;
} __attribute__((packed));

int
landlock_abi(void)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, CREATE_RULESET_VERSION);

	return abi < 0 ? 0 : (int)abi;
}

static uint64_t
rights_for(int abi, bool is_folder, unsigned access)
{
	uint64_t rights = access & ACCESS_READ ? FS_READ_FILE : 0;

	if (!(access & ACCESS_WRITE))
		return rights;
	rights |= FS_WRITE_FILE | (abi >= LANDLOCK_ABI_TRUNCATE ? FS_TRUNCATE : 0);
	if (is_folder)
		rights |= FS_REMOVE_DIR | FS_REMOVE_FILE | FS_MAKE_DIR | FS_MAKE_REG |
		    FS_MAKE_SOCK | FS_MAKE_FIFO | FS_MAKE_SYM |
		    (abi >= LANDLOCK_ABI_REFER ? FS_REFER : 0);
	return rights;
}

int
ruleset_open(struct ruleset *ruleset, int abi)
{
	/* Listing folders is left alone, or `ls ~` would fail. Making devices is never granted. */
	struct ruleset_attr attr = {
		.handled_access_fs = rights_for(abi, true, ACCESS_READ | ACCESS_WRITE) |
		    FS_MAKE_CHAR | FS_MAKE_BLOCK,
		.scoped = abi >= LANDLOCK_ABI_SCOPES ? SCOPE_SIGNAL : 0,
	};

	ruleset->abi = abi;
	ruleset->fd = (int)syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0);
	return ruleset->fd == -1 ? -1 : 0;
}

int
ruleset_grant(const struct ruleset *ruleset, int fd, bool is_folder, unsigned access)
{
	struct path_beneath_attr rule = { rights_for(ruleset->abi, is_folder, access), fd };

	return (int)syscall(SYS_landlock_add_rule, ruleset->fd, RULE_PATH_BENEATH, &rule, 0);
}

/* Under no_new_privs, exec does not give these back. */
static int
drop_capabilities(void)
{
	static const int dropped[] = { CAP_SYS_ADMIN, CAP_SYS_MODULE, CAP_SYS_RAWIO, CAP_SYS_BOOT,
		CAP_DAC_READ_SEARCH, CAP_PERFMON, CAP_BPF };
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets) == -1)
		return -1;
	for (size_t i = 0; i < COUNT_OF(dropped); i++) {
		struct __user_cap_data_struct *set = &sets[CAP_TO_INDEX(dropped[i])];
		uint32_t kept = ~(1U << (dropped[i] % 32));

		set->effective &= kept;
		set->permitted &= kept;
		set->inheritable &= kept;
	}
	return (int)syscall(SYS_capset, &header, sets);
}

int
ruleset_enforce(const struct ruleset *ruleset)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == -1 || drop_capabilities() == -1)
		return -1;
	return (int)syscall(SYS_landlock_restrict_self, ruleset->fd, 0);
}
