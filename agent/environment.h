/* The environment of a command that a caller sent: nothing in it waits for a person or runs
 * unjudged. */
#ifndef AGENT_ENVIRONMENT_H
#define AGENT_ENVIRONMENT_H

#include "lib/json.h"

/* "NAME=VALUE" that turn pagers and editors off; ends with NULL. */
extern const char *const environment_unattended[];

/*
 * Changes for process_options.env, to be freed with words_free(): those above, git's safeguards,
 * the removal of what would steer bash, PWD, and last the strings in `extra`, which may be NULL.
 */
char **environment_for_command(const char *cwd, const json_t *extra);

#endif
