/*
 * Codex runs a hook only if config.toml holds its digest, under a key that names its place in
 * hooks.json. Each function takes that config.toml.
 */
#ifndef CLI_SETUP_HOOKS_TRUST_H
#define CLI_SETUP_HOOKS_TRUST_H

#include "cli/setup/hooks/settings.h"

#define HOOKS_TRUST_FILE "config.toml"

bool hooks_trust_holds(const json_t *config, const char *event, const struct hooks_place *place);

/* `is_new` says that the hook has just been added, so that an entry for its place is not ours. */
int hooks_trust_set(struct draft *config, const char *event, const struct hooks_place *place,
    bool is_new, struct error *err);

/* For a hook about to leave hooks.json, which is `root`. Those behind it keep their trust. */
int hooks_trust_remove(struct draft *config, const json_t *root, const char *event,
    const struct hooks_place *place, struct error *err);

#endif
