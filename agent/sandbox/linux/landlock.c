#include "agent/sandbox/linux/landlock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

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

#define READ_WRITE (ACCESS_READ | ACCESS_WRITE)

/* /dev/tty is only ever the process's own terminal, and ptmx makes a new one. The rest are GPUs. */
static const char *const devices[] = { "/dev/null", "/dev/zero", "/dev/full", "/dev/random",
	"/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts/ptmx", "/dev/dri", "/dev/accel",
	"/dev/kfd", "/dev/dxg" };
#define NVIDIA_DEVICES "/dev/nvidia*"

struct builder {
	const struct plan *plan;
	int abi;
	int ruleset;
	struct stat *guarded; /* one for each guarded path; zeros if it does not exist */
};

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

static int
ruleset_open(int abi)
{
	/* Listing folders is left alone, or `ls ~` would fail. Making devices is never granted. */
	struct ruleset_attr attr = {
		.handled_access_fs =
		    rights_for(abi, true, READ_WRITE) | FS_MAKE_CHAR | FS_MAKE_BLOCK,
		.scoped = abi >= LANDLOCK_ABI_SCOPES ? SCOPE_SIGNAL : 0,
	};

	return (int)syscall(SYS_landlock_create_ruleset, &attr, sizeof(attr), 0);
}

/* Grants an `enum access` on what `fd` refers to, and on all below it. */
static void
grant(const struct builder *builder, int fd, bool is_folder, unsigned access)
{
	struct path_beneath_attr rule = { rights_for(builder->abi, is_folder, access), fd };

	syscall(SYS_landlock_add_rule, builder->ruleset, RULE_PATH_BENEATH, &rule, 0);
}

/* These would let root reach around the rules. Under no_new_privs, exec does not give them back. */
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

static int
ruleset_enforce(int ruleset)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == -1 || drop_capabilities() == -1)
		return -1;
	return (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}

bool
landlock_allows_device(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(devices); i++)
		if (path_is_within(path, devices[i]))
			return true;
	return fnmatch(NVIDIA_DEVICES, path, 0) == 0;
}

unsigned
landlock_tree_access(const struct plan *plan, const char *path)
{
	unsigned access = plan_access(plan, path);

	if (path_set_first_within(&plan->hidden, path) != NULL || strcmp(path, "/") == 0)
		return 0;
	if (path_set_first_within(&plan->guarded, path) != NULL ||
	    path_set_first_within(&plan->links, path) != NULL ||
	    !(path_set_covers(&plan->writable, path) || plan_is_temporary(plan, path, true)))
		access &= ~(unsigned)ACCESS_WRITE;
	return access;
}

static void
add_split_folders(const struct plan *plan, struct path_set *out)
{
	struct path_set above = { 0 };

	path_set_add(&above, "/");
	path_set_add_ancestors(&above, plan->home);
	for (size_t i = 0; i < plan->guarded.count; i++)
		path_set_add_ancestors(&above, plan->guarded.items[i]);
	for (size_t i = 0; i < plan->links.count; i++)
		path_set_add_ancestors(&above, plan->links.items[i]);
	for (size_t i = 0; i < above.count; i++)
		if (landlock_tree_access(plan, above.items[i]) != plan_access(plan, above.items[i]))
			path_set_add(out, above.items[i]);
	path_set_clear(&above);
}

/* A rule belongs to the file and not to its name, so one on a hard link would open the original. */
static bool
is_guarded_file(const struct builder *builder, const struct stat *file)
{
	for (size_t i = 0; i < builder->plan->guarded.count; i++)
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
		grant(builder, fd, true, access);
	} else if (fstat(fd, &file) == 0 && !S_ISLNK(file.st_mode)) {
		if (is_guarded_file(builder, &file))
			access &= ACCESS_READ;
		grant(builder, fd, S_ISDIR(file.st_mode), access);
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
grant_trees(const struct builder *builder, const struct path_set *trees)
{
	for (size_t i = 0; i < trees->count; i++)
		grant_path(
		    builder, trees->items[i], landlock_tree_access(builder->plan, trees->items[i]));
}

static unsigned
entry_access(const struct plan *plan, const char *path)
{
	if (fnmatch(NVIDIA_DEVICES, path, 0) == 0)
		return READ_WRITE;
	return landlock_tree_access(plan, path);
}

static void
grant_entries(const struct builder *builder, const char *folder)
{
	unsigned inherited = landlock_tree_access(builder->plan, folder);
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
		unsigned access = entry_access(builder->plan, path);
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
		grant(builder, STDIN_FILENO, false, READ_WRITE);
}

int
landlock_enforce(const struct plan *plan, int abi, bool whole_workspace)
{
	struct builder builder = { .plan = plan, .abi = abi, .ruleset = ruleset_open(abi) };
	struct path_set split = { 0 };

	if (builder.ruleset == -1)
		return -1;
	builder.guarded = xcalloc(plan->guarded.count + 1, sizeof(struct stat));
	for (size_t i = 0; i < plan->guarded.count; i++)
		(void)stat(plan->guarded.items[i], &builder.guarded[i]);

	add_split_folders(plan, &split);
	for (size_t i = 0; i < split.count; i++)
		if (!whole_workspace || !path_is_within(split.items[i], plan->root))
			grant_entries(&builder, split.items[i]);
	grant_trees(&builder, &plan->writable);
	grant_trees(&builder, &plan->temporary);
	/* These two matter where a folder above them cannot be listed, as /home often cannot. */
	grant_trees(&builder, &split);
	grant_path(&builder, plan->home, landlock_tree_access(plan, plan->home));
	if (whole_workspace)
		grant_path(&builder, plan->root, READ_WRITE);
	grant_devices(&builder);
	path_set_clear(&split);
	free(builder.guarded);

	int status = ruleset_enforce(builder.ruleset), cause = errno;
	close(builder.ruleset);
	errno = cause;
	return status;
}
