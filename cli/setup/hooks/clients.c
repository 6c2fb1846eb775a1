#include "cli/setup/hooks/clients.h"

#include "lib/format/jsonc.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define BLOCK_ON_FAILURE "{\"onFailure\": \"block\"}"
#define STRICT_JSON (JSONC_BOM | JSONC_COMMENT | JSONC_TRAILING_COMMA)

/* clang-format off */
const struct hooks_client hooks_clients[] = {
	{ "claude", "CLAUDE_CONFIG_DIR", "/.claude", "", "settings.json", HOOKS_GROUPED,
	  { { "PreToolUse" }, { "SessionStart" }, { "PostToolUse", "Bash", true },
	    { "PostToolUseFailure", "Bash", true } },
	  "command", "timeout", 1, BLOCK_ON_FAILURE, "statusMessage",
	  .refused_extras = JSONC_COMMENT | JSONC_TRAILING_COMMA },
	{ "codex", "CODEX_HOME", "/.codex", "", "hooks.json", HOOKS_GROUPED,
	  { { "PreToolUse" }, { "PermissionRequest" }, { "SessionStart" }, { "PostToolUse", "Bash" } },
	  "command", "timeout", 1, BLOCK_ON_FAILURE, .refused_extras = STRICT_JSON, .has_trust = true },
	{ "gemini", "GEMINI_CLI_HOME", "", "/.gemini", "settings.json", HOOKS_GROUPED,
	  { { "BeforeTool" }, { "SessionStart" }, { "AfterTool", "run_shell_command" } },
	  "command", "timeout", 1000, .label_key = "name",
	  .refused_extras = JSONC_BOM | JSONC_TRAILING_COMMA },
	{ "opencode", "XDG_CONFIG_HOME", "/.config", "/opencode", "plugins/signalbox.js", HOOKS_PLUGIN,
	  { { "tool.execute.before" } }, .shares_folder = true },
	{ "copilot", "COPILOT_HOME", "/.copilot", "", "hooks/signalbox.json", HOOKS_FLAT,
	  { { "preToolUse" }, { "sessionStart" }, { "postToolUse", "bash" } },
	  "bash", "timeoutSec", 1, .refused_extras = STRICT_JSON, .has_version = true,
	  .shares_folder = true },
	{ "cursor", NULL, "/.cursor", "", "hooks.json", HOOKS_FLAT,
	  { { "preToolUse" }, { "sessionStart" }, { "postToolUse", "Shell" },
	    { "postToolUseFailure", "Shell" } },
	  "command", "timeout", 1, "{\"failClosed\": true}", .is_untyped = true, .has_version = true,
	  .drops_links = true },
	/* It looks in ~/.copilot whatever COPILOT_HOME says. */
	{ "vscode", NULL, "/.copilot", "", "hooks/signalbox-vscode.json", HOOKS_FLAT,
	  { { "PreToolUse" }, { "SessionStart" }, { "PostToolUse" } },
	  "command", "timeout", 1, .shares_folder = true },
	{ 0 },
};
/* clang-format on */

const struct hooks_client *
hooks_client_find(const char *name)
{
	for (const struct hooks_client *client = hooks_clients; client->name != NULL; client++)
		if (text_equal(client->name, name))
			return client;
	return NULL;
}

char *
hooks_client_folder(const char *name)
{
	const struct hooks_client *client = hooks_client_find(name);
	const char *moved = client->variable != NULL ? getenv(client->variable) : NULL;

	if (text_starts_with(moved, "/"))
		return xasprintf("%s%s", moved, client->below);
	return xasprintf("%s%s%s", path_home(), client->folder, client->below);
}

char *
hooks_client_path(const struct hooks_client *client, const char *name)
{
	char *folder = hooks_client_folder(client->name), *path = path_join(folder, name);

	free(folder);
	return path;
}
