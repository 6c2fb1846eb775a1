/* Where each client keeps its hooks, and in what shape. */
#ifndef CLI_SETUP_HOOKS_CLIENTS_H
#define CLI_SETUP_HOOKS_CLIENTS_H

#include <stdbool.h>

#include "lib/alloc.h"

enum hooks_shape {
	HOOKS_GROUPED, /* {hooks: {EVENT: [{matcher, hooks: [HOOK]}]}} */
	HOOKS_FLAT,    /* {hooks: {EVENT: [HOOK]}}, with the matcher in the hook */
	HOOKS_PLUGIN,
};

struct hooks_event {
	const char *name;
	const char *matcher; /* NULL for every tool */
	bool is_async;
};

struct hooks_client {
	const char *name;
	/* Its folder is `below`, in the one that `variable` names or else in ~/`folder`. */
	const char *variable, *folder, *below;
	const char *file;
	enum hooks_shape shape;
	struct hooks_event events[5]; /* the one that blocks, the others, and a NULL name */

	const char *line_key, *timeout_key;
	int timeout_unit;        /* how many to the second */
	const char *fail_closed; /* members of the blocking hook, as JSON; or NULL */
	const char *label_key;   /* for what it shows while a hook runs; or NULL */
	unsigned refused_extras; /* of enum jsonc_extra: with one, it does not load the file */
	bool is_untyped;         /* its hooks have no "type" */
	bool has_version;        /* the file needs "version": 1 */
	bool has_trust;
	bool drops_links;
	bool shares_folder; /* it loads every file beside ours */
};

/* Ends with a NULL name. */
extern const struct hooks_client hooks_clients[];

/* NULL if that client has no hooks. */
const struct hooks_client *hooks_client_find(const char *name);

/* The folder of its user-level settings, such as ~/.claude or $CODEX_HOME, as a new string. */
char *hooks_client_folder(const char *name) NEVER_NULL;

/* The path of `name` in its folder, as a new string. */
char *hooks_client_path(const struct hooks_client *client, const char *name) NEVER_NULL;

#endif
