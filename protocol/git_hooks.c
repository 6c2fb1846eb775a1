/*
 * It errs towards finding a hook: every hooksPath counts, whichever would win, and every include,
 * whatever its condition.
 */
#include "protocol/git_hooks.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_FILES_READ 64
#define MAX_FILE_BYTES KIB(512)
#define MAX_FOLDERS 32

static const char *const names[] = { "applypatch-msg", "commit-msg", "post-applypatch",
	"post-checkout", "post-commit", "post-index-change", "post-merge", "post-receive",
	"post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit",
	"pre-merge-commit", "pre-push", "pre-rebase", "pre-receive", "prepare-commit-msg",
	"proc-receive", "push-to-checkout", "reference-transaction", "sendemail-validate",
	"update" };

struct search {
	bool found[COUNT_OF(names)];
	bool unknown;
	int files_read, folders;
};

struct repository {
	const char *top; /* where relative paths in its settings start */
	bool is_remote;
};

static void search_repository(struct search *search, const char *folder, bool is_remote);

/* The text of a file, or NULL if there is none. */
static char *
read_text(struct search *search, const char *path)
{
	struct buf text = { 0 };
	struct stat status;
	struct error err;

	/* Reading a pipe would never end. */
	if (stat(path, &status) == -1 || S_ISCHR(status.st_mode))
		return NULL;
	if (S_ISREG(status.st_mode) && ++search->files_read <= MAX_FILES_READ &&
	    file_read(path, MAX_FILE_BYTES, &text, &err) == 0 &&
	    strlen(buf_text(&text)) == text.length)
		return buf_take(&text);
	search->unknown = true;
	buf_free(&text);
	return NULL;
}

/* Where a file such as commondir leads, or NULL if there is none. */
static char *
follow_pointer(struct search *search, const char *folder, const char *name, const char *prefix)
{
	char *path = path_join(folder, name), *text = read_text(search, path), *target = NULL;

	if (text_starts_with(text, prefix)) {
		text[text_trim_end(text, strlen(text))] = '\0';
		target = path_absolute(text + strlen(prefix), folder, path_home());
	}
	free(text);
	free(path);
	return target;
}

static void
search_hooks(struct search *search, const char *folder)
{
	search->unknown |= ++search->folders > MAX_FOLDERS;
	for (size_t i = 0; i < COUNT_OF(names) && !search->unknown; i++) {
		char *hook = path_join(folder, names[i]);

		search->found[i] |= access(hook, X_OK) == 0;
		free(hook);
	}
}

/* Removes quotes, a comment and the blanks around. False if it has an escape. */
static bool
tidy_value(char *value)
{
	char *out = value, *end = value;
	bool quoted = false;

	for (const char *at = text_skip_blanks(value); *at != '\0'; at++) {
		if (*at == '\\')
			return false;
		if (!quoted && (*at == '#' || *at == ';'))
			break;
		if (*at == '"')
			quoted = !quoted;
		else
			*out++ = *at;
		if (quoted || strchr(" \t\r", *at) == NULL)
			end = out;
	}
	*end = '\0';
	return true;
}

/* The folder of a remote on this machine, or NULL. */
static const char *
local_path(const char *url)
{
	if (text_starts_with(url, "file://"))
		return url + strlen("file://");
	return url[strcspn(url, ":/")] != ':' ? url : NULL;
}

static void search_config(
    struct search *search, const struct repository *repository, const char *path);

static void
read_setting(struct search *search, const struct repository *repository, const char *folder,
    const char *section, char *line)
{
	char *key = line + strspn(line, " \t"), *value = strchr(key, '=');

	if (value == NULL)
		return;
	*value++ = '\0';
	key[text_trim_end(key, strlen(key))] = '\0';

	bool is_include = strncasecmp(section, "include", 7) == 0 && strcasecmp(key, "path") == 0;
	bool is_remote = !repository->is_remote && strncasecmp(section, "remote", 6) == 0 &&
	    (strcasecmp(key, "url") == 0 || strcasecmp(key, "pushurl") == 0);
	/* Since git 2.54 a hook can also be a command in the settings. */
	search->unknown |= strncasecmp(section, "hook", 4) == 0 && strcasecmp(key, "command") == 0;
	if (!is_include && !is_remote && strcasecmp(key, "hooksPath") != 0)
		return;
	search->unknown |= !tidy_value(value) || value[0] == '%' ||
	    (value[0] == '~' && value[1] != '/' && value[1] != '\0');
	if (search->unknown || (is_remote && local_path(value) == NULL))
		return;

	char *path = path_absolute(is_remote ? local_path(value) : value,
	    is_include ? folder : repository->top, path_home());
	if (is_include)
		search_config(search, repository, path);
	else if (is_remote)
		search_repository(search, path, true);
	else
		search_hooks(search, path);
	free(path);
}

static void
search_config(struct search *search, const struct repository *repository, const char *path)
{
	char *text = read_text(search, path), *folder = path_parent(path);
	const char *section = "";

	for (char *line, *rest = text; !search->unknown && (line = strsep(&rest, "\n")) != NULL;) {
		line += utf8_bom_length(line);
		line += strspn(line, " \t");
		if (line[0] == '[' && strchr(line, ']') != NULL) {
			section = line + 1;
			line = strchr(line, ']') + 1;
		}
		read_setting(search, repository, folder, section, line);
	}
	free(folder);
	free(text);
}

static void
search_config_in(struct search *search, const struct repository *repository, const char *folder,
    const char *name)
{
	if (!text_starts_with(folder, "/"))
		return;

	char *path = path_join(folder, name);
	search_config(search, repository, path);
	free(path);
}

static bool
has_entry(const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

/* The git directory of a work tree's top or of a bare repository; else NULL. */
static char *
git_directory_of(struct search *search, const char *folder)
{
	if (has_entry(folder, ".git/HEAD"))
		return path_join(folder, ".git");
	if (has_entry(folder, ".git") && !has_entry(folder, ".git/"))
		return follow_pointer(search, folder, ".git", "gitdir: ");
	return has_entry(folder, "HEAD") && has_entry(folder, "refs") ? xstrdup(folder) : NULL;
}

static void
search_directory(struct search *search, const struct repository *repository, const char *directory)
{
	char *shared = follow_pointer(search, directory, "commondir", "");
	const char *common = shared != NULL ? shared : directory;
	const char *global = getenv("GIT_CONFIG_GLOBAL");
	char *hooks = path_join(common, "hooks");

	search_hooks(search, hooks);
	search_config_in(search, repository, "/etc", "gitconfig");
	search_config_in(search, repository, getenv("XDG_CONFIG_HOME"), "git/config");
	search_config_in(search, repository, path_home(), ".config/git/config");
	search_config_in(search, repository, path_home(), ".gitconfig");
	if (global != NULL && global[0] == '/')
		search_config(search, repository, global);
	search_config_in(search, repository, common, "config");
	search_config_in(search, repository, directory, "config.worktree");
	free(hooks);
	free(shared);
}

static void
search_repository(struct search *search, const char *folder, bool is_remote)
{
	char *top = path_resolve(folder), *directory = NULL;

	search->unknown |= top == NULL;
	while (top != NULL && (directory = git_directory_of(search, top)) == NULL) {
		char *next = NULL;

		/* For a remote, git tries NAME.git and no folder above. */
		if (is_remote && !text_ends_with(top, ".git"))
			next = xasprintf("%s.git", top);
		else if (!is_remote && strcmp(top, "/") != 0)
			next = path_parent(top);
		free(top);
		top = next;
	}
	/* The receiving side runs its hooks in the git directory. */
	if (directory != NULL)
		search_directory(search,
		    &(struct repository){ is_remote ? directory : top, is_remote }, directory);
	free(directory);
	free(top);
}

json_t *
git_hooks_observe(const char *directory)
{
	struct search search = { 0 };

	search_repository(&search, directory, false);
	if (search.unknown)
		return json_null();

	json_t *hooks = xcheck(json_array());
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (search.found[i])
			json_array_append_new(hooks, json_string(names[i]));
	return hooks;
}
