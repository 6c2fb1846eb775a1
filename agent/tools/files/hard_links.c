#include "agent/tools/files/hard_links.h"

#include <fts.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/path.h"

#define GUARDED_MAX_DEPTH 2

/* Stores, and the folders that their files are linked into. */
static const char *const package_folders[] = { "/node_modules/", "/site-packages/",
	"/dist-packages/", "/.pnpm/", "/.pnpm-store/", "/pnpm-store/", "/pnpm/store/",
	"/.bun/install/cache/", "/.yarn/berry/", "/.cache/uv/", "/archive-v0/", "/.cache/deno/",
	"/.cache/pdm/", "/.cache/rattler/", "/nix/store/", "/gnu/store/", "/.git/objects/" };

/* What marks such a folder of any name: a Python environment, and conda's. */
static const char *const package_marks[] = { "pyvenv.cfg", "conda-meta" };

static bool
is_in_package_folder(const char *path)
{
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(package_folders) && !found; i++)
		found = strstr(path, package_folders[i]) != NULL;
	for (const char *slash = path; !found && (slash = strchr(slash + 1, '/')) != NULL;) {
		for (size_t i = 0; i < COUNT_OF(package_marks) && !found; i++) {
			char *mark =
			    xasprintf("%.*s/%s", (int)(slash - path), path, package_marks[i]);

			found = access(mark, F_OK) == 0;
			free(mark);
		}
	}
	return found;
}

static bool
is_at_or_below(const char *path, const struct stat *file)
{
	FTS *tree = fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool found = false;

	if (tree == NULL)
		return true;
	for (FTSENT *entry; !found && (entry = fts_read(tree)) != NULL;) {
		if (entry->fts_level == GUARDED_MAX_DEPTH)
			fts_set(tree, entry, FTS_SKIP);
		found = entry->fts_info == FTS_F && entry->fts_statp->st_ino == file->st_ino &&
		    entry->fts_statp->st_dev == file->st_dev;
	}
	fts_close(tree);
	return found;
}

int
hard_links_check_own(
    const struct agent *agent, const char *path, const struct stat *info, struct error *err)
{
	const char *guarded;

	if (info->st_mode == 0 || info->st_nlink <= 1)
		return 0;
	for (size_t i = 0; (guarded = sandbox_guarded_path(agent->sandbox, i)) != NULL; i++)
		if (is_at_or_below(guarded, info))
			return error_set(err, ERR_FORBIDDEN,
			    "%s is a hard link to signalbox's state, policy or configuration, which is closed to tools; ask the user",
			    path);
	return 0;
}

int
hard_links_check(
    const struct agent *agent, const char *path, const struct stat *info, struct error *err)
{
	if (info->st_mode != 0 && info->st_nlink > 1 && is_in_package_folder(path))
		return error_set(err, ERR_FAILED,
		    "%s is a hard link shared with a package store, so a change would reach other projects too; use the package manager's way to patch a package, or replace the file with a copy first",
		    path);
	return hard_links_check_own(agent, path, info, err);
}
