#include "agent/sandbox/sandbox.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/sandbox/caches.h"
#include "agent/sandbox/diagnose.h"
#include "agent/sandbox/git.h"
#include "agent/sandbox/linux/landlock.h"
#include "agent/sandbox/linux/mounts.h"
#include "agent/sandbox/linux/pty_broker.h"
#include "agent/sandbox/linux/rules.h"
#include "lib/os/file.h"
#include "lib/text.h"

#define MAX_OPEN_FOLDERS 16

struct sandbox {
	enum sandbox_mode mode;
	int abi; /* 0: nothing is confined */
	struct layout layout;
	struct paths ignored; /* further writable folders that were not granted */
	enum {
		COVERS_UNTRIED,
		COVERS_AVAILABLE,
		COVERS_UNAVAILABLE
	} covers;
	char *tmpdir;         /* the one that commands would use by themselves */
	char *private_tmpdir; /* inside it, once it has been split */
	struct pty_broker *broker;
};

static bool
is_folder(const char *path)
{
	struct stat entry;

	return stat(path, &entry) == 0 && S_ISDIR(entry.st_mode);
}

/* The last one that is allowed is the one that commands use. */
static void
allow_temporary_folder(struct sandbox *sandbox, const char *folder)
{
	if (folder == NULL || folder[0] != '/' || !is_folder(folder))
		return;
	char *real = layout_follow_trusted(&sandbox->layout, folder);
	if (real == NULL)
		return;
	paths_add(&sandbox->layout.temporary, real);
	free(sandbox->tmpdir);
	sandbox->tmpdir = real;
}

static void
allow_further_folder(struct sandbox *sandbox, const char *folder)
{
	struct layout *layout = &sandbox->layout;
	char *path = path_absolute(folder, layout->root, layout->home);
	char *real = layout_follow_trusted(layout, path);

	if (real != NULL)
		paths_add(&layout->writable, real);
	if (real == NULL || access(real, F_OK) == -1)
		paths_add(&sandbox->ignored, folder);
	free(real);
	free(path);
}

struct sandbox *
sandbox_new(enum sandbox_mode mode, const char *root, const char *home, const char *const *writable,
    struct error *err)
{
	int abi = mode == SANDBOX_OFF ? 0 : landlock_abi();

	if (mode == SANDBOX_ON && abi == 0) {
		error_set(err, ERR_FAILED,
		    "the sandbox needs Landlock (Linux 5.13 or later), which this system does not "
		    "provide; use --sandbox auto or off to run commands without it");
		return NULL;
	}
	struct sandbox *sandbox = xmalloc(sizeof(*sandbox));
	*sandbox = (struct sandbox){ .mode = mode, .abi = abi };
	layout_init(&sandbox->layout, root, home);
	if (abi == 0)
		return sandbox;

	char *git = git_directory(sandbox->layout.root);
	if (git != NULL)
		paths_add(&sandbox->layout.writable, git);
	free(git);
	allow_temporary_folder(sandbox, "/var/tmp");
	allow_temporary_folder(sandbox, "/dev/shm");
	allow_temporary_folder(sandbox, "/tmp");
	allow_temporary_folder(sandbox, getenv("TMPDIR"));
	caches_allow(&sandbox->layout);
	for (; writable != NULL && *writable != NULL; writable++)
		allow_further_folder(sandbox, *writable);
	return sandbox;
}

static int
remove_entry(
    const char *path, const struct stat *entry UNUSED, int type UNUSED, struct FTW *place UNUSED)
{
	remove(path);
	return 0;
}

void
sandbox_free(struct sandbox *sandbox)
{
	if (sandbox == NULL)
		return;
	if (sandbox->private_tmpdir != NULL)
		nftw(sandbox->private_tmpdir, remove_entry, MAX_OPEN_FOLDERS,
		    FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	layout_clear(&sandbox->layout);
	paths_clear(&sandbox->ignored);
	free(sandbox->tmpdir);
	free(sandbox->private_tmpdir);
	free(sandbox);
}

void
sandbox_start(struct sandbox *sandbox, struct event_base *base)
{
	if (sandbox->abi != 0)
		sandbox->broker = pty_broker_new(base);
}

void
sandbox_stop(struct sandbox *sandbox)
{
	pty_broker_free(sandbox->broker);
	sandbox->broker = NULL;
}

static bool
is_split(const struct sandbox *sandbox, const char *folder)
{
	return !(layout_tree_access(&sandbox->layout, folder) & ACCESS_WRITE);
}

static bool
is_covered(const struct sandbox *sandbox)
{
	return sandbox->covers == COVERS_AVAILABLE && covers_suffice(&sandbox->layout);
}

/* Makes up for what a new guard has taken from the workspace and the temporary folder. */
static void
compensate(struct sandbox *sandbox)
{
	if (sandbox->abi == 0)
		return;
	if (sandbox->covers == COVERS_UNTRIED && is_split(sandbox, sandbox->layout.root))
		sandbox->covers = covers_available() ? COVERS_AVAILABLE : COVERS_UNAVAILABLE;
	if (sandbox->private_tmpdir == NULL && sandbox->tmpdir != NULL &&
	    is_split(sandbox, sandbox->tmpdir)) {
		char *folder = path_join(sandbox->tmpdir, "signalbox-XXXXXX");

		sandbox->private_tmpdir = xstrdup_or_null(mkdtemp(folder));
		free(folder);
	}
}

void
sandbox_hide(struct sandbox *sandbox, const char *path)
{
	layout_guard(&sandbox->layout, path, true);
	compensate(sandbox);
}

/* Only what exists can be covered, and the configuration folder often does not. */
static void
create_if_folder(const struct layout *layout, const char *path)
{
	char *real = path_follow(layout->root, path, NULL, NULL);
	struct error ignored;

	if (covers_include(layout, real) && strchr(strrchr(real, '/'), '.') == NULL)
		file_make_folders(real, 0700, &ignored);
	free(real);
}

void
sandbox_protect(struct sandbox *sandbox, const char *path)
{
	if (sandbox->abi != 0)
		create_if_folder(&sandbox->layout, path);
	layout_guard(&sandbox->layout, path, false);
	compensate(sandbox);
}

bool
sandbox_guards(const struct sandbox *sandbox, const char *real_path)
{
	return paths_contain(&sandbox->layout.guarded, real_path);
}

int
sandbox_enter(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox->abi == 0)
		return 0;
	/* In the agent's session, /dev/tty would be the operator's terminal. */
	if (getsid(0) != getpid() && setsid() == -1)
		return error_set(err, ERR_FAILED, "cannot leave the terminal: %s", strerror(errno));
	if (sandbox->private_tmpdir != NULL) {
		mkdir(sandbox->private_tmpdir, 0700); /* it may have been cleaned away */
		setenv("TMPDIR", sandbox->private_tmpdir, 1);
		setenv("TMUX_TMPDIR", sandbox->private_tmpdir, 0);
	}
	bool covered = is_covered(sandbox);
	if ((covered && covers_mount(&sandbox->layout) == -1) ||
	    rules_enforce(&sandbox->layout, sandbox->abi, covered) == -1)
		return error_set(err, ERR_FAILED,
		    "cannot enter the sandbox, so nothing was run: %s", strerror(errno));
	if (sandbox->broker != NULL)
		pty_broker_join(sandbox->broker);
	return 0;
}

char *
sandbox_note(const struct sandbox *sandbox, const char *cwd, const char *output, size_t length)
{
	if (sandbox->abi == 0 || length == 0)
		return NULL;
	struct enforcement enforcement = { &sandbox->layout, sandbox->abi, is_covered(sandbox) };
	return refusal_explain(
	    &enforcement, cwd != NULL ? cwd : sandbox->layout.root, output, length);
}

static void warn(json_t *warnings, const char *format, ...) PRINTF_LIKE(2, 3);

static void
warn(json_t *warnings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *sentence = xvasprintf(format, args);
	va_end(args);
	json_array_append_new(warnings, json_text(sentence));
	free(sentence);
}

static const char *
first_within(const struct paths *paths, const char *folder)
{
	for (size_t i = 0; i < paths->count; i++)
		if (path_is_within(paths->items[i], folder))
			return paths->items[i];
	return NULL;
}

/* The kernel drops a cover when the file under it is replaced from outside. */
static void
warn_of_covered_files(const struct layout *layout, json_t *warnings)
{
	for (size_t i = 0; i < layout->guarded.count; i++) {
		const char *path = layout->guarded.items[i];

		if (covers_include(layout, path) && !is_folder(path))
			warn(warnings,
			    "%s lies inside the workspace. Commands cannot change it, but once you "
			    "replace it, as many editors do on saving, the terminals that were "
			    "already open can; it is safer outside",
			    path);
	}
}

static void
warn_of_workspace(const struct sandbox *sandbox, json_t *warnings)
{
	const struct layout *layout = &sandbox->layout;

	if (is_covered(sandbox)) {
		warn_of_covered_files(layout, warnings);
		return;
	}
	const char *inside = first_within(&layout->guarded, layout->root);
	if (inside == NULL)
		inside = first_within(&layout->links, layout->root);
	if (paths_contain(&layout->guarded, layout->root))
		warn(warnings,
		    "the workspace is part of signalbox's own state or configuration, so commands "
		    "cannot write in it");
	else if (inside != NULL)
		warn(warnings,
		    "%s lies inside the workspace. To guard it, commands cannot create, remove or "
		    "rename anything directly in the folders that lead to it, the workspace's top "
		    "folder included; move it out, or serve another folder",
		    inside);
}

static void
warn_of_kernel(int abi, json_t *warnings)
{
	if (abi < LANDLOCK_ABI_REFER)
		warn(warnings,
		    "before Linux 5.19, sandboxed commands cannot move or link a file from one "
		    "folder to another, which breaks some builds");
	if (abi < LANDLOCK_ABI_TRUNCATE)
		warn(warnings,
		    "before Linux 6.2, a sandboxed command can empty a file that it cannot write");
}

json_t *
sandbox_describe(const struct sandbox *sandbox)
{
	json_t *warnings = json_array();

	if (sandbox->mode == SANDBOX_OFF)
		return json_build("{s:s, s:o}", "state", "off", "warnings", warnings);
	if (sandbox->abi == 0) {
		warn(warnings,
		    "this system has no Landlock, so there is no sandbox: an allowed command can "
		    "read the operator's token and write wherever you can");
		return json_build("{s:s, s:o}", "state", "unavailable", "warnings", warnings);
	}
	warn_of_workspace(sandbox, warnings);
	if (sandbox->private_tmpdir != NULL)
		warn(warnings,
		    "%s holds the home folder or signalbox's own files, so commands cannot create "
		    "files directly in it; their TMPDIR is %s",
		    sandbox->tmpdir, sandbox->private_tmpdir);
	for (size_t i = 0; i < sandbox->ignored.count; i++)
		warn(warnings,
		    "sandbox_writable: %s does not exist, or goes through a link that commands "
		    "can change; create it, or name the real folder",
		    sandbox->ignored.items[i]);
	warn_of_kernel(sandbox->abi, warnings);
	return json_build("{s:s, s:o}", "state", "on", "warnings", warnings);
}
