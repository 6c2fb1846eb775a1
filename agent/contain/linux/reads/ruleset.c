#include "agent/contain/linux/reads/ruleset.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/contain/backend.h"
#include "agent/sandbox/linux/landlock_calls.h"

#define MAX_SPLIT_ENTRIES 4096

/* Files' times come from a clock that lags by up to a tick. */
#define CLOCK_TICK_S 0.01

#define CHANGES                                                                        \
	(FS_WRITE_FILE | FS_REMOVE_DIR | FS_REMOVE_FILE | FS_MAKE_CHAR | FS_MAKE_DIR | \
	    FS_MAKE_REG | FS_MAKE_SOCK | FS_MAKE_FIFO | FS_MAKE_BLOCK | FS_MAKE_SYM)

struct builder {
	const struct marks *marks;
	int ruleset;
	uint64_t reading; /* the rights to read that it handles */
};

static int
ruleset_open(int abi)
{
	return landlock_create(FS_READ_FILE | FS_READ_DIR | CHANGES |
		(abi >= LANDLOCK_ABI_REFER ? FS_REFER : 0) |
		(abi >= LANDLOCK_ABI_TRUNCATE ? FS_TRUNCATE : 0) |
		(abi >= LANDLOCK_ABI_UNIX ? FS_RESOLVE_UNIX : 0),
	    (abi >= LANDLOCK_ABI_TCP ? NET_BIND_TCP | NET_CONNECT_TCP : 0) |
		(abi >= LANDLOCK_ABI_UDP ? NET_BIND_UDP | NET_SEND_UDP : 0),
	    abi >= LANDLOCK_ABI_SCOPES ? SCOPE_ABSTRACT_SOCKET | SCOPE_SIGNAL : 0);
}

/* Closes `fd`. There is no stat for a known folder: it may be a mount that does not answer. */
static void
grant_take(const struct builder *builder, int fd, bool known_folder, uint64_t rights)
{
	struct stat file;

	if (fd == -1)
		return;
	if (!known_folder && (fstat(fd, &file) == -1 || !S_ISDIR(file.st_mode)))
		rights &= FS_READ_FILE | FS_WRITE_FILE;
	if (rights != 0)
		landlock_grant(builder->ruleset, fd, rights);
	close(fd);
}

static void
grant_entries(const struct builder *builder, const struct mark *mark, const char *folder)
{
	int fd = landlock_open(folder, O_RDONLY | O_DIRECTORY);
	const struct dirent *entry;

	if (fd == -1)
		return;
	DIR *listing = xcheck(fdopendir(fd));
	for (int i = 0; i < MAX_SPLIT_ENTRIES && (entry = readdir(listing)) != NULL; i++) {
		const char *name = entry->d_name;

		if (entry->d_type == DT_LNK || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		char *path = path_join(folder, name);

		if (marks_find(builder->marks, path) != mark) {
			/* It has a mark of its own. */
		} else if (marks_restrict(builder->marks, path)) {
			grant_entries(builder, mark, path);
		} else {
			grant_take(builder, openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC),
			    entry->d_type == DT_DIR, builder->reading);
		}
		free(path);
	}
	closedir(listing);
}

/* As `sandbox_writable` may list. */
static bool
is_device(const struct mark *mark)
{
	return path_is_within(mark->path, "/dev") && !path_is_within(mark->path, "/dev/shm") &&
	    mark->is_whole;
}

static void
grant_mark(const struct builder *builder, const struct mark *mark)
{
	uint64_t rights = mark->is_whole ? builder->reading : 0;

	if (mark_is_writable(mark))
		rights |= FS_MAKE_SOCK | (is_device(mark) ? FS_WRITE_FILE : 0);
	if (rights != 0)
		grant_take(builder, landlock_open(mark->path, O_PATH), false, rights);
	if (!mark->is_whole)
		grant_entries(builder, mark, mark->path);
}

static void
grant_marks(const struct builder *builder)
{
	for (size_t i = 0; i < builder->marks->count; i++)
		if (builder->marks->items[i].exposure == OPENS_ALL)
			grant_mark(builder, &builder->marks->items[i]);
}

int
ruleset_enforce(const struct reach *reach)
{
	struct builder builder = { &reach->marks, ruleset_open(landlock_abi()),
		FS_READ_FILE | FS_READ_DIR };

	if (builder.ruleset == -1)
		return -1;
	grant_marks(&builder);
	landlock_grant_devices(builder.ruleset, FS_READ_FILE | FS_WRITE_FILE);
	return landlock_restrict(builder.ruleset);
}

int
reading_restrict(const struct marks *marks)
{
	struct builder builder = { marks, landlock_create(FS_READ_FILE, 0, 0), FS_READ_FILE };

	if (builder.ruleset == -1)
		return -1;
	grant_marks(&builder);
	return landlock_restrict(builder.ruleset);
}

bool
ruleset_predates(const struct reach *reach, const char *path)
{
	const struct mark *mark = marks_find(&reach->marks, path);
	char *entry = NULL;
	struct statx info;

	if (mark->is_whole || path[mark->length] == '\0')
		return false;
	for (size_t length = mark->length;
	     entry == NULL || (path[length] != '\0' && marks_restrict(&reach->marks, entry));) {
		length += 1 + strcspn(path + length + 1, "/");
		free(entry);
		entry = xstrndup(path, length);
	}
	bool is_newer = statx(AT_FDCWD, entry, 0, STATX_BTIME, &info) == 0 &&
	    (info.stx_mask & STATX_BTIME) &&
	    (double)(info.stx_btime.tv_sec - reach->made.tv_sec) +
		    ((double)info.stx_btime.tv_nsec - (double)reach->made.tv_nsec) / 1e9 >
		-CLOCK_TICK_S;

	free(entry);
	return is_newer;
}
