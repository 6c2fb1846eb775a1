/* Gemini CLI. */
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/hook/clients/map.h"
#include "config.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* Gemini looks in 50, but leaves out those that are ignored. */
#define MAX_FOLDERS_SEARCHED 2000

/* It takes off a first @ unless a file starts so, and decodes %XX, for some tools twice. */
static void
guess_paths(const struct tool_use *use, const char *path, json_t *paths)
{
	char *first = xasprintf("%s/%.*s", use->cwd, (int)strcspn(path, "/"), path);

	if (path[0] == '@' && (path[1] == '/' || access(first, F_OK) == -1)) {
		char *bare = path_join(use->cwd, path + 1 + strspn(path + 1, "/\\"));

		paths_add_take(paths, path_tidy(bare));
		free(bare);
	}
	free(first);
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0, count = json_array_size(paths); i < count; i++) {
			char *decoded = path_decode(json_string_value(json_array_get(paths, i)));

			paths_add_take(paths, path_tidy(decoded));
			free(decoded);
		}
	}
}

/* Adds the files below `root` whose paths end so. False if there are too many folders to tell. */
static bool
find_by_ending(const char *root, const char *ending, json_t *found)
{
	json_t *queue = json_build("[o]", json_text(root));
	size_t next = 0;

	for (; next < json_array_size(queue) && next < MAX_FOLDERS_SEARCHED; next++) {
		const char *folder = json_string_value(json_array_get(queue, next));
		DIR *listing = opendir(folder);

		if (listing == NULL)
			continue;
		for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
			char *path = path_join(folder, entry->d_name);
			struct stat info = { 0 };

			if (!tool_names_include(NAMES(".", "..", ".git"), entry->d_name))
				lstat(path, &info);
			if (S_ISDIR(info.st_mode))
				json_array_append_new(queue, json_text(path));
			else if (S_ISREG(info.st_mode) && text_ends_with(path, ending) &&
			    text_ends_with(ending, entry->d_name))
				json_array_append_new(found, json_text(path));
			free(path);
		}
		closedir(listing);
	}
	bool is_complete = next == json_array_size(queue);
	json_decref(queue);
	return is_complete;
}

/* Where a relative path names no file, Gemini edits the one whose path ends with it. */
static int
map_replace(struct tool_use *use)
{
	const char *path = use_text(use, use->tool->path);

	if (path == NULL || path[0] == '/' || json_string_length(use_get(use, use->tool->old)) == 0)
		return map_edit(use);

	char *direct = path_join(use->cwd, path);
	json_t *found = json_array(), *arguments = json_copy((json_t *)use->arguments);
	struct tool_use corrected = *use;
	bool is_told = access(direct, F_OK) == 0 ||
	    (strchr(path, '\\') == NULL && path[0] != '@' &&
		find_by_ending(use->cwd, path, found) && json_array_size(found) <= 1);

	if (json_array_size(found) == 1)
		json_object_set(arguments, use->tool->path, json_array_get(found, 0));
	corrected.arguments = arguments;
	int status = is_told
	    ? map_edit(&corrected)
	    : use_refuse(use, use->tool->path, "the whole path of a file that exists");
	json_decref(arguments);
	json_decref(found);
	free(direct);
	return status;
}

static int
map_read_many(struct tool_use *use)
{
	json_t *globs = use_texts(use, use->tool->glob), *glob;
	const json_t *options = use_get(use, "file_filtering_options");
	unsigned traits = json_get_bool(options, "respect_git_ignore", true) ? 0 : READS_IGNORED;
	int status =
	    json_array_size(globs) > 0 ? 0 : use_refuse(use, use->tool->glob, "a list of globs");
	size_t i;

	json_array_foreach(globs, i, glob)
		if (status == 0 && !use_is_full(use))
			status = use_read_matching(use, json_string_value(glob), traits);
	json_decref(globs);
	return status;
}

/* clang-format off */
static const struct client_tool tools[] = {
	{ "run_shell_command", map_command, .text = "command", .path = "dir_path", .traits = RUNS_COMMAND },
	{ "read_file", map_read, .path = "file_path" },
	{ "read_many_files", map_read_many, .glob = "include" },
	{ "write_file", map_write, .path = "file_path", .text = "content" },
	{ "replace", map_replace, .path = "file_path", .old = "old_string", .text = "new_string", .all = "allow_multiple" },
	{ "grep_search|search_file_content", map_search, .path = "dir_path", .text = "pattern", .glob = "include_pattern", .ignored = "no_ignore", .traits = RIPGREP },
	{ "glob", map_search, .path = "dir_path", .glob = "pattern", .traits = NAMES_ONLY },
	{ "list_directory", map_search, .path = "dir_path", .traits = NAMES_ONLY },
	{ "web_fetch", map_fetch_in_prose, .path = "url", .text = "prompt" },
	{ "google_web_search", map_web_search, .text = "query" },
	{ 0 },
};

static const char *const bookkeeping[] = {
	"invoke_agent", "complete_task",
	"write_todos", "update_topic", "enter_plan_mode", "exit_plan_mode",
	"tracker_create_task", "tracker_update_task", "tracker_get_task", "tracker_list_tasks",
	"tracker_add_dependency", "tracker_visualize",
	"ask_user", "activate_skill", "get_internal_docs", "list_mcp_resources", "save_memory",
	"list_background_processes", "read_background_output",
	NULL,
};

static const struct own_folder own_folders[] = {
	{ "GEMINI_CLI_HOME", ".", ".gemini/tmp/@/memory/**", .writable = true },
	{ "GEMINI_CLI_HOME", ".", ".gemini/tmp/@/**/plans/**", .writable = true },
	{ "GEMINI_CLI_HOME", ".", ".gemini/tmp/@/tool-outputs/**" },
	{ "GEMINI_CLI_HOME", ".", ".gemini/skills/**" },
	{ "GEMINI_CLI_HOME", ".", ".gemini/extensions/*/skills/**" },
	{ 0 },
};
/* clang-format on */

static void
own_names(const struct hook_event *event, json_t *names)
{
	names_add_from_transcript(names, event, "/.gemini/tmp/");
}

/* It does not say whose settings name the server, but how it is reached. */
static bool
may_be_ours(const json_t *context)
{
	const char *command = json_get_text(context, "command");
	const char *address = json_get_text(context, "url");
	struct error ignored;
	struct url url;

	if (command == NULL)
		return address == NULL ||
		    (url_parse(address, &url, &ignored) == 0 && url_is_loopback(&url));

	char *real = command[0] == '/' ? path_resolve(command) : NULL;
	bool is_ours = text_equal(command, PACKAGE_NAME) || text_equal(real, path_own_program());
	free(real);
	return is_ours;
}

static int
map_other(struct tool_use *use)
{
	const json_t *context = json_object_get(use->event->payload, "mcp_context");
	const char *server = json_get_text(context, "server_name");
	const char *tool = json_get_text(context, "tool_name");

	if (server == NULL || tool == NULL)
		return map_unknown(use);
	return use_server_tool(
	    use, server, tool, may_be_ours(context) ? SERVER_UNTOLD : SERVER_PROJECTS);
}

/* It names no code where that is 0, nor for a command that it has left in the background. */
static int
exit_code(const json_t *payload)
{
	const char *text = json_get_text(json_object_get(payload, "tool_response"), "llmContent");

	return exit_code_after(text, "\nExit Code: ");
}

static json_t *
allow(const struct hook_event *event, json_t *rewritten)
{
	if (event->kind != HOOK_BEFORE || !event->approves)
		return NULL;
	return json_build("{s:s, s:o*}", "decision", "allow", "hookSpecificOutput",
	    rewritten != NULL ? json_build("{s:O}", "tool_input", rewritten) : NULL);
}

static json_t *
deny(const struct hook_event *event UNUSED, const char *reason)
{
	return json_build("{s:s, s:o}", "decision", "deny", "reason", json_text(reason));
}

const struct hook_client gemini_client = {
	.name = "gemini",
	.kind = kind_by_name,
	.fields = { "session_id", NULL, "cwd", "tool_name", "tool_input" },
	.wraps = true,
	.shows_notices = true,
	.tools = tools,
	.bookkeeping = bookkeeping,
	.map_other = map_other,
	.guess_paths = guess_paths,
	.own_folders = own_folders,
	.own_names = own_names,
	.exit_code = exit_code,
	.allow = allow,
	.deny = deny,
};
