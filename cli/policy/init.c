#include "cli/policy/init.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/ui/print.h"
#include "lib/os/file.h"
#include "lib/os/misnamed.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/policy.h"
#include "protocol/git/repository.h"
#include "protocol/link.h"

#define OWN_POLICY                                                                           \
	"# Your rules are tried first, and then those of the built-in policy named below.\n" \
	"# After a change, run `signalbox policy reload`.\n"                                 \
	"extends: %s\n"                                                                      \
	"\n"                                                                                 \
	"# `signalbox policy suggest` prints rules for what you keep approving.\n"           \
	"rules:\n"                                                                           \
	"  # - match: {command: '^terraform destroy( |$)'}\n"                                \
	"  #   action: deny\n"                                                               \
	"  #   reason: I run that myself\n"                                                  \
	"  # - match: {command: '^make migrate( |$)', contained: true}\n"                    \
	"  #   action: confirm\n"                                                            \
	"  #   reason: it changes the database\n"

#define TEAM_POLICY                                                                                \
	"# Rules for everyone's agents in this repository. They can only tighten a person's own\n" \
	"# policy, so each is `confirm` or `deny`. The first match wins.\n"                        \
	"rules:\n"                                                                                 \
	"  # - match: {command: '^make deploy( |$)'}\n"                                            \
	"  #   action: deny\n"                                                                     \
	"  #   reason: only CI deploys\n"                                                          \
	"  # - match: {path: '^migrations/', read_only: false}\n"                                  \
	"  #   action: confirm\n"                                                                  \
	"  #   reason: a migration may have run already\n"

/* O_EXCL also refuses a link, wherever it leads. */
static int
create(const char *path, const char *text, mode_t folder_mode, struct error *err)
{
	char *folder = path_parent(path);
	int status = file_make_folders(folder, folder_mode, err);

	free(folder);
	if (status == -1)
		return -1;
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd == -1 && errno == EEXIST)
		return error_set(err, ERR_CONFLICT,
		    "%s is there already, and stays as it is; edit it, or move it away first",
		    path);
	if (fd == -1 || file_write_all(fd, text, strlen(text)) == -1 || fsync(fd) == -1)
		status = error_set(err, ERR_FAILED, "cannot write %s: %s", path, strerror(errno));
	if (fd != -1)
		close(fd);
	if (fd != -1 && status == -1)
		unlink(path);
	return status;
}

static int
report(const struct invocation *invocation, const char *path, const char *next)
{
	if (invocation->json) {
		json_t *written = json_build("{s:o}", "path", json_text(path));

		print_json(written);
		json_decref(written);
	} else {
		print_styled(stdout, STYLE_PLAIN, "Wrote %s\n", path);
		print_styled(stdout, STYLE_PLAIN, "%s\n", next);
	}
	return EXIT_SUCCESS;
}

static int
init_own(const struct invocation *invocation, const char *base)
{
	const char *path = invocation->user_policy_file;
	const char *named = json_get_text(invocation->settings, "policy");
	struct error err;

	if (policy_builtin_source(base, &err) == NULL)
		return command_misused(invocation->command, "%s", err.message);
	/* A hub would read that one, and never the usual file. */
	if (named != NULL)
		path = named;
	else if (misnamed_check(path, NULL, &err) == -1)
		return command_fail(&err);

	char *text = xasprintf(OWN_POLICY, base);
	int status = create(path, text, 0700, &err);

	free(text);
	if (status == -1)
		return command_fail(&err);
	return report(invocation, path,
	    json_get_text(invocation->flags, "policy") != NULL
		? "Add your rules there, and start the hub with the same --policy."
		: "Add your rules there, and run `signalbox policy reload` if a hub is running.");
}

/* The nearest folder that has a .git, from here upwards; or NULL. */
static char *
find_repository(void)
{
	char *folder = getcwd(NULL, 0);

	while (folder != NULL && !git_has_entry(folder, ".git")) {
		char *parent = text_equal(folder, "/") ? NULL : path_parent(folder);

		free(folder);
		folder = parent;
	}
	return folder;
}

static int
init_team(const struct invocation *invocation)
{
	char *top = find_repository();
	struct error err;
	struct stat status;
	int result = -1;

	if (top == NULL) {
		error_set(&err, ERR_NOT_FOUND,
		    "this folder is in no git repository; run it in the one that the rules are for");
		return command_fail(&err);
	}
	char *path = path_join(top, TEAM_POLICY_FILE), *folder = path_parent(path);

	if (lstat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
		error_set(&err, ERR_CONFLICT, "%s is a link or a file; make it a folder", folder);
	else if (misnamed_check(path, NULL, &err) == 0)
		result = create(path, TEAM_POLICY, 0777, &err);
	result = result == -1
	    ? command_fail(&err)
	    : report(invocation, path, "Add confirm and deny rules there, and commit it.");
	free(path);
	free(folder);
	free(top);
	return result;
}

int
policy_init_run(const struct invocation *invocation)
{
	const char *base = invocation->words[1];

	if (!json_get_bool(invocation->settings, "team", false))
		return init_own(invocation, base != NULL ? base : "default");
	if (base != NULL)
		return command_misused(invocation->command, "a team's policy extends no other");
	return init_team(invocation);
}
