/* What a client sent to its hook, in the gate's terms, and the answers that it understands. */
#ifndef CLI_HOOK_CLIENTS_EVENT_H
#define CLI_HOOK_CLIENTS_EVENT_H

#include "lib/format/json.h"

enum hook_kind {
	HOOK_OTHER,      /* it needs no answer */
	HOOK_START,      /* of a session */
	HOOK_BEFORE,     /* a tool is about to run */
	HOOK_PERMISSION, /* the client is about to ask its own question */
	HOOK_AFTER,
};

struct hook_client;

/* It owns its members, but for `payload`; clear it with hook_event_clear(). */
struct hook_event {
	const struct hook_client *client; /* who sent it; some also load another's settings */
	const json_t *payload;
	enum hook_kind kind;
	char *session; /* as protocol/hooks.h takes it, as is `key` */
	char *key;     /* the same in all events about one use of a tool; or NULL */
	bool has_id;   /* the key is the client's own id for this use */
	char *project; /* where the person started the client: never a folder that a model chose */

	/* HOOK_BEFORE: those of protocol/hooks.h, with absolute paths. Empty for bookkeeping. */
	json_t *calls;
	bool can_wrap;  /* the one call is a command, and the answer can replace it */
	bool keeps_cwd; /* a `cd` in it lasts until the next */

	bool needs_containment; /* HOOK_PERMISSION: `key` is a command's, and must run contained */
	int exit_code;          /* HOOK_AFTER: of a command, or -1 */

	/* For the answer. */
	json_t *arguments;         /* the tool's own */
	const char *command_field; /* among them */
	bool approves;             /* an allow may take the place of the client's own question */
};

/* In any letter case; NULL if there is none. */
const struct hook_client *hook_client_find(const char *name);
const char *hook_client_name(const struct hook_client *client) NEVER_NULL;

/* `named` is the client on the command line. After a failure `client` is set, for the denial. */
int hook_event_read(const struct hook_client *named, const json_t *payload,
    struct hook_event *event, struct error *err);
void hook_event_clear(struct hook_event *event);

/* What to print, or NULL for nothing. `line` takes the place of the command, unless it is NULL. */
json_t *hook_answer_allow(const struct hook_event *event, const char *line);
json_t *hook_answer_deny(const struct hook_event *event, const char *reason) NEVER_NULL;

/* What shows the person a text and blocks nothing; NULL if the client has none. */
json_t *hook_answer_notice(const struct hook_event *event, const char *text);

#endif
