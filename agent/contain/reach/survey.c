#include "agent/contain/reach/survey.h"

#include <dirent.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/tables.h"
#include "protocol/helper.h"
#include "protocol/secrets/secrets.h"

#define FIRST_PERSON_UID 1000
#define MAX_ACCOUNTS 1024

/* Programs in another checkout that a project may share. */
#define INSTALLED_PACKAGES ".venv venv node_modules"

static struct timespec
change_time(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? info.st_ctim : (struct timespec){ 0 };
}

void
survey_watch(struct survey *survey, const char *path)
{
	size_t at = survey->watched.count;

	path_set_add(&survey->watched, path);
	if (survey->watched.count == at)
		return;
	survey->changed = xreallocarray(survey->changed, at + 1, sizeof(struct timespec));
	survey->changed[at] = change_time(path);
}

bool
survey_is_current(const struct survey *survey)
{
	for (size_t i = 0; i < survey->watched.count; i++) {
		struct timespec now = change_time(survey->watched.items[i]);

		if (now.tv_sec != survey->changed[i].tv_sec ||
		    now.tv_nsec != survey->changed[i].tv_nsec)
			return false;
	}
	return survey->marks.count > 0;
}

bool
survey_exists(struct survey *survey, const char *path)
{
	char *folder = path_parent(path);
	struct stat info;

	while (!path_set_has(&survey->watched, folder) && access(folder, F_OK) == -1) {
		char *parent = path_parent(folder);

		free(folder);
		folder = parent;
	}
	survey_watch(survey, folder);
	free(folder);
	return lstat(path, &info) == 0;
}

bool
survey_is_writable(const struct survey *survey, const char *real)
{
	return mark_is_writable(marks_find(&survey->marks, real));
}

bool
survey_holds_home(const struct survey *survey, const char *real)
{
	return path_is_within(survey->sandboxed->home, real);
}

bool
survey_distrusts(const struct survey *survey, const char *real)
{
	return survey_is_writable(survey, real) || path_set_covers(&survey->others, real) ||
	    path_is_within(real, survey->all_caches);
}

/* As in a workspace that is no longer served. Its contained commands had no part of the home
 * folder. */
static bool
was_writable(const struct survey *survey, const char *link)
{
	const struct helper_search search = { .state_dir = survey->options->state_dir };
	char *folder = path_parent(link);
	bool was = !helper_trusts(&search, folder) && helper_trusts(&search, survey->places.home);

	free(folder);
	return was;
}

/* Pins the links on the way, and clears `trusted` if a command could have made one. */
static char *
follow(struct survey *survey, const char *path, bool *trusted)
{
	struct path_set links = { 0 };
	char *real = path_follow("/", path, path_set_collect, &links);

	for (size_t i = 0; i < links.count; i++)
		if (survey_distrusts(survey, links.items[i]) ||
		    (!path_set_has(&survey->links, links.items[i]) &&
			was_writable(survey, links.items[i])))
			*trusted = false;
		else
			path_set_add(&survey->links, links.items[i]);
	path_set_clear(&links);
	return real;
}

char *
survey_follow(struct survey *survey, const char *path)
{
	bool trusted = true;
	char *real = survey_exists(survey, path) ? follow(survey, path, &trusted) : NULL;

	if (trusted)
		return real;
	free(real);
	return NULL;
}

bool
survey_may_open(const struct survey *survey, const char *real)
{
	return marks_find(&survey->marks, real)->exposure != OPENS_SECRET &&
	    !survey_holds_home(survey, real) &&
	    path_set_first_within(&survey->broad, real) == NULL &&
	    !path_is_within(real, survey->all_caches) && !path_is_within(real, "/dev");
}

bool
survey_is_projects_own(const struct survey *survey, const char *real)
{
	const struct mark *mark = marks_find(&survey->marks, real);

	return mark_is_writable(mark) &&
	    !(survey_holds_home(survey, mark->path) &&
		path_is_within(real, survey->sandboxed->home));
}

void
survey_open(struct survey *survey, const char *path)
{
	char *real = survey_follow(survey, path);

	if (real != NULL && survey_may_open(survey, real) &&
	    !survey_is_projects_own(survey, real) && survey->marks.count < SURVEY_MAX_DISCOVERED)
		marks_set(&survey->marks, real, OPENS_ALL, REGION_CLOSED);
	free(real);
}

/* Where the name itself lies, if it is a link. */
static char *
own_place(const char *path)
{
	char *parent = path_parent(path), *folder = path_follow("/", parent, NULL, NULL);
	char *place = path_join(folder, strrchr(path, '/') + 1);

	free(folder);
	free(parent);
	return place;
}

char *
survey_follow_and_fix(struct survey *survey, const char *path, bool *trusted)
{
	if (!survey_exists(survey, path) && !survey_is_writable(survey, path))
		return NULL;
	char *place = own_place(path), *real = follow(survey, path, trusted);

	if (strcmp(place, real) != 0 && survey_is_writable(survey, place))
		marks_set(&survey->marks, place, OPENS_ALL, REGION_CLOSED);
	free(place);
	if (!path_is_within(survey->sandboxed->root, real) && !survey_holds_home(survey, real) &&
	    !path_is_within(real, "/dev"))
		return real;
	free(real);
	return NULL;
}

void
survey_close(struct survey *survey, const char *path, enum exposure exposure)
{
	bool trusted = true;
	char *real = survey_follow_and_fix(survey, path, &trusted);

	if (real != NULL)
		marks_set(&survey->marks, real, exposure, REGION_CLOSED);
	free(real);
}

/* Unlike credentials, such a folder may hold the workspace, or be one that commands can write. */
static void
close_private(struct survey *survey, const char *path)
{
	char *real = access(path, F_OK) == 0 ? path_follow("/", path, NULL, NULL) : NULL;

	if (real != NULL && strcmp(marks_find(&survey->marks, real)->path, real) != 0 &&
	    !path_is_within(real, survey->sandboxed->root))
		marks_set(&survey->marks, real, OPENS_NOTHING, REGION_CLOSED);
	free(real);
}

void
survey_each_place(
    struct survey *survey, const char *list, void (*visit)(struct survey *, const char *))
{
	for (char *place; (place = places_next(&list, " ")) != NULL; free(place)) {
		char *path = places_locate(&survey->places, place);

		if (path != NULL)
			visit(survey, path);
		free(path);
	}
}

static void
mark_system(struct survey *survey, const char *list, enum exposure exposure)
{
	for (char *path; (path = places_next(&list, " ")) != NULL; free(path)) {
		char *real = path_follow("/", path, NULL, NULL);

		if (strcmp(real, path) == 0)
			marks_set(&survey->marks, path, exposure, REGION_CLOSED);
		free(real);
	}
}

/* A service's home may be any folder, so none counts that lies in the system or a project. */
static void
close_home_of(struct survey *survey, const struct passwd *account)
{
	const struct mark *mark = marks_find(&survey->marks, account->pw_dir);

	if (account->pw_uid == geteuid() && survey->account_home == NULL)
		survey->account_home = xstrdup(account->pw_dir);
	if (mark->exposure != OPENS_ALL ||
	    (mark->length > 1 && !survey_holds_home(survey, mark->path)))
		return;
	char *real = path_follow("/", account->pw_dir, NULL, NULL);

	if (path_is_folder(real) && !survey_holds_home(survey, real) &&
	    strcmp(marks_find(&survey->marks, real)->path, real) != 0)
		marks_set(&survey->marks, real, OPENS_NOTHING, REGION_CLOSED);
	free(real);
}

/* The file alone: to ask a directory service may take long. */
static void
close_other_homes(struct survey *survey)
{
	FILE *accounts = fopen("/etc/passwd", "re");
	const struct passwd *account;

	if (accounts == NULL)
		return;
	for (int i = 0; i < MAX_ACCOUNTS && (account = fgetpwent(accounts)) != NULL; i++)
		if ((account->pw_uid >= FIRST_PERSON_UID || account->pw_uid == 0 ||
			account->pw_uid == geteuid()) &&
		    account->pw_dir[0] == '/')
			close_home_of(survey, account);
	fclose(accounts);
}

static void
mark_readable(struct survey *survey)
{
	const struct plan *plan = survey->sandboxed;

	for (const char *const *it = survey->options->readable; it != NULL && *it != NULL; it++) {
		char *path = path_absolute(*it, plan->root, plan->home);
		char *real = survey_follow(survey, path);

		if (real != NULL && !survey_is_writable(survey, real))
			marks_set(&survey->marks, real, OPENS_ALL, REGION_CLOSED);
		free(real);
		free(path);
	}
}

static void
mark_own(struct survey *survey)
{
	const char *root = survey->sandboxed->root, *git = survey->git_directory;

	marks_set(&survey->marks, root, OPENS_ALL, REGION_WORKSPACE);
	if (git != NULL && !path_is_within(git, root))
		marks_set(&survey->marks, git, OPENS_ALL, REGION_WORKSPACE);
	if (survey->own_caches != NULL)
		marks_set(&survey->marks, survey->own_caches, OPENS_ALL, REGION_SCRATCH);
}

static void
mark_writable(struct survey *survey)
{
	const struct plan *plan = survey->sandboxed;

	for (size_t i = 0; i < plan->temporary.count; i++)
		if (!path_is_within(plan->temporary.items[i], plan->root))
			marks_set(
			    &survey->marks, plan->temporary.items[i], OPENS_ALL, REGION_SCRATCH);
	close_private(survey, plan->home);
	mark_own(survey);
}

/* The person's own choice, also inside a temporary folder, where it brings the guards. */
static void
mark_further_writable(struct survey *survey)
{
	const struct plan *plan = survey->sandboxed;

	for (const char *const *it = survey->options->writable; it != NULL && *it != NULL; it++) {
		char *path = path_absolute(*it, plan->root, plan->home);
		char *real = path_follow("/", path, NULL, NULL);

		if (path_set_has(&plan->writable, real))
			marks_set(&survey->marks, real, OPENS_ALL, REGION_WORKSPACE);
		free(real);
		free(path);
	}
}

void
survey_close_secret_entries(struct survey *survey, const char *folder)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;

	if (listing == NULL)
		return;
	survey_watch(survey, folder);
	for (int i = 0; i < SURVEY_MAX_ENTRIES && (entry = readdir(listing)) != NULL; i++) {
		char *path = path_join(folder, entry->d_name);

		if (entry->d_type != DT_LNK && secrets_in_file(entry->d_name) &&
		    survey->marks.count < SURVEY_MAX_MARKS &&
		    marks_find(&survey->marks, path)->exposure == OPENS_ALL)
			survey_close(survey, path, OPENS_SECRET);
		free(path);
	}
	closedir(listing);
}

static void
mark_project(struct survey *survey, const char *root)
{
	const char *list = INSTALLED_PACKAGES;

	if (marks_find(&survey->marks, root)->region == REGION_WORKSPACE ||
	    !survey_may_open(survey, root))
		return;
	marks_set(&survey->marks, root, OPENS_PROJECT, REGION_CLOSED);
	for (char *name; (name = places_next(&list, " ")) != NULL; free(name)) {
		char *path = path_join(root, name);

		survey_watch(survey, path);
		if (!survey_is_writable(survey, path) && path_is_folder(path))
			marks_set(&survey->marks, path, OPENS_ALL, REGION_CLOSED);
		free(path);
	}
}

static const char *
listed_workspace(const struct survey *survey, const char *kind, size_t index)
{
	return json_string_value(json_array_get(json_object_get(survey->workspaces, kind), index));
}

/*
 * It is there to be worked in. No command made the checkout around the workspace, nor the main one,
 * so their guarded files are the person's.
 */
static void
mark_temporary_checkout(struct survey *survey, const char *root)
{
	if (path_is_within(survey->sandboxed->root, root) ||
	    (survey->git_directory != NULL && path_is_within(survey->git_directory, root)))
		marks_set(&survey->marks, root, OPENS_ALL, REGION_WORKSPACE);
	survey_close_secret_entries(survey, root);
}

static void
mark_projects(struct survey *survey)
{
	const char *root;

	for (size_t i = 0; (root = listed_workspace(survey, "visible", i)) != NULL; i++)
		if (root[0] == '/')
			mark_project(survey, root);
	for (size_t i = 0; i < survey->worktrees->count; i++) {
		root = survey->worktrees->items[i];
		if (marks_find(&survey->marks, root)->region == REGION_SCRATCH)
			mark_temporary_checkout(survey, root);
		else
			mark_project(survey, root);
	}
}

static void
hide(struct survey *survey)
{
	const struct plan *plan = survey->sandboxed;
	const char *root;

	for (size_t i = 0; (root = listed_workspace(survey, "hidden", i)) != NULL; i++) {
		if (root[0] != '/' || strcmp(root, plan->root) == 0)
			continue;
		/* Toolchains are no part of a workspace that holds the home folder. */
		for (size_t j = 0; j < survey->marks.count && !survey_holds_home(survey, root);
		     j++) {
			struct mark *mark = &survey->marks.items[j];

			if (path_is_within(mark->path, root) && mark->region != REGION_WORKSPACE &&
			    !(path_is_within(mark->path, plan->root) &&
				path_is_within(plan->root, root)))
				*mark = (struct mark){ mark->path, mark->length, OPENS_SECRET };
		}
		marks_set(&survey->marks, root,
		    survey_holds_home(survey, root) ? OPENS_NOTHING : OPENS_SECRET, REGION_CLOSED);
	}
	marks_remove_within(&survey->marks, survey->all_caches);
	marks_set(&survey->marks, survey->all_caches, OPENS_NOTHING, REGION_CLOSED);
	mark_own(survey);
	for (size_t i = 0; i < plan->hidden.count; i++) {
		marks_remove_within(&survey->marks, plan->hidden.items[i]);
		marks_set(&survey->marks, plan->hidden.items[i], OPENS_SECRET, REGION_CLOSED);
	}
}

static void
add_broad(struct survey *survey, const char *path)
{
	char *real = path_follow("/", path, NULL, NULL);

	path_set_add(&survey->broad, real);
	free(real);
}

static void
add_others(struct survey *survey, const char *kind)
{
	const char *root;

	for (size_t i = 0; (root = listed_workspace(survey, kind, i)) != NULL; i++)
		if (!survey_holds_home(survey, root))
			path_set_add(&survey->others, root);
}

/* A later mark replaces an earlier one on the same path. */
void
survey_run(struct survey *survey)
{
	survey_each_place(survey, broad_folders, add_broad);
	add_others(survey, "visible");
	add_others(survey, "hidden");
	marks_set(&survey->marks, "/", OPENS_ALL, REGION_CLOSED);
	mark_system(survey, system_folders, OPENS_ALL);
	mark_system(survey, public_folders, OPENS_PUBLIC);
	mark_writable(survey);
	survey_each_place(survey, private_folders, close_private);
	close_other_homes(survey);
	/* Before the home folder, whose credentials stay closed; and again, for those it names. */
	mark_further_writable(survey);
	mark_readable(survey);
	survey_home(survey);
	mark_projects(survey);
	survey_ancestors(survey);
	mark_readable(survey);
	mark_further_writable(survey);
	hide(survey);
}

void
survey_clear(struct survey *survey)
{
	marks_clear(&survey->marks);
	path_set_clear(&survey->links);
	path_set_clear(&survey->blanks);
	path_set_clear(&survey->broad);
	path_set_clear(&survey->others);
	path_set_clear(&survey->watched);
	free(survey->changed);
	free(survey->account_home);
	*survey = (struct survey){ 0 };
}
