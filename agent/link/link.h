/* The agent's link to the hub: it registers, sends heartbeats, and comes back after any failure. */
#ifndef AGENT_LINK_LINK_H
#define AGENT_LINK_LINK_H

#include "agent/agent.h"
#include "lib/http/client.h"

/* `own_url` is borrowed. `refused` fires if the hub's first answer rules out trying again. */
struct link *link_new(struct agent *agent, const char *own_url,
    void (*refused)(void *arg, const struct error *err), void *arg);
void link_free(struct link *link);

/* Unregisters, if the hub answers soon, and then calls `left` with link_new()'s `arg`. */
void link_leave(struct link *link, void (*left)(void *arg));

/* The workspace's name at present, and the secret that only the hub shares. */
const char *link_name(const struct link *link);
const char *link_secret(const struct link *link);

/* Fails, saying which to restart, unless a message of the hub has our version of the link. */
int link_check_version(const json_t *message, struct error *err);

/* A cancel can overtake its request, so the last few ids that matched no job are remembered. */
void link_note_cancel(struct link *link, const char *id);
bool link_was_cancelled(const struct link *link, const char *id);

/* Takes note of the hub's own files, if its message names them, to keep commands out of them. */
void link_apply_guards(struct link *link, const json_t *message);

/* Sends a heartbeat now, because something that `status` shows has changed. */
void link_report(struct link *link);

/*
 * POSTs to a route of the hub. The secret and the workspace's name are added to the body, and
 * `timeout_s` may be 0 for none. The contract is http_fetch_start()'s.
 */
struct http_fetch *link_post(struct link *link, const char *route, json_t *body_take,
    double timeout_s, void (*done)(struct http_response *response, void *arg), void *arg);

/* The same for an answer that may come as events, and at any time. */
struct http_fetch *link_post_for_events(struct link *link, const char *route, json_t *body_take,
    void (*progress)(struct http_response *response, void *arg),
    void (*done)(struct http_response *response, void *arg), void *arg);

#endif
