#include "lib/os/file_journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/os/file_system.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"

#define TEMPORARY_PREFIX ".signalbox-"
#define RANDOM_LENGTH 12

struct entry_path {
	char text[PATH_MAX];
};

static char *own_prefix;

static struct entry_path
entry_path(const char *stem, const char *kind)
{
	struct entry_path path;

	snprintf(path.text, sizeof(path.text), "%s.%s", stem, kind);
	return path;
}

static char *
random_name(const char *start, size_t length, const char *prefix)
{
	char *random = secret_new(prefix, RANDOM_LENGTH);
	char *name = xasprintf("%.*s%s", (int)length, start, random);

	free(random);
	return name;
}

static char *
name_beside(const char *path, const char *prefix)
{
	const char *slash = strrchr(path, '/');

	return random_name(path, slash != NULL ? (size_t)(slash + 1 - path) : 0, prefix);
}

void
journal_use(const char *prefix)
{
	free(own_prefix);
	own_prefix = xstrdup(prefix);
}

/* The write goes on without its entry: a full state folder is not worth failing it for. */
struct temporary
journal_begin_temporary(int folder, const char *beside)
{
	struct temporary temporary = { folder, name_beside(beside, TEMPORARY_PREFIX) };

	if (own_prefix == NULL)
		return temporary;
	char *start = beside[0] == '/' ? xstrdup("") : file_folder_path(folder);
	if (start == NULL)
		return temporary;
	char *path = xasprintf("%s/%s", start, temporary.name);
	char *stem = random_name(own_prefix, strlen(own_prefix), "");
	if (symlink(path, entry_path(stem, "temporary").text) == 0)
		temporary.entry = xstrdup(entry_path(stem, "temporary").text);
	free(stem);
	free(path);
	free(start);
	return temporary;
}

void
journal_end_temporary(struct temporary *temporary)
{
	int cause = errno;

	unlinkat(temporary->folder, temporary->name, 0);
	if (temporary->entry != NULL)
		unlink(temporary->entry);
	free(temporary->entry);
	free(temporary->name);
	errno = cause;
}

static bool
close_after(int fd, bool succeeded)
{
	int cause = errno;

	if (fd != -1)
		close(fd);
	errno = cause;
	return succeeded;
}

static bool
save_copy(const char *stem, const char *kind, const struct buf *contents)
{
	int fd = open(entry_path(stem, kind).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return close_after(fd, fd != -1 && file_overwrite(fd, contents) == 0);
}

static bool
save_link(const char *stem, const char *path)
{
	char *parent = path_parent(stem);
	int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	free(parent);
	return close_after(folder,
	    folder != -1 && symlink(path, entry_path(stem, "file").text) == 0 &&
		fsync(folder) == 0);
}

char *
journal_begin_overwrite(const char *path, const struct buf *old, const struct buf *new)
{
	char *stem = own_prefix != NULL ? random_name(own_prefix, strlen(own_prefix), "")
					: name_beside(path, TEMPORARY_PREFIX);

	if (save_copy(stem, "old", old) && save_copy(stem, "new", new) && save_link(stem, path))
		return stem;
	journal_end_overwrite(stem);
	return NULL;
}

void
journal_end_overwrite(char *stem_take)
{
	int cause = errno;

	unlink(entry_path(stem_take, "file").text);
	unlink(entry_path(stem_take, "old").text);
	unlink(entry_path(stem_take, "new").text);
	free(stem_take);
	errno = cause;
}

static bool
equals(const struct buf *a, const struct buf *b)
{
	return a->length == b->length && memcmp(buf_text(a), buf_text(b), a->length) == 0;
}

/* Whether overwriting can have stopped at this, so that it holds nobody's later work. */
static bool
is_half_written(const struct buf *now, const struct buf *old, const struct buf *new)
{
	if (now->length < old->length || now->length > MAX(old->length, new->length))
		return false;
	for (size_t i = 0; i < now->length; i++)
		if (now->data[i] != (i < old->length ? old->data[i] : '\0') &&
		    (i >= new->length || now->data[i] != new->data[i]))
			return false;
	return true;
}

/* Returns whether the file is whole afterwards. */
static bool
restore(const char *stem, const char *path)
{
	struct buf now = { 0 }, old = { 0 }, new = { 0 };
	struct error ignored;
	const char *slash = strrchr(path, '/');
	int folder = folder_open_nofollow(path, (size_t)(slash - path), false);
	int fd = openat(folder, slash + 1, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool is_whole = fd != -1 && file_read_open(fd, FILE_IN_PLACE_MAX_BYTES, &now) == 0 &&
	    file_read(entry_path(stem, "old").text, FILE_IN_PLACE_MAX_BYTES, &old, &ignored) == 0 &&
	    file_read(entry_path(stem, "new").text, FILE_IN_PLACE_MAX_BYTES, &new, &ignored) == 0 &&
	    (equals(&now, &old) || equals(&now, &new) ||
		(is_half_written(&now, &old, &new) && file_overwrite(fd, &old) == 0));

	buf_free(&now);
	buf_free(&old);
	buf_free(&new);
	return close_after(folder, close_after(fd, is_whole));
}

/* A file that was changed or moved since stays as it is, and the user gets the earlier contents. */
static void
recover_overwrite(const char *entry, const char *path)
{
	char *stem = xstrndup(entry, strlen(entry) - strlen(".file"));
	char *kept = name_beside(entry, "recovered-");

	if (!restore(stem, path) && rename(entry_path(stem, "old").text, kept) == 0)
		log_line("a write to %s was cut short; what it held before is in %s", path, kept);
	free(kept);
	free(stem);
}

static void
recover_entry(const char *entry)
{
	char path[PATH_MAX] = "";

	if (readlink(entry, path, sizeof(path) - 1) <= 0 || path[0] != '/')
		return;
	if (text_ends_with(entry, ".file"))
		recover_overwrite(entry, path);
	else if (text_starts_with(strrchr(path, '/') + 1, TEMPORARY_PREFIX))
		unlink(path);
}

static void
delete_entry(const char *entry)
{
	unlink(entry);
}

static void
for_each_entry(const char *prefix, void (*act)(const char *entry))
{
	char *folder = path_parent(prefix);
	DIR *listing = opendir(folder);

	for (const struct dirent *found; listing != NULL && (found = readdir(listing)) != NULL;) {
		char *entry = path_join(folder, found->d_name);

		if (text_starts_with(entry, prefix))
			act(entry);
		free(entry);
	}
	if (listing != NULL)
		closedir(listing);
	free(folder);
}

void
journal_recover(const char *prefix)
{
	for_each_entry(prefix, recover_entry);
	for_each_entry(prefix, delete_entry);
}
