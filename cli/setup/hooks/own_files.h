/* The files that are signalbox's own in a client's folder: a plugin, or a rule for the wrapper. */
#ifndef CLI_SETUP_HOOKS_OWN_FILES_H
#define CLI_SETUP_HOOKS_OWN_FILES_H

#include "cli/args/command.h"
#include "cli/setup/edit/drafts.h"
#include "cli/setup/hooks/clients.h"

/*
 * Writes the client's file for a hook with those words, if it has one; with NULL takes it out.
 * What the person has put before or after our part stays.
 */
int hooks_own_file_edit(const struct hooks_client *client, const struct invocation *invocation,
    const json_t *words, struct drafts *drafts, struct error *err);

/* Whether it is missing, or is a plugin that differs from the one for those words. */
bool hooks_own_file_is_stale(const struct hooks_client *client, const json_t *words);

/* The words that the text of a plugin runs, as a new array; or NULL. */
json_t *hooks_plugin_words(const char *text);

#endif
