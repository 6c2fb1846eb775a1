#include "agent/contain/guards/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/contain/guards/audit.h"
#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/roles.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"

#define LEFT_OVER_KEPT_S (7 * 24 * 60 * 60)
#define NUMBER_BYTES 24

/* A step is one of these, its path and a NUL. */
enum step_kind {
	MADE_FILE = 'f',
	MADE_FOLDER = 'd',
	REMOVED_FILE = 'F',
	REMOVED_FOLDER = 'D',
};

struct checkout {
	char *git_directory;
	struct buf steps;
	char name[ENTRY_UNIQUE_BYTES]; /* of its folder under ASIDE_NAME */
	int aside; /* that folder, or -1; a file is named by its step's offset */
};

struct checkout *
checkout_new(const char *path, size_t length)
{
	struct checkout *checkout = xmalloc(sizeof(*checkout));

	*checkout = (struct checkout){ .git_directory = xstrndup(path, length), .aside = -1 };
	return checkout;
}

static void
remove_flat_folder(int folder, const char *name)
{
	DIR *listing = entry_list(folder, name);
	const char *entry;
	mode_t type;

	if (listing == NULL)
		return;
	while ((entry = entry_next(listing, &type)) != NULL)
		unlinkat(dirfd(listing), entry, 0);
	closedir(listing);
	unlinkat(folder, name, AT_REMOVEDIR);
}

static void
sweep(int all)
{
	DIR *listing = entry_list(all, ".");
	const char *name;
	struct stat info;
	mode_t type;

	if (listing == NULL)
		return;
	while ((name = entry_next(listing, &type)) != NULL)
		if (fstatat(all, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
		    time(NULL) - info.st_mtime > LEFT_OVER_KEPT_S)
			remove_flat_folder(all, name);
	closedir(listing);
}

static int
open_all_aside(const struct checkout *checkout, bool create)
{
	char *path = path_join(checkout->git_directory, ASIDE_NAME);
	int all = folder_open_nofollow(path, strlen(path), create);

	free(path);
	return all;
}

static int
open_aside(struct checkout *checkout)
{
	int all = open_all_aside(checkout, true);

	if (all == -1)
		return -1;
	sweep(all);
	entry_unique_name("", checkout->name);
	if (mkdirat(all, checkout->name, 0700) == 0)
		checkout->aside =
		    openat(all, checkout->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	close(all);
	return checkout->aside;
}

static int
copy_file(int from, const char *name, int to, const char *new_name)
{
	int in = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char bytes[KIB(32)];
	struct stat info;
	ssize_t length = -1;

	if (in == -1)
		return -1;
	int out = fstat(in, &info) == -1
	    ? -1
	    : openat(to, new_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (out != -1) {
		while ((length = read(in, bytes, sizeof(bytes))) > 0 &&
		    file_write_all(out, bytes, (size_t)length) == 0)
			continue;
		fchmod(out, info.st_mode & ACCESSPERMS);
		futimens(out, (struct timespec[]){ info.st_atim, info.st_mtim });
		close(out);
		if (length != 0)
			unlinkat(to, new_name, 0);
	}
	close(in);
	return length == 0 ? 0 : -1;
}

/* A worktree may lie on another file system than its git directory. */
static int
move_file(int from, const char *name, int to, const char *new_name)
{
	char target[PATH_MAX];

	if (renameat(from, name, to, new_name) == 0)
		return 0;
	if (errno != EXDEV)
		return -1;
	ssize_t length = readlinkat(from, name, target, sizeof(target) - 1);
	if (length != -1)
		target[length] = '\0';
	if ((length != -1 ? symlinkat(target, to, new_name)
			  : copy_file(from, name, to, new_name)) == -1)
		return -1;
	return unlinkat(from, name, 0);
}

static void
add_step(struct checkout *checkout, enum step_kind kind, const char *path)
{
	buf_putc(&checkout->steps, (char)kind);
	buf_append(&checkout->steps, path, strlen(path) + 1);
}

static enum guard_verdict
keep_aside(struct checkout *checkout, const struct place *at)
{
	char number[NUMBER_BYTES];

	snprintf(number, sizeof(number), "%zu", checkout->steps.length);
	if ((checkout->aside == -1 && open_aside(checkout) == -1) ||
	    move_file(at->folder, at->name, checkout->aside, number) == -1)
		return GUARD_FAIL;
	add_step(checkout, REMOVED_FILE, at->path);
	return GUARD_DONE;
}

enum guard_verdict
checkout_record(struct checkout *checkout, const struct change *change)
{
	const struct place *at = &change->at;

	if (at->folder == -1 || change->kind == CHANGE_METADATA || change->kind == CHANGE_RENAME)
		return GUARD_ALLOW;
	if (checkout->steps.length > CHECKOUT_MAX_BYTES) {
		errno = ENOSPC;
		return GUARD_FAIL;
	}
	mode_t type = entry_type(at->folder, at->name);
	if (change->kind == CHANGE_REMOVE) {
		if (type == S_IFREG || type == S_IFLNK)
			return keep_aside(checkout, at);
	} else if (change->kind == CHANGE_REMOVE_FOLDER) {
		if (type == S_IFDIR)
			add_step(checkout, REMOVED_FOLDER, at->path);
	} else if (type == 0) {
		add_step(checkout, change->kind == CHANGE_MAKE_FOLDER ? MADE_FOLDER : MADE_FILE,
		    at->path);
	}
	return GUARD_ALLOW;
}

/* The folder may have changed meanwhile, so that the same name now means more. */
static bool
may_put_back(const struct reach *reach, int folder, const char *path)
{
	struct role role = role_of(reach, path);

	if (role.kind != ROLE_NONE)
		return role.kind == ROLE_TOOL || role.kind == ROLE_DATA;
	char *parent = path_parent(path);
	bool may = !role.is_head || audit_find(reach, folder, parent, AUDIT_REPOSITORY) == NULL;
	free(parent);
	return may;
}

static bool
undo_step(const struct checkout *checkout, const struct reach *reach, size_t offset)
{
	const char *step = checkout->steps.data + offset, *path = step + 1, *name;
	int folder = entry_locate(path, &name);
	char number[NUMBER_BYTES];
	bool undone = true;

	if (folder == -1)
		return step[0] == MADE_FILE || step[0] == MADE_FOLDER;
	if (step[0] == REMOVED_FILE) {
		snprintf(number, sizeof(number), "%zu", offset);
		undone = entry_type(folder, name) == 0 && may_put_back(reach, folder, path) &&
		    move_file(checkout->aside, number, folder, name) == 0;
	} else if (step[0] == REMOVED_FOLDER) {
		mkdirat(folder, name, 0777);
	} else {
		unlinkat(folder, name, step[0] == MADE_FOLDER ? AT_REMOVEDIR : 0);
	}
	close(folder);
	return undone;
}

bool
checkout_undo(struct checkout *checkout, const struct reach *reach)
{
	bool whole = true;

	for (size_t end = checkout->steps.length; end > 0;) {
		const char *before = memrchr(checkout->steps.data, '\0', end - 1);

		end = before == NULL ? 0 : (size_t)(before + 1 - checkout->steps.data);
		whole &= undo_step(checkout, reach, end);
	}
	buf_truncate(&checkout->steps, 0);
	if (!whole && checkout->aside != -1) {
		close(checkout->aside);
		checkout->aside = -1;
	}
	return whole;
}

void
checkout_finish(struct checkout *checkout)
{
	const char *name;

	buf_truncate(&checkout->steps, 0);
	if (checkout->aside == -1)
		return;
	close(checkout->aside);
	checkout->aside = -1;
	char *path = path_join(checkout->git_directory, ASIDE_NAME);
	int all = open_all_aside(checkout, false), git = entry_locate(path, &name);
	if (all != -1) {
		remove_flat_folder(all, checkout->name);
		close(all);
	}
	if (git != -1) {
		unlinkat(git, name, AT_REMOVEDIR);
		close(git);
	}
	free(path);
}

void
checkout_free(struct checkout *checkout)
{
	if (checkout->aside != -1)
		close(checkout->aside);
	buf_free(&checkout->steps);
	free(checkout->git_directory);
	free(checkout);
}
