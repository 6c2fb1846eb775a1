/* Finding and reading clients' settings. A project's may be anything, and nothing in them is run.
 */
#ifndef CLI_SETUP_RULES_SETTINGS_H
#define CLI_SETUP_RULES_SETTINGS_H

#include "lib/format/json.h"

#define CLAUDE_MANAGED_FOLDER "/etc/claude-code"
#define CODEX_MANAGED_FOLDER "/etc/codex"
#define COPILOT_MANAGED_FILE "/etc/github-copilot/managed-settings.json"
#define GEMINI_MANAGED_FOLDER "/etc/gemini-cli"

/* Appends a regular file of up to 4 MiB. A missing one is ERR_NOT_FOUND. */
int settings_read_text(const char *path, struct buf *text, struct error *err);

/* The same as a new object: TOML by its name, and else JSON with comments. */
json_t *settings_read(const char *path, struct error *err);

/* A new array of the sorted paths that a glob finds in the folder. A plain name need not exist. */
json_t *settings_find(const char *folder, const char *glob) NEVER_NULL;

/* A new array of the folders from the top of its repository down to `folder`, but never home. */
json_t *settings_project_folders(const char *folder) NEVER_NULL;

/* Gemini CLI's system settings, which a variable may move. */
const char *settings_gemini_system_file(void) NEVER_NULL;

#endif
