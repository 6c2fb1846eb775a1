#include "cli/setup/rules/settings.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/format/jsonc.h"
#include "lib/format/toml.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/git/repository.h"

#define MAX_FILE_BYTES MIB(4)

int
settings_read_text(const char *path, struct buf *text, struct error *err)
{
	struct stat status;
	int found = stat(path, &status);

	if (found == -1 && (errno == ENOENT || errno == ENOTDIR))
		return error_set(err, ERR_NOT_FOUND, "%s: there is no such file", path);
	/* Opening a pipe could wait for ever. */
	if (found == 0 && !S_ISREG(status.st_mode))
		return error_set(err, ERR_FAILED, "%s: it is not a plain file", path);
	if (file_read(path, MAX_FILE_BYTES, text, err) == -1)
		return -1;
	if (strlen(buf_text(text)) != text->length)
		return error_set(
		    err, ERR_FAILED, "%s: it holds a NUL byte; save it as UTF-8", path);
	return 0;
}

json_t *
settings_read(const char *path, struct error *err)
{
	struct buf text = { 0 };
	json_t *root = NULL;

	if (settings_read_text(path, &text, err) == 0)
		root = (text_ends_with(path, ".toml") ? toml_parse : jsonc_parse)(
		    path, buf_text(&text), text.length, err);
	buf_free(&text);
	if (root == NULL || json_is_object(root))
		return root;
	error_set(err, ERR_FAILED, "%s: it holds %s, not an object", path, json_type_phrase(root));
	json_decref(root);
	return NULL;
}

/* A path need not be UTF-8. */
static void
insert_path(json_t *paths, size_t index, char *path_take)
{
	json_array_insert_new(paths, index, xcheck(json_string_nocheck(path_take)));
	free(path_take);
}

json_t *
settings_find(const char *folder, const char *glob)
{
	json_t *paths = xcheck(json_array());
	char *pattern = path_join(folder, glob);
	struct dirent **entries = NULL;

	if (strchr(glob, '*') == NULL) {
		insert_path(paths, 0, pattern);
		return paths;
	}
	char *parent = path_parent(pattern);
	int count = scandir(parent, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		if (fnmatch(strrchr(pattern, '/') + 1, entries[i]->d_name, FNM_PERIOD) == 0)
			insert_path(
			    paths, json_array_size(paths), path_join(parent, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	free(parent);
	free(pattern);
	return paths;
}

json_t *
settings_project_folders(const char *folder)
{
	json_t *folders = xcheck(json_array());
	char *at = xstrdup(folder), *home = path_follow("/", path_home(), NULL, NULL);
	bool is_top = false;

	while (!is_top && !text_equal(at, home) && !text_equal(at, "/")) {
		char *parent = path_parent(at);

		is_top = git_has_entry(at, ".git");
		insert_path(folders, 0, at);
		at = parent;
	}
	while (!is_top && json_array_size(folders) > 1)
		json_array_remove(folders, 0);
	free(home);
	free(at);
	return folders;
}

const char *
settings_gemini_system_file(void)
{
	const char *moved = getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH");

	return text_starts_with(moved, "/") ? moved : GEMINI_MANAGED_FOLDER "/settings.json";
}
