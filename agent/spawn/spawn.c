#include "agent/spawn/spawn.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/tools/files/nofollow.h"

struct entrance {
	int folder;
	const char *path;
	const struct sandbox *sandbox;
};

static int
enter(void *arg, struct error *err)
{
	const struct entrance *entrance = arg;

	if (fchdir(entrance->folder) == -1)
		return error_set(
		    err, ERR_FAILED, "cannot enter %s: %s", entrance->path, strerror(errno));
	return entrance->sandbox != NULL ? sandbox_enter(entrance->sandbox, err) : 0;
}

struct process *
child_start(struct agent *agent, const struct sandbox *sandbox,
    const struct process_options *options, struct error *err)
{
	struct entrance entrance = { real_folder_open(options->cwd, err), options->cwd, sandbox };
	struct process_options confined = *options;

	if (entrance.folder == -1) {
		error_set(err, ERR_FAILED, "wrong working directory: %s", err->message);
		return NULL;
	}
	confined.cwd = NULL;
	confined.before_exec = enter;
	confined.before_exec_arg = &entrance;
	struct process *process = process_start(agent->base, &confined, err);
	close(entrance.folder);
	return process;
}

char *
child_find_program(const char *name)
{
	const char *search = getenv("PATH");
	char *folders = xstrdup(search != NULL ? search : "/usr/bin:/bin");
	char *rest = NULL, *found = NULL;

	for (char *folder = strtok_r(folders, ":", &rest); folder != NULL && found == NULL;
	     folder = strtok_r(NULL, ":", &rest)) {
		char *path = xasprintf("%s/%s", folder, name);
		struct stat info;

		if (*path == '/' && stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
		    access(path, X_OK) == 0)
			found = path;
		else
			free(path);
	}
	free(folders);
	return found;
}
