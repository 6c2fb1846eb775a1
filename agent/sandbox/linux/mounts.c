#include "agent/sandbox/linux/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/os/file.h"

/*
 * As in <linux/mount.h>, which cannot be included beside <sys/mount.h> everywhere. glibc wraps
 * these calls only from 2.36 on.
 */
#define TREE_CLONE 1
#define TREE_RECURSIVE 0x8000
#define MOVE_FROM_DESCRIPTOR 4
#define READ_ONLY 1
#define NO_DEVICES 4

struct mount_attributes {
	uint64_t set, clear, propagation, user_namespace;
};

static int
write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd == -1)
		return -1;
	int status = file_write_all(fd, text, strlen(text));
	close(fd);
	return status;
}

static int
map_to_itself(const char *path, unsigned id)
{
	char line[64];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_setting(path, line);
}

static int
enter_namespace(void)
{
	uid_t user = geteuid();
	gid_t group = getegid();

	if (unshare(CLONE_NEWNS) == -1 &&
	    (unshare(CLONE_NEWUSER | CLONE_NEWNS) == -1 ||
		write_setting("/proc/self/setgroups", "deny") == -1 ||
		map_to_itself("/proc/self/uid_map", user) == -1 ||
		map_to_itself("/proc/self/gid_map", group) == -1))
		return -1;
	return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

/* Mounts a file, a folder or a link on `path`, which can then be neither renamed nor removed. */
static int
bind_over(const char *path, const char *source, uint64_t limits)
{
	struct mount_attributes attributes = { .set = limits };
	int tree = (int)syscall(SYS_open_tree, AT_FDCWD, source,
	    TREE_CLONE | TREE_RECURSIVE | AT_SYMLINK_NOFOLLOW | O_CLOEXEC);

	if (tree == -1)
		return -1;
	long status = syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | TREE_RECURSIVE,
	    &attributes, sizeof(attributes));
	if (status == 0)
		status = syscall(SYS_move_mount, tree, "", AT_FDCWD, path, MOVE_FROM_DESCRIPTOR);
	close(tree);
	return (int)status;
}

/* An empty folder over a folder; over a file, a device that cannot be opened. */
static int
hide(const char *path)
{
	if (mount("signalbox", path, "tmpfs", MS_RDONLY, "mode=000") == 0)
		return 0;
	return errno == ENOTDIR ? bind_over(path, "/dev/null", READ_ONLY | NO_DEVICES) : -1;
}

/* As hide(), but for one folder inside, which `tree` holds. */
static int
hide_all_but(const char *path, const char *folder, int tree)
{
	struct mount_attributes attributes = { .set = READ_ONLY };
	struct error ignored;

	if (mount("signalbox", path, "tmpfs", 0, "mode=700") == -1 ||
	    file_make_folders(folder, 0700, &ignored) == -1 ||
	    syscall(SYS_mount_setattr, AT_FDCWD, path, 0, &attributes, sizeof(attributes)) == -1)
		return -1;
	return (int)syscall(SYS_move_mount, tree, "", AT_FDCWD, folder, MOVE_FROM_DESCRIPTOR);
}

bool
mounts_available(void)
{
	int status = -1;
	pid_t child = fork();

	if (child == 0)
		_exit(enter_namespace() == -1 || bind_over("/proc", "/proc", READ_ONLY) == -1 ||
		    hide("/proc") == -1);
	while (child != -1 && waitpid(child, &status, 0) == -1 && errno == EINTR)
		continue;
	return status == 0;
}

/* Whether its folder is in the workspace, and not below a member of `set`. */
static bool
is_outermost(const struct plan *plan, const struct path_set *set, const char *path)
{
	char *parent = path_parent(path);
	bool outermost = path_is_within(parent, plan->root) && !path_set_covers(set, parent);

	free(parent);
	return outermost;
}

bool
mounts_include(const struct plan *plan, const char *path)
{
	return is_outermost(plan, &plan->guarded, path);
}

static void
add_mount_points(const struct plan *plan, struct path_set *out)
{
	for (size_t i = 0; i < plan->guarded.count; i++)
		if (mounts_include(plan, plan->guarded.items[i]))
			path_set_add(out, plan->guarded.items[i]);
	for (size_t i = 0; i < plan->hidden.count; i++)
		if (is_outermost(plan, &plan->hidden, plan->hidden.items[i]))
			path_set_add(out, plan->hidden.items[i]);
	for (size_t i = 0; i < plan->links.count; i++)
		if (mounts_include(plan, plan->links.items[i]))
			path_set_add(out, plan->links.items[i]);
}

bool
mounts_suffice(const struct plan *plan)
{
	struct path_set points = { 0 };
	struct stat entry;

	add_mount_points(plan, &points);
	/* A mount on top of / would go unseen, and /dev would be granted along with it. */
	bool suffice = points.count > 0 && strcmp(plan->root, "/") != 0 &&
	    !path_set_covers(&plan->guarded, plan->root);
	for (size_t i = 0; i < points.count && suffice; i++)
		suffice = lstat(points.items[i], &entry) == 0;
	path_set_clear(&points);
	return suffice;
}

static int
mount_all(const struct plan *plan, const struct path_set *points)
{
	struct path_set above = { 0 };
	const char *own = plan->own_folder;
	int tree = own == NULL
	    ? -1
	    : (int)syscall(SYS_open_tree, AT_FDCWD, own, TREE_CLONE | TREE_RECURSIVE | O_CLOEXEC);
	int status = 0;

	for (size_t i = 0; i < points->count; i++)
		path_set_add_ancestors(&above, points->items[i]);
	for (size_t i = 0; i < above.count && status == 0; i++)
		if (mounts_include(plan, above.items[i]))
			status = bind_over(above.items[i], above.items[i], 0);
	for (size_t i = 0; i < points->count && status == 0; i++)
		status = bind_over(points->items[i], points->items[i], READ_ONLY);
	for (size_t i = 0; i < plan->hidden.count && status == 0; i++)
		if (is_outermost(plan, &plan->hidden, plan->hidden.items[i]))
			status = tree != -1 && path_is_within(own, plan->hidden.items[i])
			    ? hide_all_but(plan->hidden.items[i], own, tree)
			    : hide(plan->hidden.items[i]);
	if (tree != -1)
		close(tree);
	path_set_clear(&above);
	return status;
}

int
mounts_apply(const struct plan *plan)
{
	struct path_set points = { 0 };
	char cwd[PATH_MAX];

	if (getcwd(cwd, sizeof(cwd)) == NULL || enter_namespace() == -1)
		return -1;
	add_mount_points(plan, &points);
	int status = mount_all(plan, &points);
	path_set_clear(&points);
	/* The old working directory may lie underneath a mount. */
	return status == -1 ? -1 : chdir(cwd);
}
