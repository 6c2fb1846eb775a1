/*
 * The workspaces, by name. A pointer to one is good until the loop turns: what waits keeps the
 * name. A stale one, silent for too long, is hidden from callers until its next heartbeat.
 */
#ifndef HUB_WORKSPACE_REGISTRY_H
#define HUB_WORKSPACE_REGISTRY_H

#include <stdint.h>

#include "hub/auth/caller.h"

/* 0 for another program. Stored rows of the first link version hold 1, for "true". */
#define LINK_VERSION_COLUMN "checks_facts"

struct workspace {
	const struct hub *hub;
	char *name, *url;
	char *secret, *root, *home; /* NULL for a program that sent none */
	char *repository; /* the same for one folder in each of a repository's worktrees; or NULL */
	char *owner;      /* the caller that registered it */
	bool is_local;    /* it came in on the main listener and listens on loopback */
	bool is_our_agent; /* it speaks protocol/link.h, and checks facts; else another program */
	json_int_t link_version;
	int64_t registered_ms;
	int64_t stale_since_ms; /* 0 while it is live */
	double last_beat_s;
	double large_reply_s;     /* when one last came, or waited for its turn */
	json_t *status;           /* what its last heartbeat reported, or NULL */
	json_t *directories;      /* by terminal id, the last known working directory; or NULL */
	struct team_policy *team; /* NULL while its agent has sent none */
	TAILQ_ENTRY(workspace) link;
};

struct registry *registry_new(struct hub *hub, struct error *err);
void registry_free(struct registry *registry);

/* Also finds a stale one. */
struct workspace *registry_find(struct registry *registry, const char *name);

/* A live one that `who` may see, and whose agent is of our version. The error names the way out. */
struct workspace *registry_reach(
    struct registry *registry, const struct caller *who, const char *name, struct error *err);

/*
 * The innermost live one of our agent on this machine that holds the real path `folder`, and not
 * the home folder. Anyone can name any root, so it is the operator's or that of `who`'s own token.
 */
struct workspace *registry_find_holder(
    struct registry *registry, const struct caller *who, const char *folder, const char *home);

/*
 * A new array of the live ones that `who` may see, sorted by name. `describe` gives each item, or
 * NULL to leave it out; without it, the items are the names.
 */
json_t *registry_list(struct registry *registry, const struct caller *who,
    json_t *(*describe)(const struct workspace *));

/* Up to 20 of their names as a phrase for an error, which the caller frees. */
char *registry_known_phrase(struct registry *registry, const struct caller *who);

/* Stores a workspace from a record with the columns of its table, in place of any of that name. */
struct workspace *registry_put(struct registry *registry, const json_t *record, struct error *err);

/* `status` is borrowed, and may be NULL. */
void registry_beat(struct registry *registry, struct workspace *workspace, json_t *status);

/* Tells subscribers that what each live one shows has changed. */
void registry_publish_all(struct registry *registry);

void registry_remove(struct registry *registry, struct workspace *workspace);

/*
 * A new {visible: [root], hidden: [root]} of the others on its machine. Anyone can name any root,
 * so only those of its own owner and of the operator are ever visible.
 */
json_t *registry_neighbours(
    struct registry *registry, const struct workspace *own, const struct caller *who);

/* Whether one that `who` may not see, and that has no secret to guard it, listens at that port. */
bool registry_hides_port(struct registry *registry, const struct caller *who, int port);

void workspace_remember_directory(
    struct workspace *workspace, const char *terminal_id, json_t *directory);

/* Why no command can run contained there under any policy, as a clause; NULL if none is known. */
const char *workspace_containment_problem(const struct workspace *workspace);

/* As GET /api/workspaces shows it. */
json_t *workspace_to_json(const struct workspace *workspace);

#endif
