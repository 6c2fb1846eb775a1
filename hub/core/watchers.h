/*
 * Whatever would show the operator a question: the readers of the approvals' events, and desktop
 * notifications while they work. A client's own call is held only while there is one.
 */
#ifndef HUB_CORE_WATCHERS_H
#define HUB_CORE_WATCHERS_H

#include "hub/core/context.h"

/* It shows the questions of that workspace; with NULL, of all. */
struct watcher *watcher_new(struct hub *hub, const char *workspace);

/* Publishes EVENT_WATCHER_LEFT, whose handlers must end no call. Harmless on NULL. */
void watcher_free(struct watcher *watcher);

bool watcher_shows(const struct watcher *watcher, const char *workspace);

/* Whether any does. */
bool watchers_show(const struct hub *hub, const char *workspace);

#endif
