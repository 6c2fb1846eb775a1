/*
 * Whatever would show the operator a question: the readers of the approvals' events, and desktop
 * notifications while they work. A client's own call is held only while there is one.
 */
#ifndef HUB_CORE_WATCHERS_H
#define HUB_CORE_WATCHERS_H

#include "hub/core/context.h"

void watchers_join(struct hub *hub);

/* The last to leave publishes EVENT_UNWATCHED, whose handlers must end no call. */
void watchers_leave(struct hub *hub);

#endif
