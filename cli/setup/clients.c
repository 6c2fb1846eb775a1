#include "cli/setup/clients.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "lib/format/jsonc.h"
#include "lib/os/file.h"
#include "lib/text.h"

static bool
exists(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

/* `name` in the folder that the variable names, or else in `usual` below the home folder. */
static char *
locate_in(const char *variable, const char *home, const char *usual, const char *name)
{
	const char *moved = getenv(variable);

	if (text_starts_with(moved, "/"))
		return xasprintf("%s/%s", moved, name);
	return xasprintf("%s%s/%s", home, usual, name);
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

static char *
locate_vscode(const char *home)
{
	return locate_in("XDG_CONFIG_HOME", home, "/.config", "Code/User/mcp.json");
}

static char *
locate_claude(const char *home)
{
	return locate_in("CLAUDE_CONFIG_DIR", home, "", ".claude.json");
}

static char *
locate_cursor(const char *home)
{
	return xasprintf("%s/.cursor/mcp.json", home);
}

static char *
locate_codex(const char *home)
{
	return locate_in("CODEX_HOME", home, "/.codex", "config.toml");
}

/* OpenCode reads both, and the one with comments wins. */
static char *
locate_opencode(const char *home)
{
	char *folder = locate_in("XDG_CONFIG_HOME", home, "/.config", "opencode");
	char *path = xasprintf(
	    "%s/opencode.%s", folder, exists(folder, "opencode.jsonc") ? "jsonc" : "json");

	free(folder);
	return path;
}

static char *
locate_gemini(const char *home)
{
	return locate_in("GEMINI_CLI_HOME", home, "", ".gemini/settings.json");
}

const struct setup_client setup_clients[] = {
	{ "lmstudio", "LM Studio", locate_lmstudio, .section = "mcpServers" },
	{ "vscode", "VS Code", locate_vscode, .section = "servers", .stdio_type = "stdio",
	    .http_type = "http" },
	{ "claude", "Claude Code", locate_claude, .section = "mcpServers", .stdio_type = "stdio",
	    .http_type = "http" },
	{ "cursor", "Cursor", locate_cursor, .section = "mcpServers" },
	{ "codex", "Codex", locate_codex, .is_toml = true, .section = "mcp_servers" },
	{ "opencode", "OpenCode", locate_opencode, .section = "mcp", .inner_section = "servers",
	    .stdio_type = "local", .http_type = "remote", .command_is_list = true },
	{ "gemini", "Gemini CLI", locate_gemini, .section = "mcpServers", .http_type = "http",
	    .advice =
		"Gemini CLI uses MCP servers only in folders that you have told it to trust." },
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
setup_client_is_installed(const struct setup_client *client, const char *home)
{
	char *path = client->locate(home);
	bool installed = access(path, F_OK) == 0;

	*strrchr(path, '/') = '\0';
	installed = installed || (!text_equal(path, home) && access(path, F_OK) == 0);
	free(path);
	return installed;
}

json_t *
setup_client_stdio_entry(const struct setup_client *client, const json_t *argv)
{
	json_t *words = xcheck(json_deep_copy(argv));

	if (client->command_is_list)
		return json_build("{s:s*, s:o}", "type", client->stdio_type, "command", words);
	json_array_remove(words, 0);
	return json_build("{s:s*, s:O, s:o}", "type", client->stdio_type, "command",
	    json_array_get(argv, 0), "args", words);
}

json_t *
setup_client_http_entry(const struct setup_client *client, const char *url)
{
	return json_build("{s:s*, s:o}", "type", client->http_type, "url", json_text(url));
}
