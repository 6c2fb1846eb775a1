/* A file's mode, owner, times and attributes. Landlock bounds none, so none is handed back. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/contain/linux/writes/broker.h"
#include "agent/contain/linux/writes/caller.h"
#include "agent/contain/linux/writes/calls.h"
#include "agent/contain/linux/writes/permit.h"
#include "agent/sandbox/linux/landlock.h"

struct update {
	enum {
		SET_MODE,
		SET_OWNER,
		SET_TIMES,
		SET_XATTR,
		REMOVE_XATTR,
		SET_FLAGS
	} kind;
	mode_t mode;
	uid_t user;
	gid_t group;
	const struct timespec *times;
	char name[XATTR_NAME_MAX + 1];
	void *value;
	size_t size;
	int flags;
	unsigned request;
};

static int
set_mode(const struct target *target, mode_t mode)
{
	if (S_ISLNK(target->status.st_mode)) {
		errno = EOPNOTSUPP;
		return -1;
	}
	/* The first way is quicker, but older kernels and containers lack it. */
	if (syscall(NR_FCHMODAT2, target->file, "", mode, AT_EMPTY_PATH) == 0)
		return 0;
	return chmod(own_descriptor(target->file).text, mode);
}

static int
set_flags(const struct target *target, const struct update *update)
{
	if (!S_ISREG(target->status.st_mode) && !S_ISDIR(target->status.st_mode)) {
		errno = ENOTTY;
		return -1;
	}
	int fd = open(own_descriptor(target->file).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd == -1)
		return -1;
	int result = ioctl(fd, update->request, update->value), cause = errno;
	close(fd);
	errno = cause;
	return result;
}

static int
apply(const struct target *target, const struct update *update)
{
	int file = target->file;

	switch (update->kind) {
	case SET_MODE:
		return set_mode(target, update->mode);
	case SET_OWNER:
		return fchownat(file, "", update->user, update->group, AT_EMPTY_PATH);
	case SET_TIMES:
		return utimensat(file, "", update->times, AT_EMPTY_PATH);
	case SET_XATTR:
		return setxattr(own_descriptor(file).text, update->name, update->value,
		    update->size, update->flags);
	case REMOVE_XATTR:
		return removexattr(own_descriptor(file).text, update->name);
	default:
		return set_flags(target, update);
	}
}

static bool
is_own_terminal(const struct trap *trap, const struct target *target)
{
	dev_t device = target->status.st_rdev;

	return S_ISCHR(target->status.st_mode) && device != 0 &&
	    strncmp(target->path, "/dev/pts/", strlen("/dev/pts/")) == 0 &&
	    device == thread_terminal((pid_t)trap->call.pid) && device != thread_terminal(getpid());
}

/* Of what has no name, the rest (such as an eventfd) shares one inode with all of its kind. */
static bool
is_private(const struct trap *trap, const struct target *target)
{
	const struct broker *broker = trap->state;

	if (target->foreign)
		return false;
	if (target->path[0] != '/')
		return S_ISFIFO(target->status.st_mode) || S_ISSOCK(target->status.st_mode);
	if (S_ISDIR(target->status.st_mode) || target->status.st_nlink == 0)
		return target->status.st_nlink == 0;
	return permit_is_writable(trap, target->path) && !links_is_shared(broker->links, target);
}

static bool
changes_nothing(const struct stat *status, const struct update *update)
{
	if (update->kind == SET_MODE)
		return update->mode == (status->st_mode & ALLPERMS);
	return update->kind == SET_OWNER &&
	    (update->user == (uid_t)-1 || update->user == status->st_uid) &&
	    (update->group == (gid_t)-1 || update->group == status->st_gid);
}

static int
permit(const struct trap *trap, struct target *target, const struct update *update)
{
	const struct broker *broker = trap->state;
	const char *doing = "changing the attributes of";

	if (target->nameless)
		return is_private(trap, target) ? 0 : permit_refuse(trap, doing, target->path);
	if (is_own_terminal(trap, target))
		return 0;
	if (S_ISCHR(target->status.st_mode) || S_ISBLK(target->status.st_mode)) {
		/* As by `touch /dev/null`. */
		if (update->kind == SET_TIMES && update->times == NULL &&
		    landlock_allows_device(target->path))
			return 0;
		return permit_refuse(trap, doing, target->path);
	}
	int error = permit_change(trap, (struct change){ .kind = CHANGE_METADATA }, target, NULL);
	if (error != 0 || !links_is_shared(broker->links, target))
		return error;
	return changes_nothing(&target->status, update) ? OUTCOME_DONE
							: permit_in_place(trap, target);
}

static int
make_update(
    const struct trap *trap, struct target *target, const struct update *update, bool permitted)
{
	int error = permitted ? 0 : permit(trap, target, update);

	if (error != 0)
		return error == EACCES ? EPERM : error;
	if ((error = trap_adopt_ids(trap)) != 0)
		return error;
	return apply(target, update) == -1 ? errno : 0;
}

static int
update_path(const struct trap *trap, const struct path_argument *path, int flags,
    const struct update *update)
{
	struct recent_file *recent =
	    path->text[0] == '\0' ? broker_recall_file(trap, path->base) : NULL;
	struct target target = TARGET_INIT;
	int error;

	/* Root's tar gives each file the owner that it has. */
	if (recent != NULL && recent->permitted && update->kind == SET_OWNER &&
	    changes_nothing(&recent->target.status, update) &&
	    !(recent->target.status.st_mode & (S_ISUID | S_ISGID)))
		return 0;
	if (recent != NULL) {
		error = make_update(trap, &recent->target, update, recent->permitted);
		recent->permitted = error == 0;
		return error;
	}
	error = target_find_existing(
	    trap, path, flags & AT_SYMLINK_NOFOLLOW ? LOOKUP_NOFOLLOW : LOOKUP_FOLLOW, &target);
	if (error == 0)
		error = make_update(trap, &target, update, false);
	target_clear(&target);
	return error;
}

static void
serve(const struct trap *trap, struct operand at, const struct update *update)
{
	struct path_argument path;
	int error = 0;

	path.base = at.base;
	path.text[0] = '\0';
	if (at.flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
		error = EINVAL;
	else if (!at.is_descriptor)
		error = path_argument_read(trap, &path, at.base, at.address, at.flags);
	else if (at.base < 0)
		error = EBADF;
	broker_lock(trap);
	if (error == 0)
		error = update_path(trap, &path, at.flags, update);
	broker_answer(trap, error);
}

void
write_mode(const struct trap *trap, struct operand at, mode_t mode)
{
	serve(trap, at, &(struct update){ SET_MODE, .mode = mode & ALLPERMS });
}

void
write_owner(const struct trap *trap, struct operand at, uid_t user, gid_t group)
{
	serve(trap, at, &(struct update){ SET_OWNER, .user = user, .group = group });
}

void
write_times(const struct trap *trap, struct operand at, const struct timespec *times)
{
	if (times != NULL && times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT)
		trap_finish(trap, 0);
	else
		serve(trap, at, &(struct update){ SET_TIMES, .times = times });
}

static int
read_name(const struct trap *trap, uint64_t address, struct update *update)
{
	int error = trap_read_string(trap, address, update->name, sizeof(update->name));

	return error == ENAMETOOLONG || (error == 0 && update->name[0] == '\0') ? ERANGE : error;
}

void
write_xattr(const struct trap *trap, struct operand at, uint64_t name, uint64_t value, size_t size,
    int flags)
{
	struct update update = { SET_XATTR, .size = size, .flags = flags };
	int error = read_name(trap, name, &update);

	if (error == 0 && size > XATTR_SIZE_MAX)
		error = E2BIG;
	if (error == 0 && size > 0)
		error = trap_read(trap, value, update.value = xmalloc(size), size);
	if (error == 0)
		serve(trap, at, &update);
	else
		trap_fail(trap, error);
	free(update.value);
}

void
write_remove_xattr(const struct trap *trap, struct operand at, uint64_t name)
{
	struct update update = { .kind = REMOVE_XATTR };
	int error = read_name(trap, name, &update);

	if (error == 0)
		serve(trap, at, &update);
	else
		trap_fail(trap, error);
}

void
write_inode_flags(const struct trap *trap, struct operand at, unsigned request, uint64_t value)
{
	struct fsxattr copy = { 0 };
	/* FS_IOC_SETFLAGS takes an int, whatever its number says. */
	int error = trap_read(
	    trap, value, &copy, request == FS_IOC_FSSETXATTR ? sizeof(copy) : sizeof(int));

	if (error == 0)
		serve(trap, at, &(struct update){ SET_FLAGS, .value = &copy, .request = request });
	else
		trap_fail(trap, error);
}
