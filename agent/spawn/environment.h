/* Environments for the agent's programs, as process_options.env. Free with shell_words_free(). */
#ifndef AGENT_SPAWN_ENVIRONMENT_H
#define AGENT_SPAWN_ENVIRONMENT_H

#include "lib/buf.h"
#include "lib/format/json.h"

enum command_level {
	LEVEL_CONTAINED,
	LEVEL_WIDER,
	LEVEL_WIDER_UNASKED, /* it has the person's keys by a rule or a grant, and not by a yes */
};

/* From an object, in which null removes a variable. */
char **environment_from(const json_t *variables) NEVER_NULL;

/*
 * `variables`, which are all that a contained command has. Then, so that nothing in a caller's line
 * waits for a person or runs unjudged: no pagers or editors, git's safeguards, the removal of what
 * would steer bash, and PWD. Last `extra`, which may be NULL.
 */
char **environment_for_command(
    const char *cwd, const json_t *variables, enum command_level level, const json_t *extra);

/*
 * The same settings for a terminal's shell, which switches them on and off: a line of bash that
 * sets the arrays __sb_settings (NAME=VALUE) and __sb_git_settings (KEY=VALUE).
 */
void environment_declare_for_bash(struct buf *out);

/* For an MCP server: few of the agent's variables, and `own`, which includes its PATH. */
char **environment_for_server(const json_t *own);

/* A new string: the search path `own`, and then the usual homes of npx and uvx. */
char *environment_server_path(const char *home, const char *own) NEVER_NULL;

#endif
