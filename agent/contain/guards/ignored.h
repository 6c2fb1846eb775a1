#ifndef AGENT_CONTAIN_GUARDS_IGNORED_H
#define AGENT_CONTAIN_GUARDS_IGNORED_H

#include <stdbool.h>

/* Whether the .gitignore files from `root` down ignore a folder that `path` lies in. */
bool lies_in_ignored_folder(const char *root, const char *path);

#endif
