/* The survey of what PATH and the other search paths lead to. */
#include <dirent.h>
#include <string.h>

#include "agent/contain/reach/survey.h"
#include "agent/contain/reach/tables.h"
#include "lib/text.h"
#include "protocol/secrets/secrets.h"

#define MAX_SEARCHED_FOLDERS 128
#define PACKAGES "/node_modules/"

/* Their links stay in the system, and there are hundreds. */
#define SYSTEM_PROGRAMS "/usr/bin /usr/sbin /bin /sbin"

static bool
is_open(const struct survey *survey, const char *real)
{
	const struct mark *mark = marks_find(&survey->marks, real);

	return mark->exposure == OPENS_ALL && !survey_distrusts(survey, real);
}

static void
open_part(struct survey *survey, const char *prefix, const char *name)
{
	char *path = path_join(prefix, name);

	survey_open(survey, path);
	free(path);
}

/* Above `shims` is a version manager. Above `bin`, a tool may keep its credentials. */
static void
open_installation(struct survey *survey, const char *bin)
{
	char *prefix = path_parent(bin), *go = path_join(prefix, "pkg/tool");
	const char *list = installation_parts;

	if (text_ends_with(bin, "/shims")) {
		survey_open(survey, prefix);
	} else if (text_ends_with(bin, "/bin") && !is_open(survey, prefix) &&
	    survey_may_open(survey, prefix)) {
		for (char *name; (name = places_next(&list, " ")) != NULL; free(name))
			open_part(survey, prefix, name);
		if (path_is_folder(go))
			open_part(survey, prefix, "src");
	}
	free(go);
	free(prefix);
}

static void
open_linked_program(struct survey *survey, const char *link)
{
	char *real = path_follow("/", link, NULL, NULL);
	struct stat info;
	bool needed = !is_open(survey, real);

	free(real);
	real = needed ? survey_follow(survey, link) : NULL;
	if (real != NULL && stat(real, &info) == 0 && S_ISREG(info.st_mode) &&
	    (info.st_mode & S_IXUSR)) {
		const char *packages = strstr(real, PACKAGES);
		char *folder = packages != NULL
		    ? xstrndup(real, (size_t)(packages - real) + strlen(PACKAGES) - 1)
		    : path_parent(real);

		survey_open(survey, packages != NULL ? folder : real);
		open_installation(survey, folder);
		free(folder);
	}
	free(real);
}

static void
open_programs(struct survey *survey, const char *folder)
{
	/* A toolchain that is open as a whole links only to itself. */
	char *prefix = path_parent(folder);
	bool is_foreign = !is_open(survey, prefix) || strcmp(folder, "/usr/local/bin") == 0;

	free(prefix);
	survey_open(survey, folder);
	open_installation(survey, folder);
	DIR *listing = is_foreign && is_open(survey, folder) ? opendir(folder) : NULL;
	const struct dirent *entry;

	if (listing == NULL)
		return;
	survey_watch(survey, folder);
	for (int i = 0; i < SURVEY_MAX_ENTRIES && (entry = readdir(listing)) != NULL; i++) {
		char *path = path_join(folder, entry->d_name);
		struct stat info;

		if (entry->d_type == DT_LNK)
			open_linked_program(survey, path);
		else if (secrets_in_file(entry->d_name) && stat(path, &info) == 0 &&
		    !(S_ISREG(info.st_mode) && (info.st_mode & S_IXUSR)))
			survey_close(survey, path, OPENS_SECRET);
		free(path);
	}
	closedir(listing);
}

static void
each_folder(struct survey *survey, const char *name, void (*visit)(struct survey *, const char *))
{
	const char *list = places_variable(&survey->places, name);
	char *folder;

	for (int i = 0;
	     list != NULL && i < MAX_SEARCHED_FOLDERS && (folder = places_next(&list, ":")) != NULL;
	     i++) {
		char *real = folder[0] == '/' && !places_include(SYSTEM_PROGRAMS, folder)
		    ? survey_follow(survey, folder)
		    : NULL;

		if (real != NULL)
			visit(survey, real);
		free(real);
		free(folder);
	}
}

void
survey_search_paths(struct survey *survey)
{
	const char *list = search_variables;

	each_folder(survey, "PATH", open_programs);
	for (char *name; (name = places_next(&list, " ")) != NULL; free(name))
		each_folder(survey, name, survey_open);
}
