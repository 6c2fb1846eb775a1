#include "agent/contain/reach/worktrees.h"

#include <dirent.h>
#include <string.h>

#include "agent/sandbox/git.h"
#include "lib/text.h"

char *
worktrees_checkout(const char *root)
{
	if (git_has_dot_git(root))
		return xstrdup(root);
	if (strcmp(root, "/") == 0)
		return NULL;
	char *parent = path_parent(root), *checkout = worktrees_checkout(parent);
	free(parent);
	return checkout;
}

static void
add_take(const struct survey *survey, struct path_set *found, char *checkout)
{
	char *directory =
	    checkout != NULL && git_has_dot_git(checkout) ? git_directory(checkout) : NULL;

	if (directory != NULL && text_equal(directory, survey->git_directory) &&
	    found->count < WORKTREES_MAX && strcmp(checkout, survey->sandboxed->root) != 0)
		path_set_add(found, checkout);
	free(directory);
	free(checkout);
}

static void
add_listed(struct survey *survey, struct path_set *found)
{
	char *folder = path_join(survey->git_directory, "worktrees");
	const struct dirent *entry;

	survey_watch(survey, folder);
	DIR *listing = opendir(folder);
	for (int i = 0;
	     listing != NULL && i < 2 * WORKTREES_MAX && (entry = readdir(listing)) != NULL; i++) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		char *directory = path_join(folder, entry->d_name);
		char *pointer = path_join(directory, "gitdir");

		survey_watch(survey, pointer);
		add_take(survey, found, git_worktree_checkout(directory));
		free(pointer);
		free(directory);
	}
	if (listing != NULL)
		closedir(listing);
	free(folder);
}

/* Its own `.git` file says so, whatever has become of git's list. */
static bool
is_same_linked_checkout(const struct survey *survey, const char *checkout)
{
	char *directory = git_named_directory(checkout);
	bool same = directory != NULL && survey->git_directory != NULL &&
	    path_is_within(directory, survey->git_directory);

	free(directory);
	return same;
}

void
worktrees_find(struct survey *survey, struct path_set *known)
{
	struct path_set found = { 0 };

	for (size_t i = 0; i < known->count; i++)
		if (is_same_linked_checkout(survey, known->items[i]))
			path_set_add(&found, known->items[i]);
	if (survey->git_directory != NULL) {
		add_take(survey, &found, worktrees_checkout(survey->sandboxed->root));
		add_take(survey, &found, path_parent(survey->git_directory));
		add_listed(survey, &found);
	}
	path_set_clear(known);
	*known = found;
}
