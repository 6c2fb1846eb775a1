#include "agent/contain/linux/writes/links.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/contain/linux/writes/caller.h"

#define ROWS 8192
#define WAYS 4
#define ACL_NAME "system.posix_acl_access"

struct linked_file {
	dev_t device;
	ino_t inode;
	uint64_t born_ns; /* an inode's number is soon used again */
	nlink_t names;    /* 0 in a free slot */
};

struct links {
	struct linked_file rows[ROWS][WAYS];
	unsigned evictions;
};

struct links *
links_new(void)
{
	return xcalloc(1, sizeof(struct links));
}

void
links_free(struct links *links)
{
	free(links);
}

/* 0 where the file system does not say. */
static uint64_t
birth_of(const struct target *target)
{
	struct statx status;
	int result = target->file != -1
	    ? statx(target->file, "", AT_EMPTY_PATH, STATX_BTIME, &status)
	    : statx(target->folder, target->name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status);

	if (result == -1 || !(status.stx_mask & STATX_BTIME))
		return 0;
	return (uint64_t)status.stx_btime.tv_sec * 1000000000 + status.stx_btime.tv_nsec;
}

static struct linked_file *
find(struct links *links, const struct stat *status)
{
	struct linked_file *row = links->rows[status->st_ino % ROWS];

	for (size_t i = 0; i < WAYS; i++)
		if (row[i].names != 0 && row[i].inode == status->st_ino &&
		    row[i].device == status->st_dev)
			return &row[i];
	return NULL;
}

bool
links_is_shared(struct links *links, const struct target *target)
{
	nlink_t names = target->status.st_nlink;

	if (S_ISDIR(target->status.st_mode) || names <= (target->nameless ? 0 : 1))
		return false;
	const struct linked_file *known = find(links, &target->status);
	return known == NULL || known->names < names || known->born_ns != birth_of(target);
}

void
links_note_added(struct links *links, const struct target *source)
{
	const struct stat *status = &source->status;
	struct linked_file *row = links->rows[status->st_ino % ROWS], *slot = find(links, status);

	for (size_t i = 0; i < WAYS && slot == NULL; i++)
		if (row[i].names == 0)
			slot = &row[i];
	if (slot == NULL)
		slot = &row[links->evictions++ % WAYS];
	*slot = (struct linked_file){ status->st_dev, status->st_ino, birth_of(source),
		status->st_nlink + 1 };
}

void
links_note_removed(struct links *links, const struct target *entry)
{
	struct linked_file *known = entry->exists ? find(links, &entry->status) : NULL;

	if (known != NULL)
		known->names--;
}

static bool
fill_copy(int copy, const struct target *original)
{
	const struct stat *status = &original->status;
	int source = open(own_descriptor(original->file).text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char acl[KIB(4)];
	off_t done = 0;

	if (source == -1)
		return false;
	while (done < status->st_size &&
	    sendfile(copy, source, &done, (size_t)(status->st_size - done)) > 0)
		continue;
	ssize_t acl_size = fgetxattr(source, ACL_NAME, acl, sizeof(acl));
	close(source);
	return done == status->st_size && fchown(copy, status->st_uid, status->st_gid) == 0 &&
	    fchmod(copy, status->st_mode & ALLPERMS) == 0 &&
	    (acl_size <= 0 || fsetxattr(copy, ACL_NAME, acl, (size_t)acl_size, 0) == 0) &&
	    futimens(copy, (struct timespec[]){ status->st_atim, status->st_mtim }) == 0;
}

bool
links_unshare(struct target *target)
{
	char name[32];
	uint64_t unique;

	if (target->folder == -1 || !S_ISREG(target->status.st_mode) ||
	    (size_t)target->status.st_size > LINKS_COPY_MAX_BYTES ||
	    getrandom(&unique, sizeof(unique), 0) != sizeof(unique))
		return false;
	snprintf(name, sizeof(name), ".signalbox-%016" PRIx64, unique);
	int copy = openat(target->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
	if (copy == -1)
		return false;
	int file = open(own_descriptor(copy).text, O_PATH | O_CLOEXEC);
	bool filled = file != -1 && fill_copy(copy, target);

	if (close(copy) == 0 && filled &&
	    renameat(target->folder, name, target->folder, target->name) == 0) {
		close(target->file);
		target->file = file;
		return fstat(file, &target->status) == 0;
	}
	unlinkat(target->folder, name, 0);
	if (file != -1)
		close(file);
	return false;
}
