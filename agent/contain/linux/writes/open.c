/* Opening a file to write, create or empty it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/contain/linux/writes/broker.h"
#include "agent/contain/linux/writes/caller.h"
#include "agent/contain/linux/writes/calls.h"
#include "agent/contain/linux/writes/locate.h"
#include "agent/contain/linux/writes/permit.h"
#include "agent/sandbox/linux/landlock.h"

/* open() ignores any others. */
#define KNOWN_FLAGS                                                                           \
	(O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | \
	    O_ASYNC | O_DIRECT | O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_CLOEXEC | O_TMPFILE)
#define TMPFILE_BIT (O_TMPFILE & ~O_DIRECTORY)
#define ANY_EXECUTE (S_IXUSR | S_IXGRP | S_IXOTH)
#define MAX_TRIES 8

/* After the signal's handler, the kernel turns this into EINTR or makes the call again. */
#define ERESTARTSYS 512

struct opening {
	const struct trap *trap;
	int flags;
	mode_t mode;
	struct target target;
};

/* An open that waits for a FIFO's reader, or for a lease to be given up. */
struct waiting {
	int file, flags;
};

static bool
is_exclusive(int flags)
{
	return (flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL);
}

static bool
writes(int flags)
{
	return (flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR;
}

static int
add_descriptor(const struct trap *trap, int fd, int flags, bool answers)
{
	struct seccomp_notif_addfd addition = { .id = trap->call.id,
		.flags = answers ? SECCOMP_ADDFD_FLAG_SEND : 0,
		.srcfd = (__u32)fd,
		.newfd_flags = (__u32)flags & O_CLOEXEC };
	int number;

	while ((number = ioctl(trap->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition)) == -1 &&
	    errno == EINTR)
		continue;
	return number;
}

/*
 * Answers with `fd`, and closes it. Ours is closed before the caller goes on, or it would outlive
 * the caller's own: the file could not be executed, and a lock on it would stay. It is emptied only
 * once the caller has room for it.
 */
static int
give(const struct trap *trap, int fd, int flags, bool empties)
{
	int number = add_descriptor(trap, fd, flags, false);
	int error = number == -1 || (empties && ftruncate(fd, 0) == -1) ? errno : 0;

	close(fd);
	if (error == 0)
		trap_finish(trap, number);
	return error;
}

static int
reopen(int file, int flags)
{
	return open(own_descriptor(file).text,
	    (flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW)) | O_NOCTTY | O_CLOEXEC);
}

/* Only a fatal signal ends a trap by itself, and a shell handles Ctrl-C. */
static int
reason_to_stop(const struct trap *trap)
{
	if (thread_is_signalled((pid_t)trap->call.pid))
		return ERESTARTSYS;
	return trap_is_pending(trap) ? 0 : ESRCH;
}

static void
wait_and_open(const struct trap *trap, void *arg)
{
	struct waiting *waiting = arg;
	int fd = -1, error = trap_adopt_ids(trap);

	trap_allow_forks();
	while (error == 0 && (fd = reopen(waiting->file, waiting->flags)) == -1)
		error = errno == EINTR ? reason_to_stop(trap) : errno;
	trap_hold_forks();
	if (error == 0)
		error = give(trap, fd, waiting->flags, false);
	if (error != 0)
		trap_fail(trap, error);
	close(waiting->file);
	free(waiting);
}

static int
defer(struct opening *opening)
{
	struct waiting *waiting = xmalloc(sizeof(*waiting));

	*waiting = (struct waiting){ opening->target.file, opening->flags };
	if (!trap_defer(opening->trap, wait_and_open, waiting)) {
		free(waiting);
		return ENFILE;
	}
	opening->target.file = -1;
	return 0;
}

/* We are not under Landlock, so its rules on reading are ours to keep. */
static int
permit_reading(const struct opening *opening)
{
	const char *path = opening->target.path;

	if ((opening->flags & O_ACCMODE) == O_WRONLY ||
	    reach_may_read(opening->trap->confinement->reach, path))
		return 0;
	return permit_refuse_as(opening->trap, REFUSAL_CONTAINED, "reading", path);
}

static int
permit_writing(const struct trap *trap, struct target *target, int flags)
{
	const struct broker *broker = trap->state;
	int error = permit_change(
	    trap, (struct change){ .kind = CHANGE_OPEN, .flags = flags }, target, NULL);

	if (error != 0 || !links_is_shared(broker->links, target))
		return error;
	if (faccessat(AT_FDCWD, own_descriptor(target->file).text, W_OK, AT_EACCESS) == -1)
		return errno;
	return permit_in_place(trap, target);
}

/* In a new session, as under su, bash tries the terminal on its input and does without it. */
static bool
is_callers_terminal(const struct opening *opening)
{
	dev_t device = opening->target.status.st_rdev;
	struct stat input;

	return device == thread_terminal((pid_t)opening->trap->call.pid) ||
	    (stat(caller_descriptor(opening->trap, STDIN_FILENO).text, &input) == 0 &&
		S_ISCHR(input.st_mode) && device == input.st_rdev);
}

static int
open_device(const struct opening *opening)
{
	const char *path = opening->target.path;

	if (!landlock_allows_device(path) && !permit_is_writable(opening->trap, path) &&
	    !is_callers_terminal(opening))
		permit_refuse(opening->trap, "writing", path);
	return OUTCOME_HAND_BACK;
}

static int
open_permitted(const struct opening *opening)
{
	int flags = opening->flags, mode = flags & O_ACCMODE;
	bool is_fifo = S_ISFIFO(opening->target.status.st_mode);
	bool empties = (flags & O_TRUNC) && !is_fifo && writes(flags);
	int error = trap_adopt_ids(opening->trap);

	if (error != 0)
		return error;
	if ((flags & O_CREAT) && opening->target.folder != -1 &&
	    sticky_folder_protects(opening->target.folder, &opening->target.status,
		is_fifo ? "protected_fifos" : "protected_regular"))
		return EACCES;
	if (is_fifo && mode == O_RDONLY && !(flags & O_NONBLOCK))
		return OUTCOME_MUST_WAIT;
	int fd = reopen(opening->target.file, (flags & ~(empties ? O_TRUNC : 0)) | O_NONBLOCK);
	if (fd == -1)
		return !(flags & O_NONBLOCK) && errno == (is_fifo ? ENXIO : EWOULDBLOCK)
		    ? OUTCOME_MUST_WAIT
		    : errno;
	if (!(flags & O_NONBLOCK))
		fcntl(fd, F_SETFL, flags);
	return give(opening->trap, fd, flags, empties);
}

/* O_CREAT has brought it here, as from flock(1), but there is nothing to create. */
static int
open_to_read(const struct opening *opening)
{
	struct statfs system;

	/* What /proc shows depends on who opens it. */
	if (fstatfs(opening->target.file, &system) == -1 || system.f_type == PROC_SUPER_MAGIC)
		return OUTCOME_HAND_BACK;
	int error = permit_reading(opening);
	return error != 0 ? error : open_permitted(opening);
}

static int
open_existing(struct opening *opening)
{
	struct target *target = &opening->target;
	mode_t type = target->status.st_mode & S_IFMT;
	int flags = opening->flags;

	if (is_exclusive(flags))
		return EEXIST;
	if (type == S_IFDIR)
		return EISDIR;
	if (target->slash || (flags & O_DIRECTORY))
		return ENOTDIR;
	if (type == S_IFLNK || type == S_IFSOCK)
		return type == S_IFLNK ? ELOOP : ENXIO;
	if (type == S_IFCHR || type == S_IFBLK)
		return open_device(opening);
	/* Pipes and memfds are among these, and Landlock lets those be opened. */
	if (target->nameless &&
	    (target->foreign || !permit_is_writable(opening->trap, target->path)))
		return OUTCOME_HAND_BACK;
	if ((flags & (O_ACCMODE | O_TRUNC)) == O_RDONLY)
		return open_to_read(opening);
	int error = target->folder == -1 && !target->nameless ? target_open_folder(target) : 0;
	if (error == 0 && permit_is_writable(opening->trap, target->path))
		error = permit_reading(opening);
	if (error == 0)
		error = permit_writing(opening->trap, target, flags);
	return error != 0 ? error : open_permitted(opening);
}

/* Returns the new file, or -1 with errno set. */
static int
create(const struct opening *opening, int folder, const char *name, int flags)
{
	struct creation creation;
	int error = broker_plan_creation(opening->trap, folder, opening->mode, &creation);

	if (error == 0)
		error = trap_adopt_ids(opening->trap);
	if (error != 0) {
		errno = error;
		return -1;
	}
	int fd = open_without_links(folder, name, flags, creation.mode);
	if (fd != -1)
		creation_finish(&creation, fd);
	return fd;
}

static int
open_new(struct opening *opening)
{
	struct target *target = &opening->target;
	int flags = opening->flags;
	int error = permit_change(
	    opening->trap, (struct change){ .kind = CHANGE_OPEN, .flags = flags }, target, NULL);

	if (error != 0)
		return error;
	int fd = create(opening, target->folder, target->name, flags | O_EXCL);
	if (fd == -1)
		return errno == EEXIST && !is_exclusive(flags) ? OUTCOME_TRY_AGAIN : errno;
	/* Archives are unpacked so. Such a file is no lock, and cannot run before we get to a
	 * chmod. */
	if (is_exclusive(flags) && (flags & O_ACCMODE) == O_WRONLY &&
	    !(opening->mode & ANY_EXECUTE)) {
		error = add_descriptor(opening->trap, fd, flags, true) == -1 ? errno : 0;
		close(fd);
	} else {
		error = give(opening->trap, fd, flags, false);
	}
	/* The kernel would have made none, and programs try again. */
	if (error == EMFILE)
		unlinkat(target->folder, target->name, 0);
	if (error == 0)
		broker_remember_file(opening->trap, target);
	return error;
}

static int
open_unnamed(struct opening *opening, const struct path_argument *path, enum lookup lookup)
{
	struct target *folder = &opening->target;
	int error = target_find_existing(opening->trap, path, lookup, folder);

	if (error != 0)
		return error;
	if (!S_ISDIR(folder->status.st_mode))
		return ENOTDIR;
	if (!permit_is_writable(opening->trap, folder->path))
		return permit_refuse(opening->trap, "writing in", folder->path);
	int fd = create(opening, folder->file, ".", opening->flags);
	return fd == -1 ? errno : give(opening->trap, fd, opening->flags, false);
}

static int
open_path(struct opening *opening, const struct path_argument *path)
{
	struct target *target = &opening->target;
	int flags = opening->flags;
	enum lookup lookup = flags & O_NOFOLLOW ? LOOKUP_NOFOLLOW : LOOKUP_FOLLOW;

	if (flags & TMPFILE_BIT)
		return open_unnamed(opening, path, lookup);
	if (is_exclusive(flags) || ((flags & O_CREAT) && strchr(path->text, '\0')[-1] == '/'))
		lookup = LOOKUP_ENTRY;
	else if ((flags & (O_CREAT | O_NOFOLLOW)) == O_CREAT)
		lookup = LOOKUP_TO_CREATE;
	int error = target_find(opening->trap, path, lookup, target);
	if (error != 0)
		return error;
	if ((flags & O_CREAT) && target->slash && target->folder != -1)
		return EISDIR;
	if (target->exists)
		return open_existing(opening);
	return flags & O_CREAT ? open_new(opening) : ENOENT;
}

static bool
are_valid(int flags)
{
	if (flags & TMPFILE_BIT)
		return (flags & (O_DIRECTORY | O_CREAT)) == O_DIRECTORY &&
		    (flags & O_ACCMODE) != O_RDONLY;
	return (flags & (O_DIRECTORY | O_CREAT)) != (O_DIRECTORY | O_CREAT);
}

void
write_open(const struct trap *trap, struct operand at, int flags, mode_t mode)
{
	struct opening opening = { trap, flags & KNOWN_FLAGS, mode & ALLPERMS, TARGET_INIT };
	struct path_argument path;
	int outcome = OUTCOME_HAND_BACK;

	/* With O_PATH, the kernel ignores the flags that write. */
	if (!(flags & O_PATH))
		outcome = are_valid(flags) ? path_argument_read(trap, &path, at.base, at.address, 0)
					   : EINVAL;
	if (outcome == 0) {
		broker_lock(trap);
		broker_forget_file(trap->state);
		outcome = OUTCOME_TRY_AGAIN;
		for (int i = 0; i < MAX_TRIES && outcome == OUTCOME_TRY_AGAIN; i++) {
			trap_restore_ids();
			target_clear(&opening.target);
			outcome = open_path(&opening, &path);
		}
		broker_unlock(trap);
	}
	if (outcome == OUTCOME_MUST_WAIT)
		outcome = defer(&opening);
	target_clear(&opening.target);
	/* Before Linux 6.2, Landlock does not bound the emptying of what is not opened to write. */
	if (outcome == OUTCOME_HAND_BACK && (flags & (O_TRUNC | O_PATH)) == O_TRUNC &&
	    !writes(flags))
		outcome = EACCES;
	if (outcome == OUTCOME_HAND_BACK)
		trap_hand_back(trap);
	else if (outcome != 0)
		trap_fail(trap, outcome == OUTCOME_TRY_AGAIN ? EAGAIN : outcome);
}

static bool
exceeds_limit(const struct trap *trap, const struct target *target, off_t length)
{
	struct rlimit limit;

	return length > target->status.st_size &&
	    prlimit((pid_t)trap->call.pid, RLIMIT_FSIZE, NULL, &limit) == 0 &&
	    (rlim_t)length > limit.rlim_cur;
}

static int
truncate_target(const struct trap *trap, struct target *target, off_t length)
{
	pid_t thread = (pid_t)trap->call.pid;
	int error = 0;

	if (!S_ISREG(target->status.st_mode))
		return S_ISDIR(target->status.st_mode) ? EISDIR : EINVAL;
	if (!target->nameless)
		error = target_open_folder(target);
	/* It is never handed back, since Landlock does not bound it before Linux 6.2. */
	if (error == 0 && target->nameless &&
	    (target->foreign || !permit_is_writable(trap, target->path)))
		return permit_refuse(trap, "writing", target->path);
	if (error == 0)
		error = permit_writing(trap, target, O_WRONLY | O_TRUNC);
	if (error == 0)
		error = trap_adopt_ids(trap);
	if (error != 0)
		return error;
	int fd = reopen(target->file, O_WRONLY | O_NONBLOCK);
	if (fd == -1)
		return errno;
	if (exceeds_limit(trap, target, length)) {
		tgkill((pid_t)thread_status(thread, "Tgid", 10), thread, SIGXFSZ);
		error = EFBIG;
	} else if (ftruncate(fd, length) == -1) {
		error = errno;
	}
	close(fd);
	return error;
}

void
write_truncate(const struct trap *trap, struct operand at, off_t length)
{
	struct target target = TARGET_INIT;
	struct path_argument path;
	int error = length < 0 ? EINVAL : path_argument_read(trap, &path, at.base, at.address, 0);

	broker_lock(trap);
	if (error == 0)
		error = target_find_existing(trap, &path, LOOKUP_FOLLOW, &target);
	if (error == 0)
		error = truncate_target(trap, &target, length);
	target_clear(&target);
	broker_answer(trap, error);
}
