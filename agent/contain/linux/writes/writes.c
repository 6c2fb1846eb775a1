/* Which calls are stopped, and how the arguments of each map onto calls.h. */
#include "agent/contain/linux/writes/writes.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/msdos_fs.h>
#include <sys/time.h>
#include <utime.h>

#include "agent/contain/linux/writes/broker.h"
#include "agent/contain/linux/writes/calls.h"

/* Of an ioctl's request: its type; and its type and number, whatever the size of its argument. */
#define IOCTL_TYPE 0xff00
#define IOCTL_NAME 0xffff
#define EXT4_IOC_SETVERSION _IO('f', 4)
#define EXT4_IOC_MIGRATE _IO('f', 9)
#define F2FS_IOCTLS _IO(0xf5, 0)
#define BCACHEFS_IOCTLS _IO(0xbc, 0)

#define MICROSECONDS 1000000

static struct operand
by_path(uint64_t address, int flags)
{
	return (struct operand){ AT_FDCWD, address, flags, false };
}

static struct operand
by_path_at(const __u64 *args, uint64_t flags)
{
	return (struct operand){ (int)args[0], args[1], (int)flags, false };
}

static struct operand
by_descriptor(uint64_t fd)
{
	return (struct operand){ .base = (int)fd, .is_descriptor = true };
}

static void
on_open(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;

	switch (trap->call.data.nr) {
	case SCMP_SYS(open):
		write_open(trap, by_path(args[0], 0), (int)args[1], (mode_t)args[2]);
		break;
	case SCMP_SYS(creat):
		write_open(
		    trap, by_path(args[0], 0), O_WRONLY | O_CREAT | O_TRUNC, (mode_t)args[1]);
		break;
	case SCMP_SYS(truncate):
		write_truncate(trap, by_path(args[0], 0), (off_t)args[1]);
		break;
	default:
		write_open(trap, by_path_at(args, 0), (int)args[2], (mode_t)args[3]);
	}
}

static void
on_entry(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;

	switch (trap->call.data.nr) {
	case SCMP_SYS(mkdir):
		write_mkdir(trap, by_path(args[0], 0), (mode_t)args[1]);
		break;
	case SCMP_SYS(mkdirat):
		write_mkdir(trap, by_path_at(args, 0), (mode_t)args[2]);
		break;
	case SCMP_SYS(mknod):
		write_mknod(trap, by_path(args[0], 0), (mode_t)args[1]);
		break;
	case SCMP_SYS(mknodat):
		write_mknod(trap, by_path_at(args, 0), (mode_t)args[2]);
		break;
	case SCMP_SYS(symlink):
		write_symlink(trap, args[0], by_path(args[1], 0));
		break;
	case SCMP_SYS(symlinkat):
		write_symlink(trap, args[0], by_path_at(args + 1, 0));
		break;
	case SCMP_SYS(link):
		write_link(trap, by_path(args[0], 0), by_path(args[1], 0));
		break;
	case SCMP_SYS(linkat):
		write_link(trap, by_path_at(args, args[4]), by_path_at(args + 2, 0));
		break;
	case SCMP_SYS(rename):
		write_rename(trap, by_path(args[0], 0), by_path(args[1], 0), 0);
		break;
	case SCMP_SYS(renameat):
		write_rename(trap, by_path_at(args, 0), by_path_at(args + 2, 0), 0);
		break;
	case SCMP_SYS(renameat2):
		write_rename(trap, by_path_at(args, 0), by_path_at(args + 2, 0), (unsigned)args[4]);
		break;
	case SCMP_SYS(unlink):
		write_unlink(trap, by_path(args[0], 0));
		break;
	case SCMP_SYS(rmdir):
		write_unlink(trap, by_path(args[0], AT_REMOVEDIR));
		break;
	default:
		write_unlink(trap, by_path_at(args, args[2]));
	}
}

static void
on_umask(const struct trap *trap)
{
	struct broker *broker = trap->state;

	broker_lock(trap);
	caller_sets_umask(&broker->caller, trap);
	broker_answer(trap, OUTCOME_HAND_BACK);
}

static void
on_permissions(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;

	switch (trap->call.data.nr) {
	case SCMP_SYS(chmod):
		write_mode(trap, by_path(args[0], 0), (mode_t)args[1]);
		break;
	case SCMP_SYS(fchmod):
		write_mode(trap, by_descriptor(args[0]), (mode_t)args[1]);
		break;
	case SCMP_SYS(fchmodat):
		write_mode(trap, by_path_at(args, 0), (mode_t)args[2]);
		break;
	case NR_FCHMODAT2:
		write_mode(trap, by_path_at(args, args[3]), (mode_t)args[2]);
		break;
	case SCMP_SYS(chown):
		write_owner(trap, by_path(args[0], 0), (uid_t)args[1], (gid_t)args[2]);
		break;
	case SCMP_SYS(lchown):
		write_owner(
		    trap, by_path(args[0], AT_SYMLINK_NOFOLLOW), (uid_t)args[1], (gid_t)args[2]);
		break;
	case SCMP_SYS(fchown):
		write_owner(trap, by_descriptor(args[0]), (uid_t)args[1], (gid_t)args[2]);
		break;
	default:
		write_owner(trap, by_path_at(args, args[4]), (uid_t)args[2], (gid_t)args[3]);
	}
}

/* Reads two times in the form that this call takes. */
static int
read_times(const struct trap *trap, uint64_t address, struct timespec out[static 2])
{
	struct utimbuf seconds = { 0 };
	struct timeval given[2];
	int error;

	if (trap->call.data.nr == SCMP_SYS(utimensat))
		return trap_read(trap, address, out, 2 * sizeof(*out));
	if (trap->call.data.nr == SCMP_SYS(utime)) {
		error = trap_read(trap, address, &seconds, sizeof(seconds));
		out[0] = (struct timespec){ .tv_sec = seconds.actime };
		out[1] = (struct timespec){ .tv_sec = seconds.modtime };
		return error;
	}
	error = trap_read(trap, address, given, sizeof(given));
	for (size_t i = 0; i < COUNT_OF(given) && error == 0; i++) {
		if (given[i].tv_usec < 0 || given[i].tv_usec >= MICROSECONDS)
			return EINVAL;
		TIMEVAL_TO_TIMESPEC(&given[i], &out[i]);
	}
	return error;
}

static void
on_times(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	int number = trap->call.data.nr;
	bool has_base = number == SCMP_SYS(utimensat) || number == SCMP_SYS(futimesat);
	struct operand at = has_base ? by_path_at(args, number == SCMP_SYS(utimensat) ? args[3] : 0)
				     : by_path(args[0], 0);
	uint64_t address = args[has_base ? 2 : 1];
	struct timespec times[2];
	int error = address == 0 ? 0 : read_times(trap, address, times);

	at.is_descriptor = at.address == 0 && at.base != AT_FDCWD;
	if (error == 0 && at.is_descriptor && at.flags != 0)
		error = EINVAL;
	if (error == 0)
		write_times(trap, at, address == 0 ? NULL : times);
	else
		trap_fail(trap, error);
}

static void
on_xattr(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	int number = trap->call.data.nr;
	struct operand at = by_path(args[0], 0);

	if (number == SCMP_SYS(lsetxattr) || number == SCMP_SYS(lremovexattr))
		at.flags = AT_SYMLINK_NOFOLLOW;
	if (number == SCMP_SYS(fsetxattr) || number == SCMP_SYS(fremovexattr))
		at = by_descriptor(args[0]);
	if (number == SCMP_SYS(setxattr) || number == SCMP_SYS(lsetxattr) ||
	    number == SCMP_SYS(fsetxattr))
		write_xattr(trap, at, args[1], args[2], args[3], (int)args[4]);
	else
		write_remove_xattr(trap, at, args[1]);
}

static void
on_inode_flags(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;

	write_inode_flags(trap, by_descriptor(args[0]), (unsigned)args[1], args[2]);
}

static void
on_other_ioctl(const struct trap *trap)
{
	refusals_add(trap->confinement->refusals, REFUSAL_IN_PASSING,
	    "a request that changes a file system (ioctl %#x)", (unsigned)trap->call.data.args[1]);
	trap_fail(trap, EPERM);
}

/* clang-format off */
#define IOCTL(handler, mask, request) \
	{ SCMP_SYS(ioctl), handler, .when = { { 1, mask, (request) & (mask) } } }

static const struct trap_rule rules[] = {
	TRAP_OPENS_TO_WRITE(openat, on_open, 2),
	TRAP_OPENS_TO_WRITE(open, on_open, 1),
	{ SCMP_SYS(creat), on_open },
	{ SCMP_SYS(truncate), on_open },
	/* The filter cannot see its flags. Programs fall back on openat(). */
	{ SCMP_SYS(openat2), .error = ENOSYS },
	/* In a mount that is attached nowhere, a file would seem to be where it is not. */
	{ SCMP_SYS(open_tree), .error = EPERM },
	{ SCMP_SYS(fsmount), .error = EPERM },

	{ SCMP_SYS(umask), on_umask },
	TRAP_CHANGES_TO_ENTRIES(on_entry),

	{ SCMP_SYS(chmod), on_permissions },
	{ SCMP_SYS(fchmod), on_permissions },
	{ SCMP_SYS(fchmodat), on_permissions },
	{ NR_FCHMODAT2, on_permissions },
	{ SCMP_SYS(chown), on_permissions },
	{ SCMP_SYS(lchown), on_permissions },
	{ SCMP_SYS(fchown), on_permissions },
	{ SCMP_SYS(fchownat), on_permissions },
	{ SCMP_SYS(utime), on_times },
	{ SCMP_SYS(utimes), on_times },
	{ SCMP_SYS(futimesat), on_times },
	{ SCMP_SYS(utimensat), on_times },
	{ SCMP_SYS(setxattr), on_xattr },
	{ SCMP_SYS(lsetxattr), on_xattr },
	{ SCMP_SYS(fsetxattr), on_xattr },
	{ SCMP_SYS(removexattr), on_xattr },
	{ SCMP_SYS(lremovexattr), on_xattr },
	{ SCMP_SYS(fremovexattr), on_xattr },

	/* All of these work on a descriptor that is open only for reading. */
	IOCTL(on_inode_flags, UINT32_MAX, FS_IOC_SETFLAGS),
	IOCTL(on_inode_flags, UINT32_MAX, FS_IOC_FSSETXATTR),
	IOCTL(on_other_ioctl, UINT32_MAX, FS_IOC_SETVERSION),
	IOCTL(on_other_ioctl, IOCTL_NAME, FS_IOC_ENABLE_VERITY),
	IOCTL(on_other_ioctl, IOCTL_NAME, FS_IOC_SET_ENCRYPTION_POLICY),
	IOCTL(on_other_ioctl, IOCTL_NAME, FS_IOC_GET_ENCRYPTION_PWSALT),
	IOCTL(on_other_ioctl, IOCTL_NAME, FS_IOC_ADD_ENCRYPTION_KEY),
	IOCTL(on_other_ioctl, IOCTL_NAME, FS_IOC_REMOVE_ENCRYPTION_KEY),
	IOCTL(on_other_ioctl, IOCTL_NAME, EXT4_IOC_SETVERSION),
	IOCTL(on_other_ioctl, IOCTL_NAME, EXT4_IOC_MIGRATE),
	IOCTL(on_other_ioctl, IOCTL_NAME, FAT_IOCTL_SET_ATTRIBUTES),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SNAP_CREATE),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SNAP_CREATE_V2),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SNAP_DESTROY),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SNAP_DESTROY_V2),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SUBVOL_CREATE),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SUBVOL_CREATE_V2),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SUBVOL_SETFLAGS),
	IOCTL(on_other_ioctl, IOCTL_NAME, BTRFS_IOC_SET_RECEIVED_SUBVOL),
	IOCTL(on_other_ioctl, IOCTL_TYPE, F2FS_IOCTLS),
	IOCTL(on_other_ioctl, IOCTL_TYPE, BCACHEFS_IOCTLS),
	{ 0 },
};
/* clang-format on */

static int
start(struct network *network UNUSED, void **shared, struct error *err UNUSED)
{
	*shared = broker_new();
	return 0;
}

static void
stop(void *shared)
{
	broker_free(shared);
}

static void *
open_command(void *shared, const struct confinement *confinement UNUSED)
{
	return shared;
}

static void
close_command(void *state)
{
	broker_rest(state);
}

const struct trap_family write_calls = { rules, start, stop, open_command, close_command };
