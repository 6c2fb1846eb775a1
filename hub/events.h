/* The operator's live stream of calls, approvals and workspaces. */
#ifndef HUB_EVENTS_H
#define HUB_EVENTS_H

#include "hub/api/router.h"

struct events *events_new(struct hub *hub);
void events_free(struct events *events);

/* Whether anyone is reading, so that an event is worth building. */
bool events_wanted(const struct hub *hub);

/* Sends the object as the event `type`, with "type" and "change" added to it. */
void events_publish(struct hub *hub, const char *type, const char *change, json_t *object_take);

extern const struct route event_routes[];

#endif
