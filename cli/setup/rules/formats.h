/* Each client's way of writing rules. These add what one file holds, and open no file. */
#ifndef CLI_SETUP_RULES_FORMATS_H
#define CLI_SETUP_RULES_FORMATS_H

#include "cli/setup/rules/rules.h"

/*
 * In claude.c: `permissions` of Claude Code's settings, and of Copilot's managed ones. A path with
 * one leading slash starts at `base`, or with NULL at the workspace's root.
 */
void rules_from_claude(
    struct client_rules *rules, const json_t *settings, const char *base, const char *home);

/* In codex.c: the text of a .rules file. */
void rules_from_codex(struct client_rules *rules, const char *text);

/* An administrator's requirements.toml. */
void rules_from_codex_requirements(struct client_rules *rules, const json_t *toml);

/* In gemini.c. A tier outranks every priority of a lower one. */
enum gemini_tier {
	GEMINI_USER = 4,
	GEMINI_ADMIN = 5,
};
void rules_from_gemini_policy(
    struct client_rules *rules, const json_t *toml, enum gemini_tier tier);
void rules_from_gemini_settings(struct client_rules *rules, const json_t *settings);

/* In opencode.c. The last match wins, so give the files in OpenCode's order. */
void rules_from_opencode(struct client_rules *rules, const json_t *config);

/* An agent's Markdown file, whose rules can only be named. */
void rules_from_opencode_agent(struct client_rules *rules, const char *text);

#endif
