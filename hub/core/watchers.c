#include "hub/core/watchers.h"

#include "hub/core/events.h"

void
watchers_join(struct hub *hub)
{
	hub->watchers++;
}

void
watchers_leave(struct hub *hub)
{
	if (--hub->watchers == 0)
		events_publish(hub, &(struct hub_event){ EVENT_UNWATCHED });
}
