#include "agent/sandbox/linux/rules.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "agent/sandbox/linux/landlock.h"
#include "lib/alloc.h"

#define READ_WRITE (ACCESS_READ | ACCESS_WRITE)

/* /dev/tty is only ever the process's own terminal, and ptmx makes a new one. The rest are GPUs. */
static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full", "/dev/random",
	"/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts/ptmx", "/dev/dri", "/dev/accel",
	"/dev/kfd", "/dev/dxg" };
#define NVIDIA_DEVICES "/dev/nvidia*"

struct builder {
	const struct layout *layout;
	struct ruleset ruleset;
	struct stat *guarded; /* one for each guarded path; zeros if it does not exist */
};

bool
rules_allow_device(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		if (path_is_within(path, devices[i]))
			return true;
	return fnmatch(NVIDIA_DEVICES, path, 0) == 0;
}

/* A rule belongs to the file and not to its name, so one on a hard link would open the original. */
static bool
is_guarded_file(const struct builder *builder, const struct stat *file)
{
	for (size_t i = 0; i < builder->layout->guarded.count; i++)
		if (builder->guarded[i].st_ino == file->st_ino &&
		    builder->guarded[i].st_dev == file->st_dev)
			return true;
	return false;
}

/* Closes `fd`. Whatever cannot be opened or granted simply stays denied. */
static void
grant_take(const struct builder *builder, int fd, bool known_folder, unsigned access)
{
	struct stat file;

	if (fd == -1)
		return;
	if (known_folder) {
		ruleset_grant(&builder->ruleset, fd, true, access);
	} else if (fstat(fd, &file) == 0 && !S_ISLNK(file.st_mode)) {
		if (is_guarded_file(builder, &file))
			access &= ACCESS_READ;
		ruleset_grant(&builder->ruleset, fd, S_ISDIR(file.st_mode), access);
	}
	close(fd);
}

/* The path had no link when it was resolved, so one that is there now may be a command's. */
static int
open_without_links(const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how));
}

static void
grant_path(const struct builder *builder, const char *path, unsigned access)
{
	if (access != 0)
		grant_take(builder, open_without_links(path, O_PATH), false, access);
}

static void
grant_trees(const struct builder *builder, const struct paths *trees)
{
	for (size_t i = 0; i < trees->count; i++)
		grant_path(
		    builder, trees->items[i], layout_tree_access(builder->layout, trees->items[i]));
}

static unsigned
entry_access(const struct layout *layout, const char *path)
{
	if (fnmatch(NVIDIA_DEVICES, path, 0) == 0)
		return READ_WRITE;
	return layout_tree_access(layout, path);
}

static void
grant_entries(const struct builder *builder, const char *folder)
{
	unsigned inherited = layout_tree_access(builder->layout, folder);
	int fd = open_without_links(folder, O_RDONLY | O_DIRECTORY);
	DIR *listing = fd == -1 ? NULL : xcheck(fdopendir(fd));
	const struct dirent *entry;

	if (listing == NULL)
		return;
	while ((entry = readdir(listing)) != NULL) {
		const char *name = entry->d_name;

		if (entry->d_type == DT_LNK || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		char *path = path_join(folder, name);
		unsigned access = entry_access(builder->layout, path);
		/* No stat for a folder: it may be a network mount that does not answer. */
		if (access & ~inherited)
			grant_take(builder, openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
			    entry->d_type == DT_DIR, access);
		free(path);
	}
	closedir(listing);
}

static void
grant_devices(const struct builder *builder)
{
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		grant_path(builder, devices[i], READ_WRITE);
	if (access("/dev/nvidiactl", F_OK) == 0)
		grant_entries(builder, "/dev");
	/* Its own terminal by name, which is where /dev/stdout leads. */
	if (tcgetsid(STDIN_FILENO) == getpid())
		ruleset_grant(&builder->ruleset, STDIN_FILENO, false, READ_WRITE);
}

int
rules_enforce(const struct layout *layout, int abi, bool whole_workspace)
{
	struct builder builder = { .layout = layout };
	struct paths split = { 0 };

	if (ruleset_open(&builder.ruleset, abi) == -1)
		return -1;
	builder.guarded = xcalloc(layout->guarded.count + 1, sizeof(struct stat));
	for (size_t i = 0; i < layout->guarded.count; i++)
		(void)stat(layout->guarded.items[i], &builder.guarded[i]);

	layout_split_folders(layout, &split);
	for (size_t i = 0; i < split.count; i++)
		if (!whole_workspace || !path_is_within(split.items[i], layout->root))
			grant_entries(&builder, split.items[i]);
	grant_trees(&builder, &layout->writable);
	grant_trees(&builder, &layout->temporary);
	/* These two matter where a folder above them cannot be listed, as /home often cannot. */
	grant_trees(&builder, &split);
	grant_path(&builder, layout->home, layout_tree_access(layout, layout->home));
	if (whole_workspace)
		grant_path(&builder, layout->root, READ_WRITE);
	grant_devices(&builder);
	paths_clear(&split);
	free(builder.guarded);

	int status = ruleset_enforce(&builder.ruleset), cause = errno;
	close(builder.ruleset.fd);
	errno = cause;
	return status;
}
