#include "agent/sandbox/linux/landlock.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/alloc.h"

#define READ_WRITE (ACCESS_READ | ACCESS_WRITE)

struct builder {
	const struct plan *plan;
	int abi;
	int ruleset;
	struct stat *guarded; /* one for each guarded path; zeros if it does not exist */
};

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
	return landlock_create(rights_for(abi, true, READ_WRITE) | FS_MAKE_CHAR | FS_MAKE_BLOCK, 0,
	    abi >= LANDLOCK_ABI_SCOPES ? SCOPE_SIGNAL : 0);
}

/* Grants an `enum access` on what `fd` refers to, and on all below it. */
static void
grant(const struct builder *builder, int fd, bool is_folder, unsigned access)
{
	landlock_grant(builder->ruleset, fd, rights_for(builder->abi, is_folder, access));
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

static void
grant_path(const struct builder *builder, const char *path, unsigned access)
{
	if (access != 0)
		grant_take(builder, landlock_open(path, O_PATH), false, access);
}

static void
grant_trees(const struct builder *builder, const struct path_set *trees)
{
	for (size_t i = 0; i < trees->count; i++)
		grant_path(
		    builder, trees->items[i], landlock_tree_access(builder->plan, trees->items[i]));
}

static void
grant_entries(const struct builder *builder, const char *folder)
{
	unsigned inherited = landlock_tree_access(builder->plan, folder);
	int fd = landlock_open(folder, O_RDONLY | O_DIRECTORY);
	DIR *listing = fd == -1 ? NULL : xcheck(fdopendir(fd));
	const struct dirent *entry;

	if (listing == NULL)
		return;
	while ((entry = readdir(listing)) != NULL) {
		const char *name = entry->d_name;

		if (entry->d_type == DT_LNK || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		char *path = path_join(folder, name);
		unsigned access = landlock_tree_access(builder->plan, path);
		/* No stat for a folder: it may be a network mount that does not answer. */
		if (access & ~inherited)
			grant_take(builder, openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
			    entry->d_type == DT_DIR, access);
		free(path);
	}
	closedir(listing);
}

/*
 * A browser sets up its own sandbox by writing /proc/self/uid_map. Other processes' memory stays
 * closed, as Landlock forbids tracing them; but root could change the system's settings there.
 */
static void
grant_server(const struct builder *builder)
{
	int proc = geteuid() != 0 ? landlock_open("/proc", O_PATH) : -1;

	grant_path(builder, builder->plan->own_folder, READ_WRITE);
	if (proc == -1)
		return;
	grant(builder, proc, false, READ_WRITE);
	close(proc);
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
	if (plan->own_folder != NULL)
		grant_server(&builder);
	landlock_grant_devices(builder.ruleset, rights_for(abi, false, READ_WRITE));
	path_set_clear(&split);
	free(builder.guarded);

	return landlock_restrict(builder.ruleset) == -1 ? -1 : drop_capabilities();
}
