#include "agent/contain/reach/reach.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/own_caches.h"
#include "agent/contain/reach/pnpm.h"
#include "agent/contain/reach/survey.h"
#include "agent/contain/reach/tables.h"
#include "agent/contain/reach/worktrees.h"
#include "agent/sandbox/git.h"
#include "lib/text.h"
#include "protocol/clients/settings.h"
#include "protocol/secrets/secrets.h"

/* Callers who see different workspaces take turns. */
#define KEPT_SURVEYS 4

/* With what it was made for. */
struct kept_survey {
	struct survey survey;
	json_t *workspaces;
	char *git_directory, *caches;
	size_t hidden_count;
};

struct reach_plan {
	const struct plan *sandboxed;
	struct reach_options options;
	json_t *variables;
	char *git_directory; /* as it was found at the start, before any command could steer that */
	char *own_folder;    /* of own_caches.h */
	char *tmpdir;
	struct path_set worktrees;

	struct kept_survey surveys[KEPT_SURVEYS];
	size_t next_survey;

	pthread_t sweeper;
	bool sweeps;
	atomic_bool stop;
};

static void
forget(struct kept_survey *kept)
{
	survey_clear(&kept->survey);
	json_decref(kept->workspaces);
	free(kept->git_directory);
	free(kept->caches);
	*kept = (struct kept_survey){ 0 };
}

static void
forget_surveys(struct reach_plan *plan)
{
	for (size_t i = 0; i < KEPT_SURVEYS; i++)
		forget(&plan->surveys[i]);
}

static void *
sweep(void *arg)
{
	struct reach_plan *plan = arg;

	own_caches_remove_unused(plan->sandboxed->contained_caches, plan->own_folder, &plan->stop);
	return NULL;
}

/* A repository of the home folder holds the person's settings, and is not this project's. */
static char *
find_git_directory(const struct plan *sandboxed)
{
	char *checkout = worktrees_checkout(sandboxed->root);
	bool is_projects = checkout != NULL &&
	    (!path_is_within(sandboxed->home, checkout) ||
		path_is_within(sandboxed->home, sandboxed->root));

	free(checkout);
	return is_projects ? git_directory(sandboxed->root) : NULL;
}

struct reach_plan *
reach_plan_new(const struct plan *sandboxed, const struct reach_options *options)
{
	struct reach_plan *plan = xmalloc(sizeof(*plan));

	*plan = (struct reach_plan){ .sandboxed = sandboxed,
		.options = *options,
		.git_directory = find_git_directory(sandboxed),
		.own_folder = own_caches_locate(sandboxed->contained_caches, sandboxed->root) };
	plan->sweeps = path_is_folder(sandboxed->contained_caches) &&
	    pthread_create(&plan->sweeper, NULL, sweep, plan) == 0;
	return plan;
}

void
reach_plan_free(struct reach_plan *plan)
{
	if (plan == NULL)
		return;
	if (plan->tmpdir != NULL)
		own_caches_remove(plan->tmpdir, &plan->stop);
	atomic_store(&plan->stop, true);
	if (plan->sweeps)
		pthread_join(plan->sweeper, NULL);
	forget_surveys(plan);
	path_set_clear(&plan->worktrees);
	json_decref(plan->variables);
	free(plan->git_directory);
	free(plan->own_folder);
	free(plan->tmpdir);
	free(plan);
}

void
reach_plan_set_environment(struct reach_plan *plan, const json_t *variables)
{
	forget_surveys(plan);
	json_decref(plan->variables);
	plan->variables = json_deep_copy(variables);
}

/* `git init` may have made one since the start. */
static char *
current_git_directory(const struct reach_plan *plan)
{
	char *own = path_join(plan->sandboxed->root, ".git");
	struct stat info;

	if (lstat(own, &info) == 0 && S_ISDIR(info.st_mode) &&
	    (plan->git_directory == NULL || git_has_dot_git(plan->sandboxed->root)))
		return own;
	free(own);
	return xstrdup_or_null(plan->git_directory);
}

/* It is granted whole, so a program that is built there can run at once. */
static const char *
use_tmpdir(struct reach_plan *plan)
{
	if (plan->tmpdir != NULL && path_is_folder(plan->tmpdir))
		return plan->tmpdir;
	free(plan->tmpdir);
	plan->tmpdir = NULL;
	if (plan->sandboxed->tmpdir == NULL)
		return NULL;
	char *folder = path_join(plan->sandboxed->tmpdir, "signalbox-XXXXXX");

	plan->tmpdir = xstrdup_or_null(mkdtemp(folder));
	free(folder);
	/* Root's commands may become other users. One may have put a link there by now. */
	int fd = plan->tmpdir != NULL && geteuid() == 0
	    ? open(plan->tmpdir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
	    : -1;
	if (fd != -1) {
		fchmod(fd, 01777);
		close(fd);
	}
	return plan->tmpdir;
}

static void
use_caches(struct reach_plan *plan, struct reach *reach)
{
	if (own_caches_use(plan->own_folder, reach->root)) {
		reach->caches = path_join(plan->own_folder, OWN_CACHES_FILES);
		reach->ways = path_join(plan->own_folder, OWN_CACHES_WAYS);
	}
}

static bool
same_text(const char *a, const char *b)
{
	return a == b || text_equal(a, b);
}

static struct kept_survey *
find_survey(struct reach_plan *plan, const json_t *workspaces)
{
	for (struct kept_survey *kept = plan->surveys; kept < plan->surveys + KEPT_SURVEYS; kept++)
		if (workspaces == kept->workspaces || json_equal(workspaces, kept->workspaces))
			return kept;
	return &plan->surveys[plan->next_survey++ % KEPT_SURVEYS];
}

static const struct survey *
current_survey(struct reach_plan *plan, const struct reach *reach, const json_t *workspaces)
{
	struct kept_survey *kept = find_survey(plan, workspaces);

	if ((workspaces == kept->workspaces || json_equal(workspaces, kept->workspaces)) &&
	    same_text(reach->git_directory, kept->git_directory) &&
	    same_text(reach->caches, kept->caches) &&
	    kept->hidden_count == plan->sandboxed->hidden.count && survey_is_current(&kept->survey))
		return &kept->survey;
	forget(kept);
	*kept = (struct kept_survey){ .workspaces = json_deep_copy(workspaces),
		.git_directory = xstrdup_or_null(reach->git_directory),
		.caches = xstrdup_or_null(reach->caches),
		.hidden_count = plan->sandboxed->hidden.count };
	kept->survey = (struct survey){ .sandboxed = plan->sandboxed,
		.options = &plan->options,
		.places = { plan->sandboxed->home, plan->variables },
		.workspaces = kept->workspaces,
		.git_directory = kept->git_directory,
		.worktrees = &plan->worktrees,
		.all_caches = plan->sandboxed->contained_caches,
		.own_caches = kept->caches };
	worktrees_find(&kept->survey, &plan->worktrees);
	survey_run(&kept->survey);
	return &kept->survey;
}

/* Of the paths that clients read hooks from, only those that a command could write matter. */
static void
keep_writable(const struct reach *reach, const struct path_set *found, struct path_set *kept)
{
	for (size_t i = 0; i < found->count; i++)
		if (mark_is_writable(marks_find(&reach->marks, found->items[i])) &&
		    !path_is_within(reach->root, found->items[i]))
			path_set_add(kept, found->items[i]);
}

static void
find_client_settings(struct reach *reach)
{
	struct path_set files = { 0 }, links = { 0 };

	client_settings_find(&(struct client_settings_search){ reach->home, reach->state_dir,
	    reach->places.variables, path_set_collect, path_set_collect, &files, &links });
	keep_writable(reach, &files, &reach->client_settings);
	keep_writable(reach, &links, &reach->client_links);
	path_set_clear(&files);
	path_set_clear(&links);
}

struct reach *
reach_new(struct reach_plan *plan, const json_t *workspaces)
{
	const struct plan *sandboxed = plan->sandboxed;
	struct reach *reach = xmalloc(sizeof(*reach));

	*reach = (struct reach){ .root = xstrdup(sandboxed->root),
		.home = xstrdup(sandboxed->home),
		.git_directory = current_git_directory(plan),
		.state_dir = plan->options.state_dir,
		.pnpm_records = pnpm_records_new() };
	reach->places = (struct places){ reach->home, json_incref(plan->variables) };
	use_caches(plan, reach);
	const struct survey *survey = current_survey(plan, reach, workspaces);

	marks_copy(&reach->marks, &survey->marks);
	path_set_copy(&reach->links, &survey->links);
	path_set_copy(&reach->blanks, &survey->blanks);
	path_set_copy(&reach->others, &survey->others);
	plan_copy(&reach->sandboxed, sandboxed);
	if (sandboxed->tmpdir != NULL && marks_restrict(&reach->marks, sandboxed->tmpdir))
		reach->tmpdir = xstrdup_or_null(use_tmpdir(plan));
	if (reach->tmpdir != NULL)
		marks_set(&reach->marks, reach->tmpdir, OPENS_ALL,
		    marks_find(&reach->marks, reach->tmpdir)->region);
	marks_finish(&reach->marks);
	find_client_settings(reach);
	clock_gettime(CLOCK_REALTIME, &reach->made);
	return reach;
}

void
reach_free(struct reach *reach)
{
	reach_settle(reach);
	pnpm_records_free(reach->pnpm_records);
	marks_clear(&reach->marks);
	path_set_clear(&reach->links);
	path_set_clear(&reach->blanks);
	path_set_clear(&reach->others);
	path_set_clear(&reach->client_settings);
	path_set_clear(&reach->client_links);
	plan_clear(&reach->sandboxed);
	json_decref((json_t *)reach->places.variables);
	free(reach->root);
	free(reach->home);
	free(reach->git_directory);
	free(reach->caches);
	free(reach->ways);
	free(reach->tmpdir);
	free(reach);
}

void
reach_add_variables(const struct reach *reach, json_t *variables)
{
	if (reach->caches != NULL)
		own_caches_add_variables(reach->caches, &reach->places, variables);
	if (reach->tmpdir != NULL) {
		json_object_set_new(variables, "TMPDIR", json_string_nocheck(reach->tmpdir));
		json_object_set_new(variables, "TMUX_TMPDIR", json_string_nocheck(reach->tmpdir));
	}
}

void
reach_settle(const struct reach *reach)
{
	pnpm_restore_records(reach);
}

/* Git looks upward for a repository, or a bare one, and obeys its settings. */
static bool
is_repository_above(const char *root, const char *path)
{
	size_t shared = 0;

	for (size_t i = 0; path[i] != '\0' && path[i] == root[i]; i++)
		if (path[i] == '/')
			shared = i;
	return !path_is_within(root, path) &&
	    (path_is_within(path + shared, "/.git") || path_is_within(path + shared, "/HEAD"));
}

static bool
is_above_a_workspace(const struct reach *reach, const char *path)
{
	for (size_t i = 0; i < reach->others.count; i++)
		if (is_repository_above(reach->others.items[i], path))
			return true;
	return is_repository_above(reach->root, path);
}

enum region
reach_region(const struct reach *reach, const char *path)
{
	const struct mark *mark = marks_find(&reach->marks, path);

	if (plan_guards(&reach->sandboxed, path))
		return REGION_CLOSED;
	if (mark->region == REGION_WORKSPACE ||
	    (mark->region == REGION_SCRATCH && !is_above_a_workspace(reach, path) &&
		!path_set_covers(&reach->client_settings, path)))
		return mark->region;
	return plan_access(&reach->sandboxed, path) & ACCESS_WRITE ? REGION_SANDBOXED
								   : REGION_CLOSED;
}

bool
reach_is_pinned(const struct reach *reach, const char *path)
{
	for (size_t i = 0; i < reach->marks.count; i++)
		if (path_is_within(reach->marks.items[i].path, path))
			return true;
	/* In the workspace the guards see to this, and give the reason. */
	if ((path_set_first_within(&reach->client_settings, path) != NULL ||
		path_set_first_within(&reach->client_links, path) != NULL) &&
	    marks_find(&reach->marks, path)->region == REGION_SCRATCH)
		return true;
	return path_set_first_within(&reach->links, path) != NULL ||
	    plan_pins(&reach->sandboxed, path);
}

/* Whether every user may read it, and enter each folder from the mark down to it. It may be
 * missing. */
static bool
is_public(const struct mark *mark, const char *path)
{
	char *here = xstrdup(path);
	struct stat info;
	bool is_open = lstat(here, &info) == 0 ? info.st_mode & S_IROTH : errno == ENOENT;

	for (char *slash; is_open && (slash = strrchr(here, '/')) > here + mark->length;) {
		*slash = '\0';
		is_open = lstat(here, &info) == 0 ? info.st_mode & S_IXOTH : errno == ENOENT;
	}
	free(here);
	return is_open;
}

bool
reach_is_filtered(const struct reach *reach, const char *path)
{
	const struct mark *mark = marks_find(&reach->marks, path);

	/* A remote's address may hold a token. */
	return mark->exposure == OPENS_FILTERED ||
	    (mark->exposure == OPENS_PROJECT && strstr(path, "/.git/") != NULL &&
		text_ends_with(path, "/config"));
}

bool
reach_may_read(const struct reach *reach, const char *path)
{
	const struct mark *mark = marks_find(&reach->marks, path);

	if (mark->exposure == OPENS_PUBLIC)
		return is_public(mark, path);
	if (mark->exposure == OPENS_PROJECT)
		return !secrets_in_file(path + mark->length) && !reach_is_filtered(reach, path);
	return mark->exposure == OPENS_ALL;
}

bool
reach_is_absent(const struct reach *reach, const char *path)
{
	const char *const lists[] = { toolchains, persons_caches, skill_folders, plugin_caches };
	bool is_absent = false;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const char *list = lists[i];

		for (char *place; !is_absent && (place = places_next(&list, " ")) != NULL;
		     free(place)) {
			char *folder = places_locate(&reach->places, place);

			is_absent = folder != NULL && path_is_within(path, folder) &&
			    access(folder, F_OK) == -1 && errno == ENOENT;
			free(folder);
		}
	}
	return is_absent;
}
