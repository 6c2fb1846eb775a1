/* The sandbox on Linux: Landlock, with mounts and a private TMPDIR where it is too coarse. */
#include "agent/sandbox/backend.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/sandbox/linux/landlock.h"
#include "agent/sandbox/linux/mounts.h"
#include "agent/sandbox/linux/pty_broker.h"
#include "lib/os/file.h"

#define MAX_OPEN_FOLDERS 16

const char sandbox_backend_name[] = "Landlock",
	   sandbox_backend_requirement[] = "Linux 5.13 or later";

struct sandbox_backend {
	const struct plan *plan;
	int abi;
	enum {
		MOUNTS_UNTRIED,
		MOUNTS_AVAILABLE,
		MOUNTS_UNAVAILABLE
	} mounts;
	char *private_tmpdir; /* inside the plan's, once that has been split */
	struct pty_broker *broker;
};

struct sandbox_backend *
sandbox_backend_new(const struct plan *plan, struct event_base *base)
{
	int abi = landlock_abi();

	if (abi == 0)
		return NULL;
	struct sandbox_backend *backend = xmalloc(sizeof(*backend));
	*backend =
	    (struct sandbox_backend){ .plan = plan, .abi = abi, .broker = pty_broker_new(base) };
	return backend;
}

static int
remove_entry(
    const char *path, const struct stat *entry UNUSED, int type UNUSED, struct FTW *place UNUSED)
{
	remove(path);
	return 0;
}

void
sandbox_backend_free(struct sandbox_backend *backend)
{
	if (backend == NULL)
		return;
	pty_broker_free(backend->broker);
	if (backend->private_tmpdir != NULL)
		nftw(backend->private_tmpdir, remove_entry, MAX_OPEN_FOLDERS,
		    FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	free(backend->private_tmpdir);
	free(backend);
}

static bool
is_split(const struct sandbox_backend *backend, const char *folder)
{
	return !(landlock_tree_access(backend->plan, folder) & ACCESS_WRITE);
}

static bool
uses_mounts(const struct sandbox_backend *backend)
{
	return backend->mounts == MOUNTS_AVAILABLE && mounts_suffice(backend->plan);
}

/* Makes up for what a new guard has taken from the workspace and the temporary folder. */
void
sandbox_backend_update(struct sandbox_backend *backend)
{
	if (backend->mounts == MOUNTS_UNTRIED && is_split(backend, backend->plan->root))
		backend->mounts = mounts_available() ? MOUNTS_AVAILABLE : MOUNTS_UNAVAILABLE;
	if (backend->private_tmpdir == NULL && backend->plan->tmpdir != NULL &&
	    is_split(backend, backend->plan->tmpdir)) {
		char *folder = path_join(backend->plan->tmpdir, "signalbox-XXXXXX");

		backend->private_tmpdir = xstrdup_or_null(mkdtemp(folder));
		free(folder);
	}
}

/* Only what exists can be mounted on, and the configuration folder often does not. */
void
sandbox_backend_prepare_guard(const struct sandbox_backend *backend, const char *path)
{
	const struct plan *plan = backend->plan;
	char *real = path_follow(plan->root, path, NULL, NULL);
	struct error ignored;

	if (mounts_include(plan, real) && strchr(strrchr(real, '/'), '.') == NULL)
		file_make_folders(real, 0700, &ignored);
	free(real);
}

int
sandbox_backend_enter(const struct sandbox_backend *backend)
{
	if (backend->private_tmpdir != NULL) {
		mkdir(backend->private_tmpdir, 0700); /* it may have been cleaned away */
		setenv("TMPDIR", backend->private_tmpdir, 1);
		setenv("TMUX_TMPDIR", backend->private_tmpdir, 0);
	}
	bool mounted = uses_mounts(backend);
	if ((mounted && mounts_apply(backend->plan) == -1) ||
	    landlock_enforce(backend->plan, backend->abi, mounted) == -1)
		return -1;
	return 0;
}

/* A process can have one listener, so this does nothing where a watch serves PTYs. */
void
sandbox_backend_allow_ptys(const struct sandbox_backend *backend)
{
	if (backend->broker != NULL)
		pty_broker_join(backend->broker);
}

/* The kernel drops a mount when the file under it is replaced from outside. */
static void
warn_of_mounted_files(const struct plan *plan, json_t *warnings)
{
	for (size_t i = 0; i < plan->guarded.count; i++) {
		const char *path = plan->guarded.items[i];

		if (mounts_include(plan, path) && !path_is_folder(path))
			json_append_printf(warnings,
			    "%s lies inside the workspace. Commands cannot change it, but once you "
			    "replace it, as many editors do on saving, the terminals that were "
			    "already open can; it is safer outside",
			    path);
	}
}

static void
warn_of_workspace(const struct sandbox_backend *backend, json_t *warnings)
{
	const struct plan *plan = backend->plan;

	if (uses_mounts(backend)) {
		warn_of_mounted_files(plan, warnings);
		return;
	}
	const char *inside = path_set_first_within(&plan->guarded, plan->root);
	if (inside == NULL)
		inside = path_set_first_within(&plan->links, plan->root);
	if (path_set_covers(&plan->guarded, plan->root))
		json_append_printf(warnings,
		    "the workspace is part of signalbox's own state or configuration, so commands "
		    "cannot write in it");
	else if (inside != NULL)
		json_append_printf(warnings,
		    "%s lies inside the workspace. To guard it, commands cannot create, remove or "
		    "rename anything directly in the folders that lead to it, the workspace's top "
		    "folder included; move it out, or serve another folder",
		    inside);
}

static void
warn_of_kernel(int abi, json_t *warnings)
{
	if (abi < LANDLOCK_ABI_REFER)
		json_append_printf(warnings,
		    "before Linux 5.19, sandboxed commands cannot move or link a file from one "
		    "folder to another, which breaks some builds");
	if (abi < LANDLOCK_ABI_TRUNCATE)
		json_append_printf(warnings,
		    "before Linux 6.2, a sandboxed command can empty a file that it cannot write");
}

void
sandbox_backend_add_warnings(const struct sandbox_backend *backend, json_t *warnings)
{
	warn_of_workspace(backend, warnings);
	if (backend->private_tmpdir != NULL)
		json_append_printf(warnings,
		    "%s holds the home folder or signalbox's own files, so commands cannot create "
		    "files directly in it; their TMPDIR is %s",
		    backend->plan->tmpdir, backend->private_tmpdir);
	warn_of_kernel(backend->abi, warnings);
}

static bool
is_whole(const struct sandbox_backend *backend, const char *folder)
{
	return !is_split(backend, folder) ||
	    (path_is_within(folder, backend->plan->root) && uses_mounts(backend));
}

/* Whether only an entry of a split folder grants it. A shell lacks those made after its start. */
static bool
is_granted_by_entry(const struct sandbox_backend *backend, const char *path)
{
	const struct path_set *trees[] = { &backend->plan->writable, &backend->plan->temporary };

	for (size_t i = 0; i < COUNT_OF(trees); i++)
		for (size_t j = 0; j < trees[i]->count; j++)
			if (path_is_within(path, trees[i]->items[j]) &&
			    is_whole(backend, trees[i]->items[j]))
				return false;
	return true;
}

/* Whether the entry of a split folder that holds `path` was made after that time. */
static bool
is_in_newer_entry(
    const struct sandbox_backend *backend, const char *path, const struct timespec *time)
{
	char *entry = xstrdup(path), *parent;
	struct statx status;

	while (is_whole(backend, parent = path_parent(entry)) && strcmp(parent, "/") != 0) {
		free(entry);
		entry = parent;
	}
	bool is_known =
	    statx(AT_FDCWD, entry, 0, STATX_BTIME, &status) == 0 && (status.stx_mask & STATX_BTIME);

	free(parent);
	free(entry);
	return is_known &&
	    (status.stx_btime.tv_sec != time->tv_sec ? status.stx_btime.tv_sec > time->tv_sec
						     : status.stx_btime.tv_nsec > time->tv_nsec);
}

enum sandbox_backend_limit
sandbox_backend_write_limit(const struct sandbox_backend *backend, const char *path,
    const char *existing, const struct timespec *started)
{
	if (!is_whole(backend, existing))
		return LIMIT_FIXED_FOLDER;
	if (is_granted_by_entry(backend, path) &&
	    (started == NULL || is_in_newer_entry(backend, existing, started)))
		return LIMIT_NEW_FOLDER;
	return LIMIT_NONE;
}

bool
sandbox_backend_allows_device(const char *path)
{
	return landlock_allows_device(path);
}

bool
sandbox_backend_stops_signals(const struct sandbox_backend *backend)
{
	return backend->abi >= LANDLOCK_ABI_SCOPES;
}
