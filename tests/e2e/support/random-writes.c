/*
 * random-writes FOLDER SEED COUNT: makes FOLDER, changes files in it at random, and prints each
 * result and then the tree. No path leaves FOLDER: all start in FOLDER/top, a path has at most one
 * "..", and neither a link nor an open folder comes from one that has.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ONE_OF(...) ((const int[]){ __VA_ARGS__ }[below(COUNT_OF(((int[]){ __VA_ARGS__ })))])
#define FIRST_FOLDER 20
#define FIRST_FILE 30
#define SLOTS 3
#define LONG_AGO 1000000

static char top[PATH_MAX];

static int
below(size_t limit)
{
	return (int)((size_t)random() % limit);
}

static int
sometimes(int flag, size_t one_in)
{
	return below(one_in) == 0 ? flag : 0;
}

static int
any_descriptor(void)
{
	return ONE_OF(FIRST_FOLDER, FIRST_FILE, FIRST_FILE) + below(SLOTS);
}

static int
any_base(void)
{
	int base =
	    below(20) == 0 ? ONE_OF(FIRST_FILE, 99) : ONE_OF(AT_FDCWD, FIRST_FOLDER + below(SLOTS));

	printf(" [%d]", base);
	return base;
}

static char *
any_path(bool may_climb)
{
	static const char *const names[] = { "a", "a", "b", "b", "c", "d", "e (deleted)", ".",
		".." };
	static const char *const starts[] = { "/proc/self/fd", "/proc/thread-self/fd", "/dev/fd" };
	static char paths[2][2 * PATH_MAX];
	static int turn;
	char *path = paths[turn ^= 1], *end = path;
	int start = below(16), count = ONE_OF(1, 1, 1, 1, 2, 2, 3);

	if (start < 2)
		end += sprintf(end, "%s/", top);
	else if (start == 2)
		end += sprintf(end, "/proc/self/cwd/");
	else if (start < 5)
		end += sprintf(end, "%s/%d/", starts[below(COUNT_OF(starts))], any_descriptor());
	for (int i = start == 4 ? count : 0; i < count; i++) {
		const char *name = names[below(COUNT_OF(names) - !may_climb)];

		may_climb &= strcmp(name, "..") != 0;
		end += sprintf(end, "%s%s", name, below(20) == 0 ? "//" : "/");
	}
	/* The entries of /proc/self/fd are not the command's to change, so one is only followed. */
	while (start != 4 && end[-1] == '/')
		*--end = '\0';
	if (start == 4)
		sprintf(end, ".");
	else if (below(12) == 0)
		sprintf(end, "/");
	printf(" '%s'", path + (start < 2 ? strlen(top) : 0));
	return path;
}

/* Sometimes the link to an open file, for a call that follows it. */
static char *
any_followed_path(void)
{
	static char path[32];

	if (below(6) != 0)
		return any_path(true);
	sprintf(path, "/dev/fd/%d", FIRST_FILE + below(SLOTS));
	printf(" '%s'", path);
	return path;
}

/* The owner can always search a folder, as the supervisor looks for it from the root. */
static mode_t
any_mode(void)
{
	return (mode_t)(ONE_OF(0777, 0777, 0755, 0700, 0766, 0750, 0555, 02775, 01777));
}

static int
keep(int fd, int slot)
{
	if (fd == -1)
		return -1;
	dup2(fd, slot);
	return close(fd);
}

static int
open_file(void)
{
	int flags = ONE_OF(O_WRONLY, O_WRONLY, O_RDWR, O_RDONLY | O_CREAT);
	struct stat status;

	flags |= sometimes(O_CREAT, 2);
	flags |= sometimes(O_EXCL, 5);
	flags |= sometimes(O_TRUNC, 3);
	flags |= sometimes(O_APPEND, 4);
	flags |= sometimes(O_NOFOLLOW, 6);
	flags |= sometimes(O_CLOEXEC, 2);
	if (!(flags & O_CREAT))
		flags |= below(2) ? sometimes(O_TMPFILE, 4) : sometimes(O_DIRECTORY, 10);
	int base = any_base();
	const char *path = flags & O_NOFOLLOW ? any_path(true) : any_followed_path();
	if (below(4) == 0 || (fstatat(base, path, &status, 0) == 0 && S_ISFIFO(status.st_mode)))
		flags |= O_NONBLOCK;
	printf(" %#o", flags);
	int fd = openat(base, path, flags, ONE_OF(0666, 0666, 0644, 0777, 0400));
	if (fd != -1 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		printf(" fd %d %#o %d wrote %zd", fd,
		    fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK), fcntl(fd, F_GETFD),
		    write(fd, "0123456789", (size_t)below(10)));
	else if (fd != -1)
		return close(fd);
	return keep(fd, FIRST_FILE + below(SLOTS));
}

static int
change_place(void)
{
	int slot = FIRST_FOLDER + below(SLOTS);

	if (below(3) == 0)
		return below(2) ? chdir(top) : fchdir(slot);
	const char *path = below(2) ? any_path(false) : top;
	return keep(open(path, O_RDONLY | O_DIRECTORY), slot);
}

static int
change_umask(void)
{
	return (int)umask((mode_t)ONE_OF(0, 022, 022, 077, 027, 002));
}

static int
make_folder(void)
{
	int base = any_base();
	const char *path = any_path(true);

	return base == AT_FDCWD ? mkdir(path, any_mode()) : mkdirat(base, path, any_mode());
}

static int
make_node(void)
{
	int base = any_base();
	const char *path = any_path(true);

	return mknodat(base, path, (mode_t)ONE_OF(S_IFIFO, S_IFREG, 0, S_IFDIR) | 0666, 0);
}

static int
make_symlink(void)
{
	const char *text = any_path(false);
	int base = any_base();
	const char *path = any_path(true);

	return base == AT_FDCWD ? symlink(text, path) : symlinkat(text, base, path);
}

static int
make_link(void)
{
	int flags = sometimes(AT_SYMLINK_FOLLOW, 2), from_base = any_base();
	const char *from = flags != 0 ? any_followed_path() : any_path(true);
	int base = any_base();
	const char *path = any_path(true);

	if (flags == 0 && from_base == AT_FDCWD && base == AT_FDCWD)
		return link(from, path);
	return linkat(from_base, from, base, path, flags);
}

static int
move(void)
{
	int flags = ONE_OF(0, 0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE), from_base = any_base();
	const char *from = any_path(true);
	int base = any_base();
	const char *path = any_path(true);

	printf(" %d", flags);
	if (flags == 0 && from_base == AT_FDCWD && base == AT_FDCWD)
		return rename(from, path);
	return renameat2(from_base, from, base, path, (unsigned)flags);
}

static int
remove_entry(void)
{
	int flags = sometimes(AT_REMOVEDIR, 3), base = any_base();
	const char *path = any_path(true);

	printf(" %d", flags);
	if (base != AT_FDCWD)
		return unlinkat(base, path, flags);
	return flags != 0 ? rmdir(path) : unlink(path);
}

static int
resize(void)
{
	const char *path = any_followed_path();

	return truncate(path, below(20) - 1);
}

static int
set_mode(void)
{
	mode_t mode = any_mode();
	int way = below(3);

	if (way == 0)
		return fchmod(any_descriptor(), mode);
	if (way == 1)
		return chmod(any_followed_path(), mode);
	int base = any_base();
	return fchmodat(base, any_path(true), mode, AT_SYMLINK_NOFOLLOW);
}

static int
set_owner(void)
{
	gid_t group = (gid_t)ONE_OF(-1, (int)getgid(), 12345);
	int way = below(4);

	if (way == 0)
		return fchown(any_descriptor(), getuid(), group);
	if (way == 1)
		return fchownat(any_descriptor(), "", getuid(), group, AT_EMPTY_PATH);
	return way == 2 ? chown(any_followed_path(), getuid(), group)
			: lchown(any_path(true), getuid(), group);
}

static int
set_times(void)
{
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { below(LONG_AGO), 5 } };
	int way = below(3), flags = sometimes(AT_SYMLINK_NOFOLLOW, 2);

	if (way == 0)
		return futimens(any_descriptor(), times);
	int base = any_base();
	return utimensat(base, any_path(true), way == 1 ? times : NULL, flags);
}

static int
set_xattr(void)
{
	int flags = ONE_OF(0, 0, XATTR_CREATE, XATTR_REPLACE);
	size_t size = (size_t)below(5);

	switch (below(5)) {
	case 0:
		return fsetxattr(any_descriptor(), "user.x", "value", size, flags);
	case 1:
		return lsetxattr(any_path(true), "user.x", "value", size, flags);
	case 2:
		return setxattr(any_followed_path(), "user.x", "value", size, flags);
	case 3:
		return fremovexattr(any_descriptor(), "user.x");
	default:
		return removexattr(any_followed_path(), "user.x");
	}
}

/* user::rwx, group::rwx, other::r-x, as the kernel stores that. */
static int
set_default_acl(void)
{
	static const char acl[] = "\2\0\0\0\1\0\7\0\377\377\377\377\4\0\7\0\377\377\377\377"
				  "\40\0\5\0\377\377\377\377";

	if (below(4) != 0)
		return removexattr(any_path(true), "system.posix_acl_default");
	return setxattr(any_path(true), "system.posix_acl_default", acl, sizeof(acl) - 1, 0);
}

static void
print_tree(const char *path)
{
	struct dirent **entries;
	struct stat status;
	char text[PATH_MAX] = "";

	lstat(path, &status);
	printf("%s %#o %u %lu at %ld xattr %zd", path, status.st_mode, status.st_gid,
	    (unsigned long)status.st_nlink, status.st_mtime < LONG_AGO ? status.st_mtime : -1,
	    lgetxattr(path, "user.x", NULL, 0));
	int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY) : -1;
	for (ssize_t i = 0, length = read(fd, text, 64); i < length; i++)
		printf(" %02x", text[i]);
	close(fd);
	if (readlink(path, text, sizeof(text) - 1) > 0)
		printf(" -> %s", text + (strncmp(text, top, strlen(top)) == 0 ? strlen(top) : 0));
	putchar('\n');
	int count = S_ISDIR(status.st_mode) ? scandir(path, &entries, NULL, alphasort) : 0;
	for (int i = 0; i < count; i++) {
		snprintf(text, sizeof(text), "%s/%s", path, entries[i]->d_name);
		if (entries[i]->d_name[0] != '.')
			print_tree(text);
	}
	if (S_ISDIR(status.st_mode))
		chmod(path, S_IRWXU); /* so that it can be removed */
}

#define STEP(function)              \
	{                           \
#function, function \
	}

int
main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} steps[] = { STEP(open_file), STEP(open_file), STEP(open_file), STEP(open_file),
		STEP(change_place), STEP(change_place), STEP(change_umask), STEP(make_folder),
		STEP(make_folder), STEP(make_node), STEP(make_symlink), STEP(make_link), STEP(move),
		STEP(move), STEP(remove_entry), STEP(remove_entry), STEP(remove_entry),
		STEP(remove_entry), STEP(resize), STEP(set_mode), STEP(set_owner), STEP(set_times),
		STEP(set_xattr), STEP(set_default_acl) };

	umask(022);
	if (argc != 4 || mkdir(argv[1], 0777) == -1 || chdir(argv[1]) == -1 ||
	    mkdir("top", 0777) == -1 || chdir("top") == -1 || getcwd(top, sizeof(top)) == NULL)
		return 2;
	closefrom(STDERR_FILENO + 1);
	srandom((unsigned)strtol(argv[2], NULL, 10));
	for (long i = strtol(argv[3], NULL, 10); i > 0; i--) {
		int step = below(COUNT_OF(steps));

		printf("%s", steps[step].name);
		int result = steps[step].run();
		printf(": %s\n", result == -1 ? strerrorname_np(errno) : "done");
	}
	if (chdir(top) == -1 || chdir("..") == -1)
		return 2;
	print_tree(".");
	return 0;
}
