/*
 * What the core tells whoever subscribes, so that it need not know them. Handlers run inside
 * events_publish(), in the order in which they subscribed, and may publish and unsubscribe.
 */
#ifndef HUB_CORE_EVENTS_H
#define HUB_CORE_EVENTS_H

#include "hub/core/context.h"

/* Each with the members of struct hub_event that it sets. */
enum event_kind {
	EVENT_CALL_RECORDED = 1 << 0,  /* change, data: the audit entry as the API shows it */
	EVENT_CALL_ENDED = 1 << 1,     /* data: the audit entry, perhaps not yet written; seconds */
	EVENT_APPROVAL_ASKED = 1 << 2, /* change, data: the card */
	EVENT_APPROVAL_ENDED = 1 << 3, /* change, data: the card; reason: a denial's */
	EVENT_GRANTS_CHANGED = 1 << 4, /* change */
	EVENT_WORKSPACE_CHANGED = 1 << 5,    /* change, data: the workspace as the API shows it */
	EVENT_WORKSPACE_REGISTERED = 1 << 6, /* name, secret: that of whoever now has the name */
	EVENT_WORKSPACE_REMOVED = 1 << 7,    /* name */
	EVENT_TOOLS_CHANGED = 1 << 8, /* name: the workspace whose own servers offer other tools */
	EVENT_POLICY_RELOADED = 1 << 9, /* change */
	EVENT_CALLER_REVOKED = 1 << 10, /* name: the caller's */
	EVENT_HUB_STOPPING = 1 << 11,
	EVENT_WATCHER_LEFT = 1 << 12, /* see watchers.h */
};

/* Borrowed for the length of a handler. */
struct hub_event {
	enum event_kind kind;
	const char *change; /* as GET /api/events names it */
	json_t *data;
	const char *name, *secret;
	double seconds;
	const char *reason;
};

/* `kinds` is a set of enum event_kind. */
struct subscription *events_subscribe(struct hub *hub, unsigned kinds,
    void (*handle)(const struct hub_event *event, void *arg), void *arg);
void events_unsubscribe(struct subscription *subscription);
void events_unsubscribe_all(struct hub *hub);

/* Whether anyone has subscribed to that kind, so that its data is worth building. */
bool events_wanted(const struct hub *hub, enum event_kind kind);

void events_publish(struct hub *hub, const struct hub_event *event);

#endif
