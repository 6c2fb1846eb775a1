#include "agent/contain/linux/writes/target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/contain/linux/writes/broker.h"
#include "agent/contain/linux/writes/locate.h"
#include "lib/os/file.h"
#include "lib/os/path.h"

#define MAX_LINKS 40 /* the kernel's limit */
#define TAKE_A_WALK (-1)

/* A path that is being resolved name by name. */
struct walk {
	const struct trap *trap;
	enum lookup lookup;
	struct target *out;
	int at;           /* how far it has come */
	char *text;       /* with the links so far put in */
	const char *rest; /* of `text` */
	int links;
};

int
path_argument_read(
    const struct trap *trap, struct path_argument *out, int base, uint64_t address, int flags)
{
	int error = trap_read_string(trap, address, out->text, sizeof(out->text));

	out->base = base;
	return error == 0 && out->text[0] == '\0' && !(flags & AT_EMPTY_PATH) ? ENOENT : error;
}

void
target_clear(struct target *target)
{
	if (target->folder != -1)
		close(target->folder);
	if (target->file != -1)
		close(target->file);
	free(target->path);
	*target = TARGET_INIT;
}

static bool
is_dots(const char *name)
{
	return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static int
set_name(struct target *target, const char *name, size_t length)
{
	if (length > NAME_MAX)
		return ENAMETOOLONG;
	memcpy(target->name, name, length);
	target->name[length] = '\0';
	return 0;
}

int
target_inspect(int folder, struct target *target, enum lookup lookup)
{
	if (lookup == LOOKUP_ENTRY) {
		target->exists =
		    fstatat(folder, target->name, &target->status, AT_SYMLINK_NOFOLLOW) == 0;
	} else {
		target->file = openat(folder, target->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		target->exists = target->file != -1 && fstat(target->file, &target->status) == 0;
	}
	return target->exists || errno == ENOENT ? 0 : errno;
}

static bool
is_link_to_follow(const struct target *target, enum lookup lookup)
{
	return target->exists && S_ISLNK(target->status.st_mode) &&
	    (lookup == LOOKUP_FOLLOW ||
		lookup == (target->slash ? LOOKUP_NOFOLLOW : LOOKUP_TO_CREATE));
}

/* Takes ".", ".." and needless slashes out of an absolute path that has no link. */
static char *
tidy(const char *path)
{
	char *out = xmalloc(strlen(path) + 1), *end = out;

	for (size_t length; *(path += strspn(path, "/")) != '\0'; path += length) {
		length = strcspn(path, "/");
		if (length == 2 && path[0] == '.' && path[1] == '.') {
			while (end > out && *--end != '/')
				continue;
		} else if (length != 1 || path[0] != '.') {
			*end++ = '/';
			end = mempcpy(end, path, length);
		}
	}
	if (end == out)
		*end++ = '/';
	*end = '\0';
	return out;
}

/*
 * Most paths have no link. Such a one, spelt out from the root, says itself where it leads. All
 * else is left to the walk, and so is any failure but a missing folder.
 */
static int
find_directly(const struct trap *trap, const struct path_argument *path, enum lookup lookup,
    struct target *out)
{
	struct broker *broker = trap->state;
	char whole[2 * PATH_MAX + 1];
	ssize_t length = 0;

	if (path->text[0] != '/') {
		length = caller_readlink(&broker->caller, trap, path->base, whole, PATH_MAX - 1);
		whole[length > 0 ? length : 0] = '\0';
		if (!location_is_plain(whole))
			return TAKE_A_WALK;
	}
	if (path->text[0] == '\0') {
		if (broker_plan_lookup(trap, whole) != 0)
			return EBUSY;
		out->file = open_without_links(AT_FDCWD, whole, O_PATH | O_NOFOLLOW, 0);
		out->exists = out->file != -1 && fstat(out->file, &out->status) == 0;
		out->path = xstrdup(whole);
		return out->exists ? 0 : TAKE_A_WALK;
	}
	whole[length] = '/';
	char *end = stpcpy(whole + length + 1, path->text);
	for (; end > whole + length + 1 && end[-1] == '/'; out->slash = true)
		*--end = '\0';
	char *name = strrchr(whole, '/') + 1;
	if (name == end || is_dots(name) || set_name(out, name, (size_t)(end - name)) != 0)
		return TAKE_A_WALK;
	out->path = tidy(whole);
	if (broker_plan_lookup(trap, out->path) != 0)
		return EBUSY;
	*name = '\0';
	out->folder = open_without_links(AT_FDCWD, whole, O_PATH | O_DIRECTORY, 0);
	if (out->folder == -1)
		return errno == ENOENT ? ENOENT : TAKE_A_WALK;
	if (target_inspect(out->folder, out, lookup) != 0 || is_link_to_follow(out, lookup))
		return TAKE_A_WALK;
	return 0;
}

static int
move_to(struct walk *walk, int fd)
{
	if (fd == -1)
		return errno;
	if (walk->at != -1)
		close(walk->at);
	walk->at = fd;
	return 0;
}

/* Goes on with `text`, and then with what is left. */
static int
insert(struct walk *walk, const char *text)
{
	char *joined = xasprintf("%s%s", text, walk->rest);

	free(walk->text);
	walk->rest = walk->text = joined;
	return text[0] == '/' ? move_to(walk, open("/", O_PATH | O_CLOEXEC)) : 0;
}

bool
sticky_folder_protects(int folder, const struct stat *file, const char *setting)
{
	struct stat status;
	struct buf value = { 0 };
	struct error ignored;

	if (file->st_uid == geteuid() || fstat(folder, &status) == -1 ||
	    !(status.st_mode & S_ISVTX) || !(status.st_mode & S_IWOTH) ||
	    file->st_uid == status.st_uid)
		return false;
	char *path = path_join("/proc/sys/fs", setting);
	file_read(path, KIB(1), &value, &ignored);
	bool protects = buf_text(&value)[0] != '0';
	buf_free(&value);
	free(path);
	return protects;
}

static int
follow_text(struct walk *walk, int link)
{
	char text[PATH_MAX];
	ssize_t length = readlinkat(link, "", text, sizeof(text) - 1);

	if (length <= 0)
		return length == 0 ? ENOENT : errno;
	text[length] = '\0';
	return insert(walk, text);
}

/* The thread whose folder in /proc this is or lies in; 0 for another folder of ours; or -1. */
static pid_t
thread_of(int folder)
{
	struct stat status;
	bool nameless = false;
	char *path = fstat(folder, &status) == 0 ? locate(folder, &status, &nameless) : NULL;
	pid_t thread = -1;

	if (path != NULL && !nameless && path_is_within(path, "/proc"))
		thread = strcmp(path, "/proc") == 0
		    ? 0
		    : (pid_t)strtol(path + strlen("/proc/"), NULL, 10);
	free(path);
	return thread;
}

/* In /proc, a link depends on who follows it, or leads straight to what a process has open. */
static int
follow_in_proc(struct walk *walk, int link)
{
	const char *name = walk->out->name;
	pid_t caller = (pid_t)walk->trap->call.pid, owner = thread_of(walk->at);
	struct proc_path own;

	if (owner == -1 || (owner != 0 && threads_are_siblings(getpid(), owner)))
		return EACCES;
	if (owner != 0) {
		walk->out->foreign = !threads_are_siblings(caller, owner);
		/* There, a name in a folder of ours could be a mount of any file. */
		if (walk->out->foreign && !thread_shares_mounts(owner))
			return EACCES;
		return move_to(walk, openat(walk->at, name, O_PATH | O_CLOEXEC));
	}
	if (strcmp(name, "self") != 0 && strcmp(name, "thread-self") != 0)
		return follow_text(walk, link);
	long process = thread_status(caller, "Tgid", 10);
	if (strcmp(name, "self") == 0)
		snprintf(own.text, sizeof(own.text), "%ld", process);
	else
		snprintf(own.text, sizeof(own.text), "%ld/task/%d", process, caller);
	return insert(walk, own.text);
}

/* It closes `link`. */
static int
follow(struct walk *walk, int link, const struct stat *status)
{
	struct statfs system;
	int error;

	if (++walk->links > MAX_LINKS) {
		error = ELOOP;
	} else if (fstatfs(link, &system) == -1) {
		error = errno;
	} else if (system.f_type == PROC_SUPER_MAGIC) {
		trap_restore_ids();
		error = follow_in_proc(walk, link);
		if (error == 0)
			error = trap_adopt_ids(walk->trap);
	} else if (sticky_folder_protects(walk->at, status, "protected_symlinks")) {
		error = EACCES;
	} else {
		error = follow_text(walk, link);
	}
	close(link);
	return error;
}

/* Takes the next name. The last one ends as the target's, with its `folder` set. */
static int
step(struct walk *walk)
{
	struct target *out = walk->out;
	size_t length = strcspn(walk->rest, "/");
	int error = set_name(out, walk->rest, length);

	if (error != 0)
		return error;
	walk->rest += length;
	bool last = walk->rest[strspn(walk->rest, "/")] == '\0';
	enum lookup lookup = last ? walk->lookup : LOOKUP_FOLLOW;

	out->slash = walk->rest[0] == '/';
	if (is_dots(out->name))
		return move_to(walk, openat(walk->at, out->name, O_PATH | O_CLOEXEC));
	if ((error = target_inspect(walk->at, out, lookup)) != 0)
		return error;
	int file = out->file;
	if (is_link_to_follow(out, lookup)) {
		out->file = -1;
		return follow(walk, file, &out->status);
	}
	if (last) {
		out->folder = walk->at;
		walk->at = -1;
		return 0;
	}
	out->file = -1;
	return out->exists ? move_to(walk, file) : ENOENT;
}

/* Finds out where the walk has ended. */
static int
finish(struct walk *walk)
{
	struct target *out = walk->out;
	struct stat status;
	bool gone = false;

	if (out->folder == -1) {
		out->file = walk->at;
		walk->at = -1;
		out->exists = fstat(out->file, &out->status) == 0;
		out->path = out->exists ? locate(out->file, &out->status, &out->nameless) : NULL;
		return out->path == NULL ? errno : 0;
	}
	char *folder =
	    fstat(out->folder, &status) == 0 ? locate(out->folder, &status, &gone) : NULL;
	if (folder == NULL)
		return errno;
	out->path = path_join(folder, out->name);
	free(folder);
	return gone ? ENOENT : 0;
}

static int
find_by_walking(const struct trap *trap, const struct path_argument *path, enum lookup lookup,
    struct target *out)
{
	struct walk walk = { .trap = trap, .lookup = lookup, .out = out, .at = -1, .rest = "" };
	int error = broker_plan_lookup(trap, NULL);

	if (error == 0)
		error = insert(&walk, path->text);
	if (error == 0 && walk.at == -1) {
		walk.at = open(caller_descriptor(trap, path->base).text, O_PATH | O_CLOEXEC);
		if (walk.at == -1)
			error = errno == ENOENT ? EBADF : errno;
	}
	if (error == 0)
		error = trap_adopt_ids(trap);
	while (error == 0 && out->folder == -1 && *(walk.rest += strspn(walk.rest, "/")) != '\0')
		error = step(&walk);
	trap_restore_ids();
	if (error == 0)
		error = finish(&walk);
	if (walk.at != -1)
		close(walk.at);
	free(walk.text);
	return error;
}

int
target_find(const struct trap *trap, const struct path_argument *path, enum lookup lookup,
    struct target *out)
{
	/* Another user may search fewer folders, and only those from where its path starts. */
	int error =
	    atomic_load(trap->ids_vary) ? TAKE_A_WALK : find_directly(trap, path, lookup, out);

	if (error == TAKE_A_WALK) {
		target_clear(out);
		error = find_by_walking(trap, path, lookup, out);
	}
	return error == 0 && !trap_is_pending(trap) ? ESRCH : error;
}

int
target_find_existing(const struct trap *trap, const struct path_argument *path, enum lookup lookup,
    struct target *out)
{
	int error = target_find(trap, path, lookup, out);

	if (error != 0 || !out->exists)
		return error != 0 ? error : ENOENT;
	return out->slash && !S_ISDIR(out->status.st_mode) ? ENOTDIR : 0;
}

int
target_open_folder(struct target *target)
{
	struct stat found;

	if (target->folder != -1)
		return 0;
	char *parent = path_parent(target->path);
	const char *name = strrchr(target->path, '/') + 1;

	target->folder = open_without_links(AT_FDCWD, parent, O_PATH | O_DIRECTORY, 0);
	free(parent);
	if (target->folder == -1 || set_name(target, name, strlen(name)) != 0 ||
	    fstatat(target->folder, name, &found, AT_SYMLINK_NOFOLLOW) == -1)
		return EACCES;
	return is_same_file(&found, &target->status) ? 0 : EACCES;
}
