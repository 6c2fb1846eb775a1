/* The checks of what else is on this machine: MCP clients, and the programs that agents run. */
#include <string.h>
#include <unistd.h>

#include "cli/doctor/checks.h"
#include "cli/setup/file.h"
#include "cli/setup/hooks/status.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/os/process.h"
#include "lib/shell_words.h"
#include "protocol/helper.h"

#define OLDEST_BASH "5.1"

struct version_query {
	struct buf output;
	bool done;
};

/* A name with a variable or a relative folder in it is the client's to resolve. */
static bool
program_is_missing(const char *program)
{
	if (program[0] == '/')
		return access(program, X_OK) == -1;
	char *found = path_find_program(program);
	bool missing = found == NULL && strpbrk(program, "/$") == NULL;

	free(found);
	return missing;
}

/* A hub elsewhere may well be meant; another port of this machine is most likely a stale one. */
bool
doctor_is_stale_hub_url(const char *target, const char *hub_url)
{
	struct error ignored;
	struct url theirs, ours;

	return url_parse(target, &theirs, &ignored) == 0 && url_is_loopback(&theirs) &&
	    url_parse(hub_url, &ours, &ignored) == 0 && url_is_loopback(&ours) &&
	    theirs.port != ours.port;
}

static void
check_entry(
    struct doctor *doctor, const struct setup_client *client, const char *path, const json_t *entry)
{
	const json_t *command = json_object_get(entry, "command");
	const char *program =
	    json_string_value(json_is_array(command) ? json_array_get(command, 0) : command);
	const char *url = json_get_text(entry, "url");

	/* A client whose own tools are bound can do without ours. */
	if (entry == NULL && hooks_are_installed(client->name))
		return;
	if (entry == NULL) {
		doctor_report(doctor, HEALTH_WARNING, "%s has no entry for signalbox in %s",
		    client->title, path);
	} else if (program != NULL && program_is_missing(program)) {
		doctor_report(doctor, HEALTH_FAILED, "%s starts %s, which is not there",
		    client->title, program);
	} else if (url != NULL && doctor_is_stale_hub_url(url, doctor->invocation->hub_url)) {
		doctor_report(doctor, HEALTH_WARNING, "%s connects to %s, and the hub is at %s",
		    client->title, url, doctor->invocation->hub_url);
	} else {
		doctor_report(doctor, HEALTH_OK, "%s is set up in %s", client->title, path);
		return;
	}
	doctor_report_fix(
	    doctor, "run `signalbox setup %s%s`", client->name, url != NULL ? " --http" : "");
}

static void
check_client(struct doctor *doctor, const struct setup_client *client)
{
	char *path = setup_client_file(client);
	struct error err;
	json_t *entry;

	if (setup_file_read(client, path, &entry, &err) == 0) {
		check_entry(doctor, client, path, entry);
	} else {
		doctor_report(doctor, HEALTH_WARNING, "%s: %s", client->title, err.message);
		doctor_report_fix(
		    doctor, "fix that file, then run `signalbox setup %s`", client->name);
	}
	json_decref(entry);
	free(path);
}

void
doctor_check_clients(struct doctor *doctor)
{
	bool any = false;

	for (const struct setup_client *client = setup_clients; client->name != NULL; client++) {
		if (setup_client_is_installed(client))
			check_client(doctor, client);
		any = any || setup_client_is_present(client);
	}
	if (!any)
		doctor_report(doctor, HEALTH_OK, "none that `signalbox setup` knows is installed");
}

static void
on_version_output(void *arg, UNUSED enum process_stream stream, const char *bytes, size_t length)
{
	struct version_query *query = arg;

	if (query->output.length < KIB(4))
		buf_append(&query->output, bytes, length);
}

static void
on_version_exit(void *query, UNUSED int exit_code)
{
	((struct version_query *)query)->done = true;
}

/* The first number that PROGRAM --version prints, or "". The caller frees it. */
static char *
version_of(struct client *client, const struct helper_search *search, const char *program)
{
	char **env = helper_environment(search, NULL);
	struct version_query query = { 0 };
	struct error ignored;
	struct process *process = process_start(client->base,
	    &(struct process_options){ .argv = (const char *[]){ program, "--version", NULL },
		.env = (const char *const *)env,
		.cwd = "/",
		.output = on_version_output,
		.exited = on_version_exit,
		.arg = &query },
	    &ignored);

	if (process != NULL) {
		client_wait_at_most(client, &query.done, DOCTOR_TIMEOUT_S);
		process_free(process);
	}
	process_stop_all();
	const char *number =
	    buf_text(&query.output) + strcspn(buf_text(&query.output), "0123456789");
	char *version = xstrndup(number, strspn(number, "0123456789."));

	buf_free(&query.output);
	shell_words_free(env);
	return version;
}

/* `oldest` may be NULL. */
static void
check_program(struct doctor *doctor, const char *name, const char *package, const char *oldest,
    const char *needed_by)
{
	const struct helper_search search = { .state_dir = doctor->invocation->state_dir };
	struct error err;
	char *path = helper_find(&search, name, &err);
	char *version = path != NULL ? version_of(&doctor->client, &search, path) : NULL;
	bool usable = path != NULL && strverscmp(version, oldest != NULL ? oldest : "0") >= 0;

	if (usable)
		doctor_report(doctor, HEALTH_OK, "%s %s at %s", name, version, path);
	else if (path == NULL)
		doctor_report(doctor, HEALTH_FAILED, "%s, and %s it", err.message, needed_by);
	else if (*version == '\0')
		doctor_report(doctor, HEALTH_FAILED, "%s does not tell its version", path);
	else
		doctor_report(doctor, HEALTH_FAILED, "%s is version %s, and %s %s or later", path,
		    version, needed_by, oldest);
	if (!usable)
		doctor_report_fix(doctor,
		    "install the package %s, and put it first on the agent's PATH", package);
	free(version);
	free(path);
}

void
doctor_check_programs(struct doctor *doctor)
{
	check_program(doctor, "bash", "bash", OLDEST_BASH, "terminals need");
	check_program(doctor, "rg", "ripgrep", NULL, "searching files needs");
}
