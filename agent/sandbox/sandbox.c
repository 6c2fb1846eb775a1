#include "agent/sandbox/sandbox.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/sandbox/backend.h"
#include "agent/sandbox/caches.h"
#include "agent/sandbox/diagnose.h"
#include "agent/sandbox/git.h"
#include "protocol/helper.h"

struct sandbox {
	enum sandbox_mode mode;
	struct plan plan;
	struct sandbox_backend *backend; /* NULL: nothing is confined */
	struct path_set ignored;         /* further writable folders that were not granted */
	json_t *writable;
};

/* The last one that is allowed is the one that commands use. */
static void
allow_temporary_folder(struct sandbox *sandbox, const char *folder)
{
	if (folder == NULL || folder[0] != '/' || !path_is_folder(folder))
		return;
	char *real = plan_follow_trusted(&sandbox->plan, folder);
	if (real == NULL)
		return;
	path_set_add(&sandbox->plan.temporary, real);
	free(sandbox->plan.tmpdir);
	sandbox->plan.tmpdir = real;
}

void
sandbox_allow(struct sandbox *sandbox, const char *folder)
{
	struct plan *plan = &sandbox->plan;
	char *path = path_absolute(folder, plan->root, plan->home);
	char *real = plan_follow_trusted(plan, path);

	if (real != NULL)
		path_set_add(&plan->writable, real);
	if (real == NULL || access(real, F_OK) == -1)
		path_set_add(&sandbox->ignored, folder);
	free(real);
	free(path);
}

/* A folder's name need not be UTF-8, and these are only ever compared. */
static void
list_writable(struct sandbox *sandbox)
{
	const struct plan *plan = &sandbox->plan;

	sandbox->writable = json_array();
	for (size_t i = 0; i < plan->writable.count; i++)
		json_array_append_new(
		    sandbox->writable, json_string_nocheck(plan->writable.items[i]));
	if (plan->tmpdir != NULL && !path_is_within(plan->home, plan->tmpdir))
		json_array_append_new(sandbox->writable, json_string_nocheck(plan->tmpdir));
	if (sandbox->backend != NULL)
		json_array_append_new(
		    sandbox->writable, json_string_nocheck(plan->contained_caches));
}

static void
allow_folders(struct sandbox *sandbox, const char *const *writable)
{
	char *git = git_directory(sandbox->plan.root);
	if (git != NULL)
		path_set_add(&sandbox->plan.writable, git);
	free(git);
	for (const char *const *folder = temporary_folders; *folder != NULL; folder++)
		allow_temporary_folder(sandbox, *folder);
	allow_temporary_folder(sandbox, getenv("TMPDIR"));
	caches_allow(&sandbox->plan);
	for (; *writable != NULL; writable++)
		sandbox_allow(sandbox, *writable);
}

struct sandbox *
sandbox_new(struct event_base *base, enum sandbox_mode mode, const char *root, const char *home,
    const char *const *writable, struct error *err)
{
	struct sandbox *sandbox = xcalloc(1, sizeof(*sandbox));

	sandbox->mode = mode;
	plan_init(&sandbox->plan, root, home);
	if (mode != SANDBOX_OFF)
		sandbox->backend = sandbox_backend_new(&sandbox->plan, base);
	if (mode == SANDBOX_ON && sandbox->backend == NULL) {
		error_set(err, ERR_FAILED,
		    "the sandbox needs %s (%s), which this system does not "
		    "provide; use --sandbox auto or off to run commands without it",
		    sandbox_backend_name, sandbox_backend_requirement);
		sandbox_free(sandbox);
		return NULL;
	}
	if (sandbox->backend != NULL)
		allow_folders(sandbox, writable);
	list_writable(sandbox);
	return sandbox;
}

void
sandbox_free(struct sandbox *sandbox)
{
	if (sandbox == NULL)
		return;
	sandbox_backend_free(sandbox->backend);
	plan_clear(&sandbox->plan);
	path_set_clear(&sandbox->ignored);
	json_decref(sandbox->writable);
	free(sandbox);
}

const json_t *
sandbox_writable_folders(const struct sandbox *sandbox)
{
	return sandbox->writable;
}

void
sandbox_hide(struct sandbox *sandbox, const char *path)
{
	plan_guard(&sandbox->plan, path, true);
	if (sandbox->backend != NULL)
		sandbox_backend_update(sandbox->backend);
}

void
sandbox_protect(struct sandbox *sandbox, const char *path)
{
	if (sandbox->backend != NULL)
		sandbox_backend_prepare_guard(sandbox->backend, path);
	plan_guard(&sandbox->plan, path, false);
	if (sandbox->backend != NULL)
		sandbox_backend_update(sandbox->backend);
}

const struct plan *
sandbox_plan(const struct sandbox *sandbox)
{
	return &sandbox->plan;
}

bool
sandbox_is_on(const struct sandbox *sandbox)
{
	return sandbox->backend != NULL;
}

bool
sandbox_guards(const struct sandbox *sandbox, const char *real_path)
{
	return path_set_covers(&sandbox->plan.guarded, real_path);
}

const char *
sandbox_guarded_path(const struct sandbox *sandbox, size_t index)
{
	return index < sandbox->plan.guarded.count ? sandbox->plan.guarded.items[index] : NULL;
}

void
sandbox_lend(struct sandbox *sandbox, const char *folder)
{
	sandbox->plan.own_folder = folder;
}

int
sandbox_enter(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox->backend == NULL)
		return 0;
	/* In the agent's session, /dev/tty would be the operator's terminal. */
	if (getsid(0) != getpid() && setsid() == -1)
		return error_set(err, ERR_FAILED, "cannot leave the terminal: %s", strerror(errno));
	if (sandbox_backend_enter(sandbox->backend) == -1)
		return error_set(err, ERR_FAILED,
		    "cannot enter the sandbox, so nothing was run: %s", strerror(errno));
	return 0;
}

void
sandbox_allow_ptys(const struct sandbox *sandbox)
{
	if (sandbox->backend != NULL)
		sandbox_backend_allow_ptys(sandbox->backend);
}

char *
sandbox_note(const struct sandbox *sandbox, const char *cwd, const char *output, size_t length,
    bool writes_are_watched)
{
	if (sandbox->backend == NULL || length == 0)
		return NULL;
	return diagnose_output(
	    &sandbox->plan, sandbox->backend, cwd, output, length, writes_are_watched);
}

char *
sandbox_write_note(const struct sandbox *sandbox, const char *path, bool changes_folder,
    const struct timespec *started)
{
	return diagnose_write(&sandbox->plan, sandbox->backend, path, changes_folder, started);
}

json_t *
sandbox_describe(const struct sandbox *sandbox)
{
	json_t *warnings = json_array();

	if (sandbox->mode == SANDBOX_OFF)
		return json_build("{s:s, s:o}", "state", "off", "warnings", warnings);
	if (sandbox->backend == NULL) {
		json_append_printf(warnings,
		    "this system has no %s, so there is no sandbox: an allowed command can "
		    "read the operator's token and write wherever you can",
		    sandbox_backend_name);
		return json_build("{s:s, s:o}", "state", "unavailable", "warnings", warnings);
	}
	sandbox_backend_add_warnings(sandbox->backend, warnings);
	if (path_is_within(sandbox->plan.home, sandbox->plan.root))
		json_append_printf(warnings,
		    "the workspace holds your home folder. Its well-known credentials and start-up "
		    "files stay closed to contained commands, but all else in it is open to them; "
		    "serve a project's folder instead");
	for (size_t i = 0; i < sandbox->ignored.count; i++)
		json_append_printf(warnings,
		    "sandbox_writable: %s does not exist, or goes through a link that commands "
		    "can change; create it, or name the real folder",
		    sandbox->ignored.items[i]);
	return json_build("{s:s, s:o}", "state", "on", "warnings", warnings);
}
