#include "agent/contain/guards/survey.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/pointers.h"
#include "agent/contain/guards/roles.h"
#include "lib/format/git_config.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_PATHS 512
#define MAX_INCLUDE_DEPTH 10 /* as git's */
#define MAX_CONFIGS 64

/* The search for guarded names below the top, nearest first; and the look into what is guarded. */
#define MAX_SEARCHED_FOLDERS 128
#define MAX_SEARCHED_ENTRIES 4096
#define MAX_GUARDED_ENTRIES 2048
#define MAX_GUARDED_DEPTH 6

struct survey {
	struct {
		char *path;
		size_t length;
		bool is_own;
	} paths[MAX_PATHS];
	size_t path_count;
	char *git_directory;
};

struct surveyor {
	struct survey *survey;
	const struct reach *reach;
	bool is_own; /* what is being looked at serves the workspace itself */
	size_t entries_left, configs_left;
};

/* For a core.hooksPath that is the checkout's top, which cannot be guarded whole. */
static const char *const hook_names[] = { "applypatch-msg", "commit-msg", "post-applypatch",
	"post-checkout", "post-commit", "post-index-change", "post-merge", "post-rewrite",
	"pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", "pre-push", "pre-rebase",
	"prepare-commit-msg", "reference-transaction", "sendemail-validate", NULL };

static const char *const git_entries[] = { "hooks", "commondir", "info/attributes",
	"objects/info/alternates", "config", "config.worktree", NULL };

static void inspect(struct surveyor *surveyor, const char *path, int depth);

/* Returns whether it is new. */
static bool
add_path(const struct surveyor *surveyor, const char *path)
{
	struct survey *survey = surveyor->survey;

	if (survey->path_count == MAX_PATHS || path_is_within(surveyor->reach->root, path) ||
	    reach_region(surveyor->reach, path) != REGION_WORKSPACE ||
	    survey_standing(survey, path) >= STANDING_NESTED)
		return false;
	survey->paths[survey->path_count].path = xstrdup(path);
	survey->paths[survey->path_count].length = strlen(path);
	survey->paths[survey->path_count++].is_own = surveyor->is_own;
	return true;
}

static void
add_link(const char *link, void *arg)
{
	add_path(arg, link);
}

/* Guards where a path leads and each link on the way, and returns the former. */
static char *
guard(struct surveyor *surveyor, const char *base, const char *path, int depth)
{
	char *real = path_follow(base, path, add_link, surveyor);

	if (add_path(surveyor, real))
		inspect(surveyor, real, depth);
	return real;
}

/* Looks for symbolic links in what is guarded. */
static void
inspect(struct surveyor *surveyor, const char *path, int depth)
{
	const char *name;

	if (surveyor->entries_left == 0 || depth > MAX_GUARDED_DEPTH)
		return;
	/* Only what a command cannot make counts, or it could use up the limit. */
	surveyor->entries_left -= depth > 0;
	mode_t type = entry_type(AT_FDCWD, path);
	if (type == S_IFLNK)
		free(guard(surveyor, "/", path, depth + 1));
	DIR *listing = type == S_IFDIR ? entry_list(AT_FDCWD, path) : NULL;
	if (listing == NULL)
		return;
	while (surveyor->entries_left > 0 && (name = entry_next(listing, &type)) != NULL) {
		if ((type != S_IFLNK && type != S_IFDIR) || strcasecmp(name, "worktrees") == 0)
			continue;
		char *inner = path_join(path, name);
		enum role_kind kind = role_of(surveyor->reach, inner).kind;

		/* A command may have made a link under a name that is not guarded. */
		if ((kind == ROLE_TOOL || kind == ROLE_FIXED ||
			survey_standing(surveyor->survey, inner) >= STANDING_NESTED) &&
		    !role_is_package_folder(name))
			inspect(surveyor, inner, depth + 1);
		free(inner);
	}
	closedir(listing);
}

static void
guard_hooks(struct surveyor *surveyor, const char *checkout, const char *value)
{
	char *path = path_absolute(value, checkout, surveyor->reach->home);
	char *real = path_follow("/", path, add_link, surveyor);

	if (path_is_within(checkout, real) || path_is_within(surveyor->reach->root, real)) {
		for (const char *const *name = hook_names; *name != NULL; name++)
			free(guard(surveyor, real, *name, 0));
	} else {
		free(guard(surveyor, "/", real, 0));
	}
	free(real);
	free(path);
}

static bool
is_include(const char *key)
{
	return strcmp(key, "include.path") == 0 ||
	    (text_starts_with(key, "includeif.") && text_ends_with(key, ".path"));
}

/* An include counts whatever its condition, which a command may come to meet. */
static void
read_config(struct surveyor *surveyor, const char *checkout, const char *path, int depth)
{
	struct git_config config = { 0 };
	struct buf text = { 0 };

	if (surveyor->configs_left == 0 || depth > MAX_INCLUDE_DEPTH)
		return;
	char *real = path_follow("/", path, add_link, surveyor), *folder = path_parent(path);
	if (entry_read(AT_FDCWD, real, GIT_CONFIG_MAX_BYTES, &text) == 0) {
		surveyor->configs_left--;
		git_config_parse(buf_text(&text), text.length, &config);
	}
	for (size_t i = 0; i < config.count; i++) {
		const char *key = config.settings[i].key, *value = config.settings[i].value;

		if (value == NULL || value[0] == '\0')
			continue;
		if (strcmp(key, "core.hookspath") == 0) {
			guard_hooks(surveyor, checkout, value);
		} else if (is_include(key)) {
			char *included = path_absolute(value, folder, surveyor->reach->home);

			free(guard(surveyor, "/", included, 0));
			read_config(surveyor, checkout, included, depth + 1);
			free(included);
		}
	}
	git_config_clear(&config);
	buf_free(&text);
	free(folder);
	free(real);
}

static void
survey_git_entries(struct surveyor *surveyor, const char *checkout, const char *git_directory)
{
	for (const char *const *name = git_entries; *name != NULL; name++) {
		char *path = path_join(git_directory, *name);

		inspect(surveyor, path, 0);
		if (text_starts_with(*name, "config"))
			read_config(surveyor, checkout, path, 0);
		free(path);
	}
}

/* Returns the checkout's git directory, or NULL if the folder is none. */
static char *
survey_checkout(struct surveyor *surveyor, const char *checkout)
{
	char *dot_git = path_join(checkout, ".git"), *directory = NULL;
	mode_t type = entry_type(AT_FDCWD, dot_git);

	if (type == S_IFREG) {
		directory = pointer_read(checkout, ".git");
	} else if (type != 0) {
		directory = path_follow("/", dot_git, NULL, NULL);
	}
	free(dot_git);
	if (directory == NULL)
		return NULL;
	char *common = pointer_read(directory, "commondir");
	survey_git_entries(surveyor, checkout, directory);
	if (common != NULL)
		survey_git_entries(surveyor, checkout, common);
	free(common);
	return directory;
}

/* The workspace may be a subfolder of its checkout, and may hold the person's dotfiles. */
static void
survey_surroundings(struct surveyor *surveyor)
{
	static const char *const configs[] = { "/etc/gitconfig", "~/.config/git/config",
		"~/.gitconfig" };
	const struct reach *reach = surveyor->reach;
	char *top = xstrdup(reach->root), **directory = &surveyor->survey->git_directory;

	while ((*directory = survey_checkout(surveyor, top)) == NULL && strcmp(top, "/") != 0) {
		char *parent = path_parent(top);

		free(top);
		top = parent;
	}
	for (size_t i = 0; i < COUNT_OF(configs); i++) {
		char *path = path_absolute(configs[i], "/", reach->home);

		read_config(surveyor, *directory == NULL ? reach->root : top, path, 0);
		free(path);
	}
	for (const char *const *name = home_names; *name != NULL; name++) {
		char *path = path_join(reach->home, *name);

		if (entry_type(AT_FDCWD, path) == S_IFLNK)
			free(guard(surveyor, "/", path, 0));
		free(path);
	}
	for (size_t i = 0; i < reach->client_links.count; i++)
		add_path(surveyor, reach->client_links.items[i]);
	for (size_t i = 0; i < reach->client_settings.count; i++)
		free(guard(surveyor, "/", reach->client_settings.items[i], 0));
	free(top);
}

/* Breadth first, so that the limits cut off what is deepest. The top is always read whole. */
static void
search(struct surveyor *surveyor)
{
	char *folders[MAX_SEARCHED_FOLDERS] = { xstrdup(surveyor->reach->root) };
	size_t count = 1, seen = 0;
	const char *name;
	mode_t type;

	for (size_t i = 0; i < count; i++) {
		DIR *listing =
		    seen < MAX_SEARCHED_ENTRIES ? entry_list(AT_FDCWD, folders[i]) : NULL;

		surveyor->is_own = i == 0;
		while (listing != NULL && (i == 0 || seen++ < MAX_SEARCHED_ENTRIES) &&
		    (name = entry_next(listing, &type)) != NULL) {
			char *path = path_join(folders[i], name);
			enum role_kind kind = role_of(surveyor->reach, path).kind;

			if (kind == ROLE_TOOL)
				inspect(surveyor, path, 0);
			if (kind == ROLE_DOT_GIT && i > 0)
				free(survey_checkout(surveyor, folders[i]));
			if (kind == ROLE_NONE && type == S_IFDIR && count < MAX_SEARCHED_FOLDERS &&
			    !role_is_package_folder(name))
				folders[count++] = path;
			else
				free(path);
		}
		if (listing != NULL)
			closedir(listing);
		free(folders[i]);
	}
}

struct survey *
survey_new(const struct reach *reach)
{
	struct survey *survey = xmalloc(sizeof(*survey));
	struct surveyor surveyor = { survey, reach, .is_own = true,
		.entries_left = MAX_GUARDED_ENTRIES, .configs_left = MAX_CONFIGS };

	survey->path_count = 0;
	survey_surroundings(&surveyor);
	search(&surveyor);
	return survey;
}

void
survey_free(struct survey *survey)
{
	if (survey == NULL)
		return;
	for (size_t i = 0; i < survey->path_count; i++)
		free(survey->paths[i].path);
	free(survey->git_directory);
	free(survey);
}

enum standing
survey_standing(const struct survey *survey, const char *path)
{
	enum standing highest = STANDING_FREE;
	size_t length = strlen(path);

	for (size_t i = 0; i < survey->path_count; i++) {
		const char *guarded = survey->paths[i].path;
		bool within = length >= survey->paths[i].length;
		size_t shared = within ? survey->paths[i].length : length;
		const char *after = within ? path + shared : guarded + shared;
		enum standing standing = survey->paths[i].is_own ? STANDING_OWN : STANDING_NESTED;

		if (!within)
			standing = STANDING_ON_THE_WAY;
		if (standing > highest && (*after == '/' || *after == '\0') &&
		    strncasecmp(path, guarded, shared) == 0)
			highest = standing;
	}
	return highest;
}

const char *
survey_git_directory(const struct survey *survey)
{
	return survey->git_directory;
}
