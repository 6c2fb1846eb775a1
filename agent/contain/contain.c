#include "agent/contain/contain.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/contain/backend.h"
#include "agent/contain/probe.h"
#include "agent/contain/scratch.h"
#include "lib/text.h"
#include "protocol/clients/settings.h"
#include "protocol/helper.h"

struct containment {
	const struct sandbox *sandbox;
	const char *state_dir;
	struct scratch *scratch;
	struct reach_plan *reach_plan;
	struct network *network;
	struct supervisor *supervisor;
	char *problem;
};

struct contained {
	struct confinement confinement;
	struct supervision *supervision; /* NULL once no process is left */
	bool started, released;
};

static int
probe(struct containment *containment, const char *closed_folder, struct error *err)
{
	struct contained *trial = contained_new(containment, NULL, "", err);
	int status = trial != NULL ? probe_run(trial->supervision, closed_folder, err) : -1;

	contained_release(trial);
	return status;
}

struct containment *
containment_new(struct event_base *base, const struct containment_options *options)
{
	struct containment *containment = xcalloc(1, sizeof(*containment));
	struct error err;

	containment->sandbox = options->sandbox;
	containment->state_dir = options->reach.state_dir;
	if (!sandbox_is_on(options->sandbox)) {
		containment->problem = xstrdup("there is no sandbox");
		return containment;
	}
	containment->scratch = scratch_new();
	containment->reach_plan = reach_plan_new(sandbox_plan(options->sandbox), &options->reach);
	containment->network = network_new(base, &options->network, &err);
	if (containment->network != NULL)
		containment->supervisor = supervisor_new(base, containment->network, &err);
	if (containment->supervisor == NULL ||
	    probe(containment, options->reach.state_dir, &err) == -1)
		containment->problem = xstrdup(err.message);
	return containment;
}

void
containment_free(struct containment *containment)
{
	if (containment == NULL)
		return;
	supervisor_free(containment->supervisor);
	network_free(containment->network);
	reach_plan_free(containment->reach_plan);
	scratch_free(containment->scratch);
	free(containment->problem);
	free(containment);
}

const char *
containment_problem(const struct containment *containment)
{
	return containment->problem;
}

void
containment_set_environment(struct containment *containment, const json_t *variables)
{
	if (containment->problem != NULL)
		return;
	reach_plan_set_environment(containment->reach_plan, variables);
	network_set_environment(containment->network, variables);
}

struct write_watch *
containment_watch_writes(struct containment *containment)
{
	if (containment->problem != NULL)
		return NULL;
	return write_watch_new(containment->supervisor, containment->sandbox);
}

static void
free_if_unused(struct contained *contained)
{
	struct confinement *confinement = &contained->confinement;

	if (contained->supervision != NULL || !contained->released)
		return;
	network_client_free(confinement->network);
	guards_free(confinement->guards);
	reach_free(confinement->reach);
	refusals_free(confinement->refusals);
	free(contained);
}

static void
on_ended(void *arg)
{
	struct contained *contained = arg;

	contained->supervision = NULL;
	free_if_unused(contained);
}

struct contained *
contained_new(
    struct containment *containment, const json_t *call, const char *command, struct error *err)
{
	if (containment->problem != NULL) {
		error_set(err, ERR_FAILED, "the command cannot be contained, so it did not run: %s",
		    containment->problem);
		return NULL;
	}
	struct contained *contained = xcalloc(1, sizeof(*contained));
	struct confinement *confinement = &contained->confinement;

	confinement->refusals = refusals_new();
	confinement->scratch = containment->scratch;
	confinement->reach =
	    reach_new(containment->reach_plan, json_object_get(call, "workspaces"));
	confinement->guards = guards_new(confinement->reach, confinement->refusals);
	confinement->network = network_client_new(containment->network, confinement->refusals);
	contained_set_call(contained, call, command);
	contained->supervision =
	    supervision_new(containment->supervisor, confinement, on_ended, contained, err);
	if (contained->supervision != NULL)
		return contained;
	contained_release(contained);
	return NULL;
}

void
contained_release(struct contained *contained)
{
	if (contained == NULL)
		return;
	contained_started(contained);
	contained_on_held(contained, NULL, NULL);
	contained->released = true;
	free_if_unused(contained);
}

void
contained_add_variables(const struct contained *contained, json_t *variables)
{
	reach_add_variables(contained->confinement.reach, variables);
	network_client_add_variables(contained->confinement.network, variables);
}

int
contained_enter(const struct contained *contained, struct error *err)
{
	if (supervision_enter(contained->supervision) == -1)
		return error_set(err, ERR_FAILED,
		    "the command cannot be contained, so it did not run: %s", strerror(errno));
	return 0;
}

void
contained_started(struct contained *contained)
{
	if (!contained->started && contained->supervision != NULL)
		supervision_close_entry(contained->supervision);
	contained->started = true;
}

void
contained_set_call(struct contained *contained, const json_t *call, const char *command)
{
	guards_begin(contained->confinement.guards);
	network_client_set_origin(
	    contained->confinement.network, json_object_get(call, "origin"), command);
}

void
contained_on_held(struct contained *contained, void (*changed)(void *arg, bool held), void *arg)
{
	network_client_on_held(contained->confinement.network, changed, arg);
}

char *
contained_take_note(struct contained *contained, bool failed)
{
	guards_settle(contained->confinement.guards);
	reach_settle(contained->confinement.reach);
	network_client_note_unanswered(contained->confinement.network);
	return refusals_take(contained->confinement.refusals, failed);
}

char *
contained_peek_note(const struct contained *contained)
{
	return refusals_peek(contained->confinement.refusals);
}

bool
containment_may_read(const struct containment *containment, const json_t *call, const char *path)
{
	if (containment->problem != NULL)
		return false;
	struct reach *reach =
	    reach_new(containment->reach_plan, json_object_get(call, "workspaces"));
	bool may = reach_may_read(reach, path) || reach_is_absent(reach, path);

	reach_free(reach);
	return may;
}

/* In a folder further down, some other program may be waiting for the file. */
static bool
is_free_temporary_name(const struct reach *reach, const char *path)
{
	char *folder = path_parent(path);
	char *own = getenv("TMPDIR") != NULL ? realpath(getenv("TMPDIR"), NULL) : NULL;
	bool is_temporary = text_equal(folder, own) || text_equal(folder, reach->tmpdir);
	struct stat info;

	for (const char *const *known = temporary_folders; *known != NULL; known++)
		is_temporary |= text_equal(folder, *known);
	free(own);
	free(folder);
	return is_temporary && lstat(path, &info) == -1 && errno == ENOENT;
}

bool
containment_is_scratch(const struct containment *containment, const char *path)
{
	if (containment->problem != NULL)
		return false;
	struct reach *reach = reach_new(containment->reach_plan, NULL);
	bool is_scratch = reach_region(reach, path) == REGION_SCRATCH &&
	    reach_may_read(reach, path) &&
	    (scratch_covers(containment->scratch, path) || is_free_temporary_name(reach, path) ||
		(reach->caches != NULL && path_is_within(path, reach->caches)));

	reach_free(reach);
	return is_scratch;
}

void
containment_keep_scratch(const struct containment *containment, const char *path)
{
	if (containment_is_scratch(containment, path))
		scratch_note(containment->scratch,
		    &(struct change){ .kind = CHANGE_OPEN, .at.path = path }, false);
}

/* Without a sandbox there is no survey, and the policy goes by names alone but for these. */
static bool
is_client_setting(const struct containment *containment, const char *path)
{
	const struct plan *plan = sandbox_plan(containment->sandbox);
	struct path_set files = { 0 };
	bool is_setting = false;

	client_settings_find(&(struct client_settings_search){
	    plan->home, containment->state_dir, .found = path_set_collect, .found_arg = &files });
	for (size_t i = 0; i < files.count; i++)
		is_setting |= path_is_within(path, files.items[i]) &&
		    !path_is_within(plan->root, files.items[i]);
	path_set_clear(&files);
	return is_setting;
}

bool
containment_guards(const struct containment *containment, const char *path)
{
	if (containment->reach_plan == NULL)
		return is_client_setting(containment, path);
	struct reach *reach = reach_new(containment->reach_plan, NULL);
	bool is_guarded =
	    reach_region(reach, path) != REGION_WORKSPACE || guards_cover(reach, path);

	reach_free(reach);
	return is_guarded;
}
