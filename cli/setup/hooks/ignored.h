/* A client that cannot load its file of hooks goes on without any, and mostly without a word. */
#ifndef CLI_SETUP_HOOKS_IGNORED_H
#define CLI_SETUP_HOOKS_IGNORED_H

#include "cli/setup/edit/drafts.h"
#include "cli/setup/hooks/clients.h"

/* Why it ignores that file, as a new string such as "it is a symbolic link", with *fix; or NULL. */
char *hooks_why_ignored(
    const struct hooks_client *client, const struct draft *file, const char **fix);

#endif
