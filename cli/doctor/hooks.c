/* For each installed client: whether its hooks are in place, and whether they fire. */
#include "cli/doctor/hooks.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/checks.h"
#include "cli/hook/last_run.h"
#include "cli/setup/clients.h"
#include "cli/setup/rules/settings.h"
#include "cli/setup/switches.h"
#include "cli/ui/print.h"
#include "lib/clock.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define FIX_SETUP "run `signalbox setup %s --hooks`"

static bool
is_this_program(const char *program)
{
	struct stat theirs, ours;

	return path_own_program() == NULL || stat(path_own_program(), &ours) == -1 ||
	    (stat(program, &theirs) == 0 && theirs.st_dev == ours.st_dev &&
		theirs.st_ino == ours.st_ino);
}

static void
check_line(struct doctor *doctor, const struct bound_client *client)
{
	const struct hooks_status *status = &client->status;
	const char *named = status->program != NULL ? status->program : "";
	char *program = strchr(named, '/') != NULL ? xstrdup(named) : path_find_program(named);

	if (program == NULL || access(program, X_OK) == -1 || path_is_folder(program)) {
		doctor_report(doctor, HEALTH_FAILED,
		    "%s's hook starts %s, which is not there or cannot be run", client->title,
		    named);
		doctor_report_fix(doctor, "if signalbox has moved, " FIX_SETUP, client->name);
	} else if (!is_this_program(program)) {
		doctor_report(doctor, HEALTH_WARNING, "%s's hook starts %s, and this program is %s",
		    client->title, named, path_own_program());
		doctor_report_fix(doctor, "to use this one, " FIX_SETUP, client->name);
	}
	if (status->hub_url != NULL &&
	    doctor_is_stale_hub_url(status->hub_url, doctor->invocation->hub_url)) {
		doctor_report(doctor, HEALTH_WARNING, "%s's hook asks %s, and the hub is at %s",
		    client->title, status->hub_url, doctor->invocation->hub_url);
		doctor_report_fix(doctor, FIX_SETUP, client->name);
	}
	free(program);
}

static void
check_files(struct doctor *doctor, const struct bound_client *client)
{
	const struct hooks_status *status = &client->status;

	if (status->ignored_because != NULL) {
		doctor_report(doctor, HEALTH_FAILED, "%s ignores %s, because %s", client->title,
		    status->file, status->ignored_because);
		doctor_report_fix(doctor, "%s", status->ignored_fix);
	}
	if (status->is_untrusted) {
		doctor_report(doctor, HEALTH_FAILED,
		    "%s skips the hook without a word: its trust entry in config.toml is missing, stale or disabled",
		    client->title);
		doctor_report_fix(doctor, FIX_SETUP, client->name);
	}
	if (status->is_incomplete) {
		doctor_report(doctor, HEALTH_FAILED,
		    "%s's hooks are incomplete: part of %s, or a file that goes with it, is missing or changed",
		    client->title, status->file);
		doctor_report_fix(doctor, FIX_SETUP, client->name);
	}
}

static void
check_switches(struct doctor *doctor, const struct bound_client *client)
{
	json_t *switches = switches_find(setup_client_find(client->name), client->folders), *found;
	size_t index;

	json_array_foreach(switches, index, found) {
		doctor_report(doctor,
		    json_get_bool(found, "is_certain", false) ? HEALTH_FAILED : HEALTH_WARNING,
		    "%s", json_get_or_empty(found, "detail"));
		doctor_report_fix(doctor, "%s", json_get_or_empty(found, "fix"));
	}
	json_decref(switches);
}

static char *
local_time(int64_t wall_ms)
{
	return print_time_of(clock_format(wall_ms).text, true);
}

static void
report_last_run(
    struct doctor *doctor, const struct bound_client *client, const struct last_run *run)
{
	if (run->fired_ms == 0) {
		doctor_report(doctor, HEALTH_WARNING,
		    "%s is bound in %s, and its hook has never fired", client->title,
		    client->status.file);
		doctor_report_fix(
		    doctor, "restart %s, have it run a command, and check again", client->title);
	} else {
		char *time = local_time(run->fired_ms);

		doctor_report(doctor, HEALTH_OK, "%s is bound in %s, and its hook last fired at %s",
		    client->title, client->status.file, time);
		free(time);
	}
	if (run->problem != NULL) {
		char *time = local_time(run->problem_ms);

		doctor_report(doctor, HEALTH_WARNING, "%s's hook had a problem at %s: %s",
		    client->title, time, run->problem);
		doctor_report_fix(doctor, "fix that; this clears once a later call goes through");
		free(time);
	}
}

/* A file that does not parse may still show that it was meant to have the hook. */
static bool
mentions_hook(const struct bound_client *client)
{
	char *words = xasprintf(" hook %s", client->name);
	struct buf text = { 0 };
	struct error ignored;

	settings_read_text(client->status.file, &text, &ignored);
	bool found = strstr(buf_text(&text), words) != NULL;

	buf_free(&text);
	free(words);
	return found;
}

static void
report_unbound(struct doctor *doctor, const struct bound_client *client, const struct last_run *run)
{
	char *time = run->fired_ms != 0 ? local_time(run->fired_ms) : NULL;

	doctor_report(doctor, HEALTH_WARNING,
	    "%s is not bound: %s has no hook, so its own tools pass no policy%s%s", client->title,
	    client->status.file, time != NULL ? "; one last fired at " : "",
	    time != NULL ? time : "");
	doctor_report_fix(doctor, "to bind it, " FIX_SETUP, client->name);
	free(time);
}

static void
check_client(struct doctor *doctor, const struct bound_client *client)
{
	const struct hooks_status *status = &client->status;
	struct last_run run;

	last_run_read(status->state_dir != NULL ? status->state_dir : doctor->invocation->state_dir,
	    client->name, &run);
	if (status->unreadable != NULL) {
		doctor_report(doctor,
		    status->is_installed || mentions_hook(client) ? HEALTH_FAILED : HEALTH_WARNING,
		    "%s cannot load its hooks: %s", client->title, status->unreadable);
		doctor_report_fix(doctor, "fix that file, then " FIX_SETUP, client->name);
	} else if (!status->is_installed) {
		report_unbound(doctor, client, &run);
	} else {
		report_last_run(doctor, client, &run);
		check_line(doctor, client);
		check_files(doctor, client);
		check_switches(doctor, client);
		doctor_check_hook_quirks(doctor, client);
		doctor_check_hidden_rules(doctor, client);
	}
	last_run_clear(&run);
}

/* A new object whose keys are the folders. */
static json_t *
find_folders(const struct doctor *doctor, const char *current)
{
	json_t *folders = xcheck(json_object()), *workspace;
	size_t index;

	if (current != NULL)
		json_object_set_new_nocheck(folders, current, json_true());
	json_array_foreach(json_object_get(doctor->status, "workspaces"), index, workspace) {
		const char *root = json_get_text(workspace, "root");

		if (text_starts_with(root, "/") && path_is_folder(root))
			json_object_set_new(folders, root, json_true());
	}
	return folders;
}

void
doctor_check_hooks(struct doctor *doctor)
{
	char *current = getcwd(NULL, 0);
	json_t *folders = find_folders(doctor, current);

	for (size_t i = 0; hooks_clients[i].name != NULL; i++) {
		const char *name = hooks_clients[i].name;
		const struct setup_client *known = setup_client_find(name);
		struct bound_client client = { .name = name,
			.title = known->title,
			.current_folder = current,
			.folders = folders };

		hooks_status_read(name, &client.status);
		if (client.status.is_installed || client.status.unreadable != NULL ||
		    setup_client_is_present(known))
			check_client(doctor, &client);
		hooks_status_clear(&client.status);
	}
	json_decref(folders);
	free(current);
}
