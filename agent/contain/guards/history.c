#include "agent/contain/guards/history.h"

#include <fcntl.h>
#include <string.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/git_process.h"
#include "lib/glob.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* Not `modules`: a submodule's repository is meant to be removed by hand. */
static const char *const files[] = { "index", "info/exclude", "lfs/objects/*", "logs/*",
	"objects/[0-9a-f][0-9a-f]/[0-9a-f]*[0-9a-f]", "objects/pack/pack-*", "packed-refs",
	"refs/*", "reftable/*", "shallow", "sharedindex.*", "worktrees/*/*", NULL };

/* Without these git sees no repository, even if they are empty. */
static const char *const folders[] = { "objects", "refs", NULL };

/* Libraries remove a ref and its log as git does, under the ref's lock. */
static bool
is_locked(const char *git_directory, const char *name)
{
	char *lock = xasprintf("%s/%s.lock", git_directory,
	    text_starts_with(name, "logs/") ? name + strlen("logs/") : name);
	bool locked = text_ends_with(name, ".lock") ||
	    (strstr(name, "refs/") != NULL && entry_type(AT_FDCWD, lock) != 0);

	free(lock);
	return locked;
}

bool
history_is_at_stake(const char *git_directory, const struct change *change)
{
	const char *path = change->at.path;
	const char *const *patterns = change->kind == CHANGE_REMOVE ? files : folders;

	if ((change->kind != CHANGE_REMOVE && change->kind != CHANGE_REMOVE_FOLDER) ||
	    !path_is_within(path, git_directory) || path[strlen(git_directory)] != '/')
		return false;
	const char *name = path + strlen(git_directory) + 1;
	return glob_any(patterns, name, 0) && !is_locked(git_directory, name) &&
	    !git_process_is_git(change->thread);
}
