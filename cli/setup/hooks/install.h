/* Everything that binds a client's own tools, in all its files. */
#ifndef CLI_SETUP_HOOKS_INSTALL_H
#define CLI_SETUP_HOOKS_INSTALL_H

#include "cli/args/command.h"
#include "cli/setup/edit/drafts.h"
#include "cli/setup/hooks/clients.h"

/* Both only add to `drafts`, which the caller saves. */
int hooks_install(const struct hooks_client *client, const struct invocation *invocation,
    struct drafts *drafts, struct error *err);
int hooks_uninstall(const struct hooks_client *client, struct drafts *drafts, struct error *err);

#endif
