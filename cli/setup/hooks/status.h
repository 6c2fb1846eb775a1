/* Whether signalbox's hooks are in a client's user-level settings, and in what state. */
#ifndef CLI_SETUP_HOOKS_STATUS_H
#define CLI_SETUP_HOOKS_STATUS_H

#include <stdbool.h>

#include "lib/alloc.h"

/* It owns its members; clear it with hooks_status_clear(). */
struct hooks_status {
	char *file;        /* where the hooks are or would be */
	char *unreadable;  /* why that file, or Codex's config.toml, cannot be read; or NULL */
	bool is_installed; /* the before-tool hook is there; the rest is set only then */

	/* What its line names. The last two are NULL if it names none. */
	char *program, *hub_url, *state_dir;

	bool is_incomplete; /* an event, a setting that fails closed or a file is missing or changed
			     */
	bool is_untrusted;  /* Codex skips one of our hooks: its trust is missing, stale or disabled
			     */
	bool is_dropped;    /* Cursor ignores the file, because it is a symbolic link */
	int other_hooks;    /* the person's own before-tool hooks in that file, or beside it */
};

/* The name of each client that has hooks, from 0 on, and then NULL. */
const char *hooks_client_at(size_t index);

/* `name` must be one of those. Reads a few files, and starts nothing. */
void hooks_status_read(const char *name, struct hooks_status *status);
void hooks_status_clear(struct hooks_status *status);

/* The folder of its user-level settings, such as ~/.claude or $CODEX_HOME, as a new string. */
char *hooks_client_folder(const char *name) NEVER_NULL;

#endif
