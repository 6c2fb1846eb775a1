#include "agent/spawn/spawn.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/folder.h"

/* What the child does between fork and exec. */
struct setup {
	const struct process_options *options;
	int folder;                    /* to enter, or -1 */
	const struct sandbox *sandbox; /* NULL: unconfined */
	struct contained *contained;   /* in place of the sandbox, or NULL */
	struct write_watch *watch;     /* beside the sandbox, or NULL */
};

static int
fail_folder(const char *path, struct error *err)
{
	if (errno == ENOENT)
		return error_set(
		    err, ERR_FAILED, "wrong working directory: %s does not exist", path);
	return error_set(
	    err, ERR_FAILED, "wrong working directory: cannot enter %s: %s", path, strerror(errno));
}

static int
set_up_child(void *arg, struct error *err)
{
	const struct setup *setup = arg;
	const struct process_options *options = setup->options;

	if (setup->folder != -1 && fchdir(setup->folder) == -1)
		return fail_folder(options->cwd, err);
	if (options->before_exec != NULL &&
	    options->before_exec(options->before_exec_arg, err) == -1)
		return -1;
	if (setup->contained != NULL)
		return contained_enter(setup->contained, err);
	if (setup->sandbox == NULL)
		return 0;
	/* The watch comes second, or it would stop each call that builds the sandbox. */
	if (sandbox_enter(setup->sandbox, err) == -1 ||
	    (setup->watch != NULL && write_watch_enter(setup->watch, err) == -1))
		return -1;
	sandbox_allow_ptys(setup->sandbox);
	return 0;
}

static struct process *
start(struct agent *agent, struct contained *contained, struct write_watch *watch,
    const struct process_options *options, unsigned flags, struct error *err)
{
	struct setup setup = { options, -1, flags & SPAWN_UNCONFINED ? NULL : agent->sandbox,
		contained, watch };
	struct process_options wrapped = *options;

	if (flags & SPAWN_REAL_CWD) {
		setup.folder = folder_open_nofollow(options->cwd, strlen(options->cwd), false);
		if (setup.folder == -1) {
			fail_folder(options->cwd, err);
			return NULL;
		}
		wrapped.cwd = NULL;
	}
	wrapped.before_exec = set_up_child;
	wrapped.before_exec_arg = &setup;
	struct process *process = process_start(agent->base, &wrapped, err);
	if (setup.folder != -1)
		close(setup.folder);
	if (contained != NULL)
		contained_started(contained);
	write_watch_started(watch);
	return process;
}

struct process *
spawn_contained(struct agent *agent, struct contained *contained,
    const struct process_options *options, unsigned flags, struct error *err)
{
	return start(agent, contained, NULL, options, flags, err);
}

struct process *
spawn_watched(struct agent *agent, struct write_watch *watch, const struct process_options *options,
    unsigned flags, struct error *err)
{
	return start(agent, NULL, watch, options, flags, err);
}

struct process *
spawn(struct agent *agent, const struct process_options *options, unsigned flags, struct error *err)
{
	return start(agent, NULL, NULL, options, flags, err);
}

struct helper_search
spawn_helper_search(const struct agent *agent)
{
	return (struct helper_search){ .state_dir = agent->options->state_dir,
		.writable = sandbox_writable_folders(agent->sandbox) };
}

char *
spawn_find_helper(
    const struct agent *agent, const char *name, const char *package, struct error *err)
{
	const struct helper_search search = spawn_helper_search(agent);
	char *program = helper_find(&search, name, err);

	if (program == NULL)
		error_set(err, ERR_FAILED, "%s; ask the user to install %s for the agent",
		    err->message, package);
	return program;
}

/* With -p, bash takes no start-up file, function or option from the caller's `env` either. */
char **
spawn_bash_argv(const struct agent *agent, const char *line, bool job_control, struct error *err)
{
	const char *const rest[] = { "--noprofile", "--norc", job_control ? "-pm" : "-p", "-c",
		"--", line, "bash" };
	char *bash = spawn_find_helper(agent, "bash", "bash", err);

	if (bash == NULL)
		return NULL;
	char **argv = xcalloc(COUNT_OF(rest) + 2, sizeof(*argv));
	argv[0] = bash;
	for (size_t i = 0; i < COUNT_OF(rest); i++)
		argv[i + 1] = xstrdup(rest[i]);
	return argv;
}
