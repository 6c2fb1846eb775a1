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

/* As in <linux/mount.h>, which cannot be included beside <sys/mount.h> everywhere. */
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
cover(const char *path, const char *source, uint64_t limits)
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
blank(const char *path)
{
	if (mount("signalbox", path, "tmpfs", MS_RDONLY, "mode=000") == 0)
		return 0;
	return errno == ENOTDIR ? cover(path, "/dev/null", READ_ONLY | NO_DEVICES) : -1;
}

bool
covers_available(void)
{
	int status = -1;
	pid_t child = fork();

	if (child == 0)
		_exit(enter_namespace() == -1 || cover("/proc", "/proc", READ_ONLY) == -1 ||
		    blank("/proc") == -1);
	while (child != -1 && waitpid(child, &status, 0) == -1 && errno == EINTR)
		continue;
	return status == 0;
}

bool
covers_include(const struct layout *layout, const char *path)
{
	char *parent = path_parent(path);
	bool needed =
	    path_is_within(parent, layout->root) && !paths_contain(&layout->guarded, parent);

	free(parent);
	return needed;
}

static bool
needs_blank(const struct layout *layout, const char *path)
{
	char *parent = path_parent(path);
	bool needed =
	    path_is_within(parent, layout->root) && !paths_contain(&layout->hidden, parent);

	free(parent);
	return needed;
}

static void
add_covered(const struct layout *layout, struct paths *out)
{
	for (size_t i = 0; i < layout->guarded.count; i++)
		if (covers_include(layout, layout->guarded.items[i]))
			paths_add(out, layout->guarded.items[i]);
	for (size_t i = 0; i < layout->hidden.count; i++)
		if (needs_blank(layout, layout->hidden.items[i]))
			paths_add(out, layout->hidden.items[i]);
	for (size_t i = 0; i < layout->links.count; i++)
		if (covers_include(layout, layout->links.items[i]))
			paths_add(out, layout->links.items[i]);
}

bool
covers_suffice(const struct layout *layout)
{
	struct paths covered = { 0 };
	struct stat entry;

	add_covered(layout, &covered);
	/* A mount on top of / would go unseen, and /dev would be granted along with it. */
	bool suffice = covered.count > 0 && strcmp(layout->root, "/") != 0 &&
	    !paths_contain(&layout->guarded, layout->root);
	for (size_t i = 0; i < covered.count && suffice; i++)
		suffice = lstat(covered.items[i], &entry) == 0;
	paths_clear(&covered);
	return suffice;
}

static int
mount_all(const struct layout *layout, const struct paths *covered)
{
	struct paths above = { 0 };
	int status = 0;

	for (size_t i = 0; i < covered->count; i++)
		paths_add_ancestors(&above, covered->items[i]);
	for (size_t i = 0; i < above.count && status == 0; i++)
		if (covers_include(layout, above.items[i]))
			status = cover(above.items[i], above.items[i], 0);
	for (size_t i = 0; i < covered->count && status == 0; i++)
		status = cover(covered->items[i], covered->items[i], READ_ONLY);
	for (size_t i = 0; i < layout->hidden.count && status == 0; i++)
		if (needs_blank(layout, layout->hidden.items[i]))
			status = blank(layout->hidden.items[i]);
	paths_clear(&above);
	return status;
}

int
covers_mount(const struct layout *layout)
{
	struct paths covered = { 0 };
	char cwd[PATH_MAX];

	if (getcwd(cwd, sizeof(cwd)) == NULL || enter_namespace() == -1)
		return -1;
	add_covered(layout, &covered);
	int status = mount_all(layout, &covered);
	paths_clear(&covered);
	/* The old working directory may lie underneath a cover. */
	return status == -1 ? -1 : chdir(cwd);
}
