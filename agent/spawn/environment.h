/* The environment of a caller's command: nothing in it waits for a person, or runs unjudged. */
#ifndef AGENT_SPAWN_ENVIRONMENT_H
#define AGENT_SPAWN_ENVIRONMENT_H

#include "lib/buf.h"
#include "lib/format/json.h"

/*
 * Changes for process_options.env, to be freed with shell_words_free(): pagers and editors off,
 * git's safeguards, the removal of what would steer bash, PWD, and last `extra`, which may be NULL.
 */
char **environment_for_command(const char *cwd, const json_t *extra);

/*
 * The same settings for a terminal's shell, which switches them on and off: a line of bash that
 * sets the arrays __sb_settings (NAME=VALUE) and __sb_git_settings (KEY=VALUE).
 */
void environment_declare_for_bash(struct buf *out);

#endif
