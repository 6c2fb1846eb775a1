/* Whether signalbox's hooks are in a client's user-level settings, and in what state. */
#ifndef CLI_SETUP_HOOKS_STATUS_H
#define CLI_SETUP_HOOKS_STATUS_H

#include <stdbool.h>

#include "cli/setup/hooks/clients.h"

/* It owns its members; clear it with hooks_status_clear(). */
struct hooks_status {
	char *file;        /* where the hooks are or would be */
	char *unreadable;  /* why that file, or Codex's config.toml, cannot be read; or NULL */
	bool is_installed; /* the before-tool hook is there; the rest is set only then */

	/* What its line names. The last two are NULL if it names none. */
	char *program, *hub_url, *state_dir;

	bool is_incomplete; /* an event, a setting or a file is missing or changed */
	bool is_untrusted;  /* Codex's trust in one of our hooks is missing, stale or disabled */
	int other_hooks;    /* the person's own before-tool hooks in that file, or beside it */

	/* Why the client ignores the file, or NULL; with it, the way out. */
	char *ignored_because;
	const char *ignored_fix;
};

/* `name` must be that of a client with hooks. Reads a few files, and starts nothing. */
void hooks_status_read(const char *name, struct hooks_status *status);
void hooks_status_clear(struct hooks_status *status);

/* Only `is_installed`; false too for a client that takes no hooks. */
bool hooks_are_installed(const char *name);

#endif
