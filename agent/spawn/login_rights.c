#include "agent/spawn/login_rights.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/backend.h"
#include "agent/sandbox/plan.h"
#include "agent/spawn/spawn.h"
#include "lib/os/file.h"
#include "lib/text.h"

/* For each shell, fnm makes a link there and puts that on the PATH. */
static char *
fnm_folder(const struct agent *agent)
{
	const char *base = getenv("XDG_RUNTIME_DIR");

	if (!text_starts_with(base, "/"))
		base = getenv("XDG_STATE_HOME");
	return text_starts_with(base, "/") ? path_join(base, "fnm_multishells")
					   : path_join(agent->home, ".local/state/fnm_multishells");
}

static void
allow(struct sandbox *sandbox, const char *folder)
{
	struct error ignored;

	file_make_folders(folder, 0700, &ignored);
	sandbox_allow(sandbox, folder);
}

static void
close_folder(void *marks, const char *folder)
{
	if (access(folder, F_OK) == 0)
		marks_set(marks, folder, OPENS_NOTHING, REGION_CLOSED);
}

int
login_rights_enter(void *arg, struct error *err)
{
	struct agent *agent = arg;

	if (!sandbox_is_on(agent->sandbox))
		return 0;
	const struct plan *plan = sandbox_plan(agent->sandbox);
	const struct helper_search search = spawn_helper_search(agent);
	char *fnm = fnm_folder(agent), *scratch = path_join(plan->contained_caches, "shell");
	char *prefix = path_join(scratch, "zsh");
	struct marks marks = { 0 };

	marks_set(&marks, "/", OPENS_ALL, REGION_CLOSED);
	helper_each_writable(&search, close_folder, &marks);
	if (helper_trusts(&search, plan->home))
		marks_set(&marks, plan->home, OPENS_ALL, REGION_CLOSED);
	/* zsh reads each here-document back from a file. */
	marks_set(&marks, scratch, OPENS_ALL, REGION_CLOSED);
	setenv("TMPPREFIX", prefix, 1);
	marks_finish(&marks);
	allow(agent->sandbox, scratch);
	allow(agent->sandbox, fnm);
	int status = sandbox_enter(agent->sandbox, err);

	if (status == 0 && reading_restrict(&marks) == -1)
		status =
		    error_set(err, ERR_FAILED, "cannot enter the sandbox: %s", strerror(errno));
	marks_clear(&marks);
	free(prefix);
	free(scratch);
	free(fnm);
	return status;
}

void
login_rights_tidy(const struct agent *agent)
{
	char *fnm = fnm_folder(agent);

	if (sandbox_is_on(agent->sandbox))
		rmdir(fnm);
	free(fnm);
}
