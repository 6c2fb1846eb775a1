#include "agent/sandbox/git.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_FILE_BYTES KIB(256)

/* S_IFDIR, S_IFREG and so on, without following a link; 0 if it is missing. */
static mode_t
entry_type(const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	struct stat entry;
	mode_t type = lstat(path, &entry) == 0 ? entry.st_mode & S_IFMT : 0;

	free(path);
	return type;
}

static bool
is_repository(const char *folder)
{
	return entry_type(folder, "HEAD") != 0 && entry_type(folder, "objects") != 0 &&
	    entry_type(folder, "refs") != 0;
}

/* Where the path leads that follows `label` on a line of that file, or NULL. */
static char *
read_pointer(const char *folder, const char *name, const char *label)
{
	char *path = path_join(folder, name), *target = NULL, *rest = NULL;
	struct buf text = { 0 };
	struct error err;

	if (entry_type(folder, name) == S_IFREG &&
	    file_read(path, MAX_FILE_BYTES, &text, &err) == 0 && text.length > 0) {
		for (char *line = strtok_r(text.data, "\r\n", &rest);
		     line != NULL && target == NULL; line = strtok_r(NULL, "\r\n", &rest)) {
			line += strspn(line, " \t");
			if (text_starts_with(line, label))
				target = path_follow(folder, line + strlen(label), NULL, NULL);
		}
	}
	buf_free(&text);
	free(path);
	return target;
}

/* A worktree's directory is REPOSITORY/worktrees/NAME, and its `gitdir` names the `.git` file. */
static char *
worktree_repository(const char *checkout, const char *directory)
{
	char *back = read_pointer(directory, "gitdir", "");
	char *dot_git = path_join(checkout, ".git");
	char *worktrees = path_parent(directory);
	char *repository = path_parent(worktrees);

	if (!text_equal(back, dot_git) || !text_ends_with(worktrees, "/worktrees") ||
	    !is_repository(repository)) {
		free(repository);
		repository = NULL;
	}
	free(back);
	free(dot_git);
	free(worktrees);
	return repository;
}

static bool
is_submodule_directory(const char *checkout, const char *directory)
{
	char *back = read_pointer(directory, "config", "worktree = ");
	bool matches = text_equal(back, checkout) && is_repository(directory);

	free(back);
	return matches;
}

char *
git_named_directory(const char *checkout)
{
	return read_pointer(checkout, ".git", "gitdir: ");
}

char *
git_worktree_checkout(const char *directory)
{
	char *dot_git = read_pointer(directory, "gitdir", "");
	char *checkout = dot_git != NULL ? path_parent(dot_git) : NULL;

	free(dot_git);
	return checkout;
}

static char *
linked_directory(const char *checkout)
{
	char *directory = git_named_directory(checkout);

	if (directory == NULL || is_submodule_directory(checkout, directory))
		return directory;
	char *repository = worktree_repository(checkout, directory);
	free(directory);
	return repository;
}

/* Git passes over any folder that is no repository, but a contained command can make one that. */
bool
git_has_dot_git(const char *folder)
{
	mode_t type = entry_type(folder, ".git");
	char *path = path_join(folder, ".git");
	DIR *listing = type == S_IFDIR ? opendir(path) : NULL;
	const struct dirent *entry;

	free(path);
	if (listing == NULL)
		return type != 0;
	do
		entry = readdir(listing);
	while (
	    entry != NULL && (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")));
	bool has_entry = entry != NULL;

	closedir(listing);
	return has_entry;
}

char *
git_directory(const char *root)
{
	mode_t type = git_has_dot_git(root) ? entry_type(root, ".git") : 0;

	if (type == S_IFDIR)
		return path_join(root, ".git");
	if (type != 0)
		return linked_directory(root);
	if (strcmp(root, "/") == 0)
		return NULL;
	char *parent = path_parent(root), *directory = git_directory(parent);
	free(parent);
	return directory;
}
