#include "protocol/clients/settings.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* A line for each, as NAME=FOLDER. Past the limit, the older half goes. */
#define RECORD_FILE "client-folders"
#define RECORD_MAX_BYTES KIB(8)
#define MAX_FOLDER_ENTRIES 256

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* In a name that ends with a slash, the entries that are links count too. */
static const struct place {
	const char *variable; /* NULL, or what names the folder */
	const char *usual;    /* NULL, or the folder without that, from the home folder */
	const char *const *names;
} places[] = {
	{ "CLAUDE_CONFIG_DIR", ".claude",
	    NAMES("settings.json", "settings.local.json", ".claude.json", ".config.json",
		"plugins") },
	{ "CODEX_HOME", ".codex", NAMES("hooks.json", "config.toml", ".env", "rules/") },
	{ "GEMINI_CLI_HOME", ".",
	    NAMES(".gemini/settings.json", ".gemini/trustedFolders.json", ".gemini/.env",
		".gemini/policies/", ".gemini/extensions") },
	{ "COPILOT_HOME", ".copilot", NAMES("./", "config.json", "settings.json", "hooks/") },
	{ "XDG_CONFIG_HOME", ".config",
	    NAMES("opencode/", "opencode/plugins/", "opencode/plugin/", "Code/User/settings.json",
		"Code/User/profiles", "Code - Insiders/User/settings.json",
		"Cursor/User/settings.json") },
	{ "OPENCODE_CONFIG_DIR", NULL, NAMES("./", "plugins/", "plugin/") },
	{ "OPENCODE_CONFIG", NULL, NAMES(".") },
	{ NULL, ".",
	    NAMES(".claude.json", ".cursor/hooks.json", ".cursor/cli-config.json",
		".vscode-server/data/Machine/settings.json") },
};

static bool
has_line(const struct buf *lines, const char *line)
{
	for (const char *at = buf_text(lines); (at = strstr(at, line)) != NULL; at++)
		if (at == lines->data || at[-1] == '\n')
			return true;
	return false;
}

static void
read_record(const char *state_dir, struct buf *lines)
{
	char *file = path_join(state_dir, RECORD_FILE);
	struct error ignored;

	file_read(file, 8 * RECORD_MAX_BYTES, lines, &ignored);
	free(file);
}

static void
add_to_record(const char *state_dir, const char *line)
{
	char *file = path_join(state_dir, RECORD_FILE);
	struct buf lines = { 0 };
	struct error ignored;

	read_record(state_dir, &lines);
	bool is_new = !has_line(&lines, line);

	if (is_new && lines.length > RECORD_MAX_BYTES) {
		const char *kept =
		    strchrnul(lines.data + lines.length - RECORD_MAX_BYTES / 2, '\n');
		char *text = xasprintf("%s%s", kept + (*kept == '\n'), line);

		file_replace(file, text, strlen(text), 0600, &ignored);
		free(text);
	} else if (is_new) {
		int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

		if (fd != -1) {
			file_write_all(fd, line, strlen(line));
			close(fd);
		}
	}
	buf_free(&lines);
	free(file);
}

void
client_settings_record(const char *state_dir)
{
	for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
		const char *value = place->variable != NULL ? getenv(place->variable) : NULL;

		if (value == NULL || *value == '\0' || strchr(value, '\n') != NULL ||
		    strlen(value) > RECORD_MAX_BYTES / 2)
			continue;
		char *cwd = getcwd(NULL, 0);
		char *folder = path_absolute(value, cwd != NULL ? cwd : "/", path_home());
		char *line = xasprintf("%s=%s\n", place->variable, folder);

		add_to_record(state_dir, line);
		free(line);
		free(folder);
		free(cwd);
	}
}

static void
follow(const struct client_settings_search *search, const char *base, const char *name,
    bool with_links)
{
	char *real = path_follow(base, name, search->on_link, search->link_arg);
	DIR *listing = with_links ? opendir(real) : NULL;
	const struct dirent *entry;

	search->found(real, search->found_arg);
	for (int i = 0; listing != NULL && i < MAX_FOLDER_ENTRIES && (entry = readdir(listing));
	     i++)
		if (entry->d_type == DT_LNK ||
		    (entry->d_type == DT_UNKNOWN && *entry->d_name != '.'))
			follow(search, real, entry->d_name, false);
	if (listing != NULL)
		closedir(listing);
	free(real);
}

static void
find_in(const struct client_settings_search *search, const struct place *place, const char *folder)
{
	char *real = path_follow("/", folder, search->on_link, search->link_arg);

	for (const char *const *name = place->names; *name != NULL; name++)
		follow(search, real, *name, text_ends_with(*name, "/"));
	free(real);
}

/* `folders` is a set. */
static void
add_folder(json_t *folders, const char *home, const char *value, size_t length)
{
	char *given = xstrndup(value, length);

	if (*given == '/' || text_starts_with(given, "~/")) {
		char *folder = path_absolute(given, "/", home);

		json_object_set_new_nocheck(folders, folder, json_true());
		free(folder);
	}
	free(given);
}

static void
add_moved_folders(json_t *folders, const struct client_settings_search *search,
    const char *variable, const char *record)
{
	const char *const values[] = { getenv(variable),
		json_get_text(search->variables, variable) };
	size_t skipped = strlen(variable) + 1;

	for (size_t i = 0; i < COUNT_OF(values); i++)
		if (values[i] != NULL)
			add_folder(folders, search->home, values[i], strlen(values[i]));
	for (const char *line = record, *end; (end = strchr(line, '\n')) != NULL; line = end + 1)
		if (text_starts_with(line, variable) && line[skipped - 1] == '=')
			add_folder(
			    folders, search->home, line + skipped, (size_t)(end - line) - skipped);
}

void
client_settings_find(const struct client_settings_search *search)
{
	struct buf record = { 0 };

	if (search->state_dir != NULL)
		read_record(search->state_dir, &record);
	for (const struct place *place = places; place < places + COUNT_OF(places); place++) {
		json_t *folders = xcheck(json_object()), *unused;
		const char *folder;

		if (place->usual != NULL) {
			char *usual = path_join(search->home, place->usual);

			add_folder(folders, search->home, usual, strlen(usual));
			free(usual);
		}
		if (place->variable != NULL)
			add_moved_folders(folders, search, place->variable, buf_text(&record));
		json_object_foreach(folders, folder, unused)
			find_in(search, place, folder);
		json_decref(folders);
	}
	buf_free(&record);
}
