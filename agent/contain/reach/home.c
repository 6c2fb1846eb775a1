/* The survey of the home folder: what is opened in it, and what stays closed even if it is served.
 */
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/reach/settings.h"
#include "agent/contain/reach/survey.h"
#include "agent/contain/reach/tables.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "protocol/secrets/credentials.h"
#include "protocol/secrets/secrets.h"

#define MAX_INCLUDED_SETTINGS 32

static void
close_secret(struct survey *survey, const char *path)
{
	survey_close(survey, path, OPENS_SECRET);
}

static void
close_quietly(struct survey *survey, const char *path)
{
	survey_close(survey, path, OPENS_NOTHING);
}

/* It stays as readable as it is. */
static void
keep_unwritten(struct survey *survey, const char *path)
{
	bool trusted = true;
	char *real = survey_follow_and_fix(survey, path, &trusted);

	if (real != NULL && survey_is_writable(survey, real))
		marks_set(&survey->marks, real, OPENS_ALL, REGION_CLOSED);
	free(real);
}

/* The person's tools run what is there, also if they keep it in a temporary folder. */
static void
add_cache(struct survey *survey, const char *path)
{
	survey_open(survey, path);
	if (marks_find(&survey->marks, path)->region == REGION_SCRATCH)
		keep_unwritten(survey, path);
}

static void
add_start_file(struct survey *survey, const char *path)
{
	char *real =
	    survey_exists(survey, path) ? path_follow("/", path, NULL, NULL) : xstrdup(path);

	/* People export tokens there. */
	if (survey_is_projects_own(survey, real))
		keep_unwritten(survey, path);
	else
		close_quietly(survey, path);
	if (access(real, F_OK) == 0)
		path_set_add(&survey->blanks, real);
	free(real);
}

/* Returns where it is, if its contents may lead to more. */
static char *
add_settings_file(struct survey *survey, const char *path)
{
	bool trusted = true;
	char *real = survey_follow_and_fix(survey, path, &trusted);

	if (real == NULL)
		return NULL;
	const struct mark *mark = marks_find(&survey->marks, real);
	bool narrows = mark->exposure == OPENS_ALL, own = survey_is_projects_own(survey, real);

	trusted = trusted && survey_may_open(survey, real);
	/* Should it stay closed, git would give up. */
	path_set_add(&survey->blanks, real);
	/* Git would commit a filtered copy of the workspace's own file. */
	if (own && mark->region == REGION_WORKSPACE)
		marks_set(&survey->marks, real, OPENS_ALL, REGION_CLOSED);
	else if (narrows || trusted)
		marks_set(&survey->marks, real, OPENS_FILTERED, REGION_CLOSED);
	if (trusted && !own && !path_set_covers(&survey->others, real))
		return real;
	free(real);
	return NULL;
}

struct references {
	struct survey *survey;
	char *folder;
	struct path_set files;
};

static void
add_reference(void *arg, const char *name, bool is_settings)
{
	struct references *references = arg;
	char *path = path_absolute(name, references->folder, references->survey->places.home);

	if (!is_settings)
		survey_open(references->survey, path);
	else if (references->files.count < MAX_INCLUDED_SETTINGS)
		path_set_add(&references->files, path);
	free(path);
}

static void
add_settings(struct survey *survey, const char *path)
{
	struct references references = { .survey = survey };

	path_set_add(&references.files, path);
	for (size_t i = 0; i < references.files.count; i++) {
		char *real = add_settings_file(survey, references.files.items[i]);
		struct buf text = { 0 };
		struct stat info;
		struct error ignored;

		if (real == NULL)
			continue;
		survey_watch(survey, real);
		references.folder = path_parent(references.files.items[i]);
		if (stat(real, &info) == 0 && S_ISREG(info.st_mode) &&
		    file_read(real, SETTINGS_MAX_BYTES, &text, &ignored) == 0)
			settings_references(buf_text(&text), add_reference, &references);
		buf_free(&text);
		free(references.folder);
		free(real);
	}
	path_set_clear(&references.files);
}

/* In a home folder that is open, a hidden folder that holds anything known is no project. */
static void
close_hidden_folder(struct survey *survey, const char *path)
{
	const char *home = survey->places.home;
	const char *name = path + (strcmp(home, "/") == 0 ? 0 : strlen(home));

	if (!path_is_within(path, home) || !text_starts_with(name, "/.") ||
	    text_starts_with(name, "/./") || strchr(name + 1, '/') == NULL)
		return;
	char *top = xstrndup(path, (size_t)(strchr(name + 1, '/') - path));
	if (!mark_is_closed(marks_find(&survey->marks, top)))
		close_quietly(survey, top);
	free(top);
}

static void
open_skill_folder(struct survey *survey, const char *folder)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;

	survey_open(survey, folder);
	for (int i = 0;
	     listing != NULL && i < SURVEY_MAX_ENTRIES && (entry = readdir(listing)) != NULL; i++) {
		char *skill = path_join(folder, entry->d_name);

		if (entry->d_type == DT_LNK)
			survey_open(survey, skill);
		free(skill);
	}
	if (listing != NULL) {
		survey_watch(survey, folder);
		closedir(listing);
	}
}

static void
open_skills(struct survey *survey)
{
	const char *setting = survey->options->skills_dir;

	survey_each_place(survey, skill_folders, open_skill_folder);
	if (setting == NULL)
		setting = getenv("LMSTUDIO_AGENT_SKILLS_DIR");
	if (setting == NULL || *setting == '\0')
		return;
	char *cwd = getcwd(NULL, 0);
	char *folder = path_absolute(setting, cwd != NULL ? cwd : "/", survey->places.home);

	open_skill_folder(survey, folder);
	free(folder);
	free(cwd);
}

static bool
is_unreadable(const struct survey *survey, const char *real)
{
	const struct mark *mark = marks_find(&survey->marks, real);

	return mark_is_closed(mark) ||
	    (mark->exposure == OPENS_PROJECT && secrets_in_file(real + mark->length));
}

static void
open_inherited(struct survey *survey, const char *folder, const char *list, enum exposure exposure)
{
	for (char *name; (name = places_next(&list, " ")) != NULL; free(name)) {
		char *path = path_join(folder, name), *real = survey_follow(survey, path);

		if (real != NULL && survey_may_open(survey, real) && !path_is_folder(real) &&
		    is_unreadable(survey, real))
			marks_set(&survey->marks, real, exposure, REGION_CLOSED);
		free(real);
		free(path);
	}
}

/* Tools that see such a file and cannot read it give up. */
void
survey_ancestors(struct survey *survey)
{
	struct path_set above = { 0 };

	path_set_add_ancestors(&above, survey->sandboxed->root);
	for (size_t i = 0; i < above.count; i++) {
		if (marks_find(&survey->marks, above.items[i])->exposure == OPENS_ALL)
			continue;
		open_inherited(survey, above.items[i], inherited_settings, OPENS_ALL);
		open_inherited(survey, above.items[i], inherited_mixed_settings, OPENS_FILTERED);
	}
	path_set_clear(&above);
}

/* Java ignores $HOME. */
static void
add_maven_settings(struct survey *survey)
{
	if (survey->account_home == NULL)
		return;
	char *path = path_join(survey->account_home, ".m2/settings.xml");

	if (access(path, F_OK) == 0)
		add_settings(survey, path);
	free(path);
}

void
survey_home(struct survey *survey)
{
	const char *const known[] = { credentials_private, credentials_probed, mixed_settings,
		persons_caches, toolchains, skill_folders, other_start_files };
	bool is_open = !mark_is_closed(marks_find(&survey->marks, survey->places.home));

	for (size_t i = 0; i < COUNT_OF(known) && is_open; i++)
		survey_each_place(survey, known[i], close_hidden_folder);
	survey_each_place(survey, credentials_private, close_secret);
	survey_each_place(survey, public_exceptions, survey_open);
	survey_each_place(survey, toolchains, survey_open);
	survey_each_place(survey, plugin_caches, survey_open);
	survey_each_place(survey, persons_caches, add_cache);
	survey_each_place(survey, harmless_settings, survey_open);
	survey_search_paths(survey);
	survey_each_place(survey, mixed_settings, add_settings);
	add_maven_settings(survey);
	survey_each_place(survey, other_start_files, keep_unwritten);
	survey_each_place(survey, shell_start_files, add_start_file);
	survey_each_place(survey, credentials_probed, close_quietly);
	if (is_open)
		survey_close_secret_entries(survey, survey->places.home);
	open_skills(survey);
}
