/*
 * The changes, each in the most general form of its system calls. Addresses and descriptors are the
 * caller's. Each function answers the trap.
 */
#ifndef AGENT_CONTAIN_LINUX_WRITES_CALLS_H
#define AGENT_CONTAIN_LINUX_WRITES_CALLS_H

#include <sys/types.h>
#include <time.h>

#include "agent/contain/linux/trap/trap.h"

#define NR_FCHMODAT2 452 /* since Linux 6.6, on every architecture */

/* A path that has not been read yet, with the AT_ flags for it; or just a descriptor. */
struct operand {
	int base;
	uint64_t address;
	int flags;
	bool is_descriptor;
};

/* open.c */
void write_open(const struct trap *trap, struct operand at, int flags, mode_t mode);
void write_truncate(const struct trap *trap, struct operand at, off_t length);

/* entries.c */
void write_mkdir(const struct trap *trap, struct operand at, mode_t mode);
void write_mknod(const struct trap *trap, struct operand at, mode_t mode);
void write_symlink(const struct trap *trap, uint64_t text, struct operand at);
void write_link(const struct trap *trap, struct operand from, struct operand at);
void write_rename(const struct trap *trap, struct operand from, struct operand at, unsigned flags);
void write_unlink(const struct trap *trap, struct operand at);

/* metadata.c. `times` may be NULL, for now. */
void write_mode(const struct trap *trap, struct operand at, mode_t mode);
void write_owner(const struct trap *trap, struct operand at, uid_t user, gid_t group);
void write_times(const struct trap *trap, struct operand at, const struct timespec *times);
void write_xattr(const struct trap *trap, struct operand at, uint64_t name, uint64_t value,
    size_t size, int flags);
void write_remove_xattr(const struct trap *trap, struct operand at, uint64_t name);
void write_inode_flags(
    const struct trap *trap, struct operand at, unsigned request, uint64_t value);

#endif
