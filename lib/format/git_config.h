/* Reading git's configuration files, as git does. Includes are not followed. */
#ifndef LIB_FORMAT_GIT_CONFIG_H
#define LIB_FORMAT_GIT_CONFIG_H

#include <stdbool.h>

#include "lib/alloc.h"

#define GIT_CONFIG_MAX_BYTES MIB(1)
#define GIT_CONFIG_KEY_MAX_BYTES 512

struct git_setting {
	char *key;   /* as `git config --list` spells it: only a subsection has capitals */
	char *value; /* NULL without "=", which means true */
};

struct git_config {
	struct git_setting *settings; /* in the file's order */
	size_t count;
};

/*
 * False, with nothing to clear, for what git rejects; also for a NUL, which its versions read in
 * different ways, and for a key over the limit.
 */
bool git_config_parse(const char *text, size_t length, struct git_config *config);
void git_config_clear(struct git_config *config);

#endif
