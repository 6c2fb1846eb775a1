#include "agent/mask/secret_files.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/mask/sources.h"
#include "agent/mask/walk.h"
#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* So many are looked at for every call, as no watch tells of a link's target or an open file. */
#define CHECKED_MAX 16
/* File times are coarse, so one that is this fresh may change again and look the same. */
#define SETTLE_MS 20
#define NEAR_DEPTH 3

/* Read even where no watch works. */
static const char *const in_root[] = { ".env", ".env.local", ".mcp.json", ".git/config" };
static const char *const in_home[] = { ".gitconfig", ".config/git/config" };

struct file {
	char *path;       /* absolute */
	struct stat seen; /* zeros if it has to be read again */
	bool is_secret;
};

struct secret_files {
	const char *root;
	struct values *values;
	struct walk *walk;
	struct file *all; /* in the order in which they were found */
	size_t count;
	size_t lasting; /* so many at the start stay when they are missing */
};

/* The folders above the workspace say nothing about a file. */
static const char *
name_of(const struct secret_files *files, const char *path)
{
	return path_is_within(path, files->root) ? path + strlen(files->root) : path;
}

/* False for what is no regular file: opening a pipe would set off whatever feeds it. */
static bool
read_start(const char *path, size_t max, struct buf *out)
{
	struct stat info;
	int fd = stat(path, &info) == 0 && S_ISREG(info.st_mode)
	    ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
	    : -1;

	if (fd == -1)
		return false;
	char *bytes = xmalloc(max);
	ssize_t length = info.st_size > 0 ? read(fd, bytes, max) : 0;

	buf_append(out, bytes, length > 0 ? (size_t)length : 0);
	free(bytes);
	close(fd);
	return length >= 0;
}

static unsigned
options_for(const struct secret_files *files, const char *path)
{
	char *real = realpath(path, NULL);
	unsigned options = real != NULL && path_is_within(real, files->root) ? VALUE_IN_PIECES : 0;
	size_t depth = 0;

	for (const char *at = name_of(files, path); (at = strchr(at, '/')) != NULL; at++)
		depth++;
	free(real);
	return options | (depth > NEAR_DEPTH + 1 ? VALUE_IS_BULK : 0);
}

static bool
is_same(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_mode == b->st_mode &&
	    a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Returns whether the file is still there. */
static bool
check(struct secret_files *files, struct file *file)
{
	struct buf contents = { 0 };
	struct stat info;

	if (stat(file->path, &info) == -1 || S_ISDIR(info.st_mode)) {
		*file = (struct file){ file->path };
		return false;
	}
	if (is_same(&info, &file->seen))
		return true;
	int64_t changed_ms = (int64_t)info.st_ctim.tv_sec * 1000 + info.st_ctim.tv_nsec / 1000000;

	file->seen = llabs(clock_wall_ms() - changed_ms) > SETTLE_MS ? info : (struct stat){ 0 };
	file->is_secret = sources_add_file(files->values, name_of(files, file->path),
	    read_start(file->path, SOURCE_MAX_BYTES, &contents) ? &contents : NULL,
	    options_for(files, file->path));
	buf_free(&contents);
	return true;
}

static void
drop(struct secret_files *files, size_t index)
{
	free(files->all[index].path);
	files->count--;
	memmove(files->all + index, files->all + index + 1,
	    (files->count - index) * sizeof(*files->all));
}

/* Returns whether it is still at that index. */
static bool
check_at(struct secret_files *files, size_t index)
{
	if (check(files, &files->all[index]) || index < files->lasting)
		return true;
	drop(files, index);
	return false;
}

static size_t
add(struct secret_files *files, char *path_take)
{
	for (size_t i = 0; i < files->count; i++)
		if (text_equal(files->all[i].path, path_take)) {
			free(path_take);
			return i;
		}
	/* Room is made at the cost of one without secrets, or else of the latest. */
	if (files->count == SECRET_FILES_MAX) {
		size_t last = files->count - 1;

		while (last >= CHECKED_MAX && files->all[last].is_secret)
			last--;
		drop(files, last >= CHECKED_MAX ? last : files->count - 1);
	}
	files->all = xreallocarray(files->all, files->count + 1, sizeof(*files->all));
	files->all[files->count] = (struct file){ path_take };
	return files->count++;
}

/* Replaces `*folder` with the one that a file of git's names, if that file is there. */
static void
follow(char **folder, const char *name, const char *prefix)
{
	char *file = path_join(*folder, name);
	struct buf text = { 0 };

	if (read_start(file, PATH_MAX, &text) && text_starts_with(buf_text(&text), prefix)) {
		char *named = text_trimmed(buf_text(&text) + strlen(prefix));
		char *next = path_follow(*folder, named, NULL, NULL);

		free(*folder);
		free(named);
		*folder = next;
	}
	buf_free(&text);
	free(file);
}

/* Of the repository whose top that folder is, which may be a worktree or a submodule. */
static char *
git_config_of(const char *top)
{
	char *folder = xstrdup(top);

	follow(&folder, ".git", "gitdir:");
	bool is_plain = text_equal(folder, top);

	if (!is_plain)
		follow(&folder, "commondir", "");
	char *config = path_join(folder, is_plain ? ".git/config" : "config");

	free(folder);
	return config;
}

static void
on_found(void *arg, const char *path)
{
	struct secret_files *files = arg;

	if (text_equal(path, ".git") || text_ends_with(path, "/.git")) {
		char *git = path_join(files->root, path), *top = path_parent(git);
		char *config = git_config_of(top);

		if (sources_may_hold_secrets(config))
			check_at(files, add(files, xstrdup(config)));
		free(config);
		free(top);
		free(git);
	} else if (sources_may_hold_secrets(path)) {
		check_at(files, add(files, path_join(files->root, path)));
	}
}

/* The workspace may be a folder inside a repository. */
static void
add_enclosing_repository(struct secret_files *files)
{
	char *folder = xstrdup(files->root);

	for (bool found = false; !found && !text_equal(folder, "/");) {
		char *config = git_config_of(folder), *parent = path_parent(folder);

		found = sources_may_hold_secrets(config) && access(config, F_OK) == 0;
		if (found)
			add(files, config);
		else
			free(config);
		free(folder);
		folder = parent;
	}
	free(folder);
}

struct secret_files *
secret_files_new(struct event_base *base, const char *root, const char *home, struct values *values)
{
	struct secret_files *files = xmalloc(sizeof(*files));

	*files = (struct secret_files){ root, values, walk_new(base, root, on_found, files) };
	for (size_t i = 0; i < COUNT_OF(in_root); i++)
		add(files, path_join(root, in_root[i]));
	for (size_t i = 0; i < COUNT_OF(in_home); i++)
		add(files, path_join(home, in_home[i]));
	add_enclosing_repository(files);
	files->lasting = files->count;
	return files;
}

void
secret_files_free(struct secret_files *files)
{
	if (files == NULL)
		return;
	walk_free(files->walk);
	for (size_t i = 0; i < files->count; i++)
		free(files->all[i].path);
	free(files->all);
	free(files);
}

bool
secret_files_catch_up(struct secret_files *files)
{
	for (size_t i = 0; i < files->count && i < CHECKED_MAX;)
		i += check_at(files, i);
	return walk_catch_up(files->walk);
}

char *
secret_files_first(struct secret_files *files)
{
	for (size_t i = 0; i < files->count;) {
		if (files->all[i].is_secret && !check_at(files, i))
			continue;
		if (files->all[i].is_secret)
			return xstrdup(files->all[i].path);
		i++;
	}
	return NULL;
}
