#include "protocol/git/repository.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_FILES_READ 64
#define MAX_FILE_BYTES KIB(512)

struct reading {
	struct git_reader *reader;
	git_setting_fn *on_setting;
	void *arg;
};

static char *
read_text(struct git_reader *reader, const char *path)
{
	struct buf text = { 0 };
	struct stat status;
	struct error err;

	/* Reading a pipe would never end. */
	if (stat(path, &status) == -1 || S_ISCHR(status.st_mode))
		return NULL;
	if (S_ISREG(status.st_mode) && ++reader->files_read <= MAX_FILES_READ &&
	    file_read(path, MAX_FILE_BYTES, &text, &err) == 0 &&
	    strlen(buf_text(&text)) == text.length)
		return buf_take(&text);
	reader->unknown = true;
	buf_free(&text);
	return NULL;
}

char *
git_read_file(struct git_reader *reader, const char *folder, const char *name)
{
	char *path = path_join(folder, name), *text = read_text(reader, path);

	free(path);
	return text;
}

/* Where a file such as commondir leads, or NULL if there is none. */
static char *
follow_pointer(struct git_reader *reader, const char *folder, const char *name, const char *prefix)
{
	char *text = git_read_file(reader, folder, name), *target = NULL;

	if (text_starts_with(text, prefix)) {
		text[text_trim_end(text, strlen(text))] = '\0';
		target = path_absolute(text + strlen(prefix), folder, path_home());
	}
	free(text);
	return target;
}

bool
git_has_entry(const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

mode_t
git_top_marker(const char *folder)
{
	char *head = path_join(folder, ".git/HEAD");
	mode_t type = access(head, F_OK) == 0 ? S_IFDIR : errno == ENOTDIR ? S_IFREG : 0;

	free(head);
	return type;
}

static char *
git_directory_of(struct git_reader *reader, const char *folder)
{
	if (git_has_entry(folder, ".git/HEAD"))
		return path_join(folder, ".git");
	if (git_has_entry(folder, ".git") && !git_has_entry(folder, ".git/"))
		return follow_pointer(reader, folder, ".git", "gitdir: ");
	return git_has_entry(folder, "HEAD") && git_has_entry(folder, "refs") ? xstrdup(folder)
									      : NULL;
}

bool
git_repository_open(
    struct git_reader *reader, const char *folder, struct git_repository *repository)
{
	char *directory = git_directory_of(reader, folder);

	if (directory == NULL)
		return false;

	char *common = follow_pointer(reader, directory, "commondir", "");
	*repository =
	    (struct git_repository){ directory, common != NULL ? common : xstrdup(directory) };
	return true;
}

void
git_repository_clear(struct git_repository *repository)
{
	free(repository->directory);
	free(repository->common);
	*repository = (struct git_repository){ 0 };
}

bool
git_key_is(const char *key, const char *pattern)
{
	return fnmatch(pattern, key, 0) == 0;
}

char *
git_setting_path(struct git_reader *reader, const char *value, const char *base)
{
	reader->unknown |=
	    value[0] == '%' || (value[0] == '~' && value[1] != '/' && value[1] != '\0');
	return reader->unknown ? NULL : path_absolute(value, base, path_home());
}

const char *
git_local_path(const char *url)
{
	if (text_starts_with(url, "file://"))
		return url + strlen("file://");
	return url[strcspn(url, ":/")] != ':' ? url : NULL;
}

static void
read_config(const struct reading *reading, const char *path, bool is_certain)
{
	struct git_reader *reader = reading->reader;
	char *text = read_text(reader, path), *folder = path_parent(path);
	struct git_config config = { 0 };

	reader->unknown |= text != NULL && !git_config_parse(text, strlen(text), &config);
	for (size_t i = 0; i < config.count && !reader->unknown; i++) {
		const struct git_setting *setting = &config.settings[i];
		bool always = strcmp(setting->key, "include.path") == 0;
		char *included = setting->value != NULL &&
			(always || git_key_is(setting->key, "includeif.*.path"))
		    ? git_setting_path(reader, setting->value, folder)
		    : NULL;

		reading->on_setting(reading->arg, setting, is_certain);
		if (included != NULL)
			read_config(reading, included, is_certain && always);
		free(included);
	}
	git_config_clear(&config);
	free(folder);
	free(text);
}

static void
read_config_in(const struct reading *reading, const char *folder, const char *name, bool is_certain)
{
	if (!text_starts_with(folder, "/"))
		return;

	char *path = path_join(folder, name);
	read_config(reading, path, is_certain);
	free(path);
}

void
git_repository_read(struct git_reader *reader, const struct git_repository *repository,
    git_setting_fn *on_setting, void *arg)
{
	const struct reading reading = { reader, on_setting, arg };
	const char *global = getenv("GIT_CONFIG_GLOBAL"), *xdg = getenv("XDG_CONFIG_HOME");

	read_config_in(&reading, "/etc", "gitconfig", false);
	read_config_in(&reading, xdg, "git/config", global == NULL);
	read_config_in(&reading, path_home(), ".config/git/config", global == NULL && xdg == NULL);
	read_config_in(&reading, path_home(), ".gitconfig", global == NULL);
	if (global != NULL && global[0] == '/')
		read_config(&reading, global, true);
	read_config_in(&reading, repository->common, "config", true);
	read_config_in(&reading, repository->directory, "config.worktree", false);
}
