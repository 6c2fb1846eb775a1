#include "cli/setup/clients.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/setup/hooks/clients.h"
#include "cli/setup/hooks/status.h"
#include "lib/format/jsonc.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

static bool
exists(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

/* The pointer file holds a path, with or without JSON's quotes. */
static char *
read_lmstudio_pointer(const char *home)
{
	char *path = xasprintf("%s/.lmstudio-home-pointer", home), *folder = NULL;
	struct buf text = { 0 };
	struct error ignored;

	if (file_read(path, KIB(8), &text, &ignored) == 0) {
		json_t *quoted = jsonc_parse(path, text.data, text.length, &ignored);
		const char *line =
		    json_is_string(quoted) ? json_string_value(quoted) : buf_text(&text);

		if (line[0] == '/')
			folder = xstrndup(line, strcspn(line, "\r\n"));
		json_decref(quoted);
	}
	buf_free(&text);
	free(path);
	return folder;
}

static char *
locate_lmstudio(const char *home)
{
	char *folder = read_lmstudio_pointer(home);
	bool is_old = !exists(home, ".lmstudio") && exists(home, ".cache/lm-studio");
	char *path = folder != NULL
	    ? xasprintf("%s/mcp.json", folder)
	    : xasprintf("%s/%s/mcp.json", home, is_old ? ".cache/lm-studio" : ".lmstudio");

	free(folder);
	return path;
}

char *
setup_client_file(const struct setup_client *client)
{
	const char *moved = client->variable != NULL ? getenv(client->variable) : NULL;

	if (client->file == NULL)
		return locate_lmstudio(path_home());
	char *folder = text_starts_with(moved, "/")
	    ? xstrdup(moved)
	    : xasprintf("%s%s", path_home(), client->folder);
	bool has_preferred =
	    client->preferred_file != NULL && exists(folder, client->preferred_file);
	char *path =
	    xasprintf("%s/%s", folder, has_preferred ? client->preferred_file : client->file);

	free(folder);
	return path;
}

const struct setup_client setup_clients[] = {
	{ "lmstudio", "LM Studio", "lms", .section = "mcpServers" },
	{ "vscode", "VS Code", "code", "XDG_CONFIG_HOME", "/.config", "Code/User/mcp.json",
	    .section = "servers", .stdio_type = "stdio", .http_type = "http" },
	{ "claude", "Claude Code", "claude", "CLAUDE_CONFIG_DIR", "", ".claude.json",
	    .section = "mcpServers", .stdio_type = "stdio", .http_type = "http" },
	{ "cursor", "Cursor", "cursor", NULL, "", ".cursor/mcp.json", .section = "mcpServers" },
	{ "codex", "Codex", "codex", "CODEX_HOME", "/.codex", "config.toml", .is_toml = true,
	    .section = "mcp_servers" },
	{ "opencode", "OpenCode", "opencode", "XDG_CONFIG_HOME", "/.config",
	    "opencode/opencode.json", "opencode/opencode.jsonc", .section = "mcp",
	    .inner_section = "servers", .stdio_type = "local", .http_type = "remote",
	    .command_is_list = true },
	{ "gemini", "Gemini CLI", "gemini", "GEMINI_CLI_HOME", "", ".gemini/settings.json",
	    .section = "mcpServers", .http_type = "http",
	    .advice =
		"Gemini CLI uses MCP servers only in folders that you have told it to trust." },
	{ "copilot", "Copilot CLI", "copilot", "COPILOT_HOME", "/.copilot", "mcp-config.json",
	    .section = "mcpServers", .stdio_type = "local", .http_type = "http",
	    .lists_tools = true },
	{ 0 },
};

const struct setup_client *
setup_client_find(const char *name)
{
	for (const struct setup_client *client = setup_clients; client->name != NULL; client++)
		if (strcasecmp(client->name, name) == 0)
			return client;
	return NULL;
}

bool
setup_client_is_installed(const struct setup_client *client)
{
	char *path = setup_client_file(client);
	bool installed = access(path, F_OK) == 0;

	*strrchr(path, '/') = '\0';
	installed = installed || (!text_equal(path, path_home()) && access(path, F_OK) == 0);
	free(path);
	return installed;
}

bool
setup_client_is_present(const struct setup_client *client)
{
	char *program = path_find_program(client->program);
	/* VS Code's hooks lie in Copilot's folder, which says nothing about VS Code. */
	char *folder =
	    hooks_client_find(client->name) != NULL && !text_equal(client->name, "vscode")
	    ? hooks_client_folder(client->name)
	    : NULL;
	bool present = program != NULL || setup_client_is_installed(client) ||
	    (folder != NULL && path_is_folder(folder));

	free(folder);
	free(program);
	return present;
}
