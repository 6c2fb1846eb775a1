/* Our hooks among the person's, in a client's JSON settings. */
#ifndef CLI_SETUP_HOOKS_SETTINGS_H
#define CLI_SETUP_HOOKS_SETTINGS_H

#include "cli/setup/edit/drafts.h"
#include "cli/setup/hooks/clients.h"

/* A hook in a parsed file, from which it borrows. Start from `{ 0 }`. */
struct hooks_place {
	size_t group, index; /* in a flat list, each hook counts as a group of one */
	const json_t *hook;
	const char *matcher;
	size_t group_size;
};

/* Moves on to the event's next hook; false after the last. */
bool hooks_settings_next(const struct hooks_client *client, const json_t *root, const char *event,
    struct hooks_place *place);

/* The words of a hook of ours, as a new array; NULL for another's. */
json_t *hooks_settings_words(const struct hooks_client *client, const json_t *hook);

/*
 * Makes the file hold one hook of ours, with those words, for each event of the client; or with
 * NULL none at all. A new one goes last, and one that is there keeps its place. `trust` is Codex's
 * config.toml, which is kept in step, and NULL for other clients.
 */
int hooks_settings_edit(const struct hooks_client *client, struct draft *file, struct draft *trust,
    const json_t *words, struct error *err);

#endif
