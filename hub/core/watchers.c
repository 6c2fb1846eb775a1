#include "hub/core/watchers.h"

#include "hub/core/events.h"
#include "lib/text.h"

struct watcher {
	LIST_ENTRY(watcher) link;
	struct hub *hub;
	char *workspace;
};

struct watcher *
watcher_new(struct hub *hub, const char *workspace)
{
	struct watcher *watcher = xmalloc(sizeof(*watcher));

	*watcher = (struct watcher){ .hub = hub, .workspace = xstrdup_or_null(workspace) };
	LIST_INSERT_HEAD(&hub->watchers, watcher, link);
	return watcher;
}

void
watcher_free(struct watcher *watcher)
{
	if (watcher == NULL)
		return;
	LIST_REMOVE(watcher, link);
	events_publish(watcher->hub, &(struct hub_event){ EVENT_WATCHER_LEFT });
	free(watcher->workspace);
	free(watcher);
}

bool
watcher_shows(const struct watcher *watcher, const char *workspace)
{
	return watcher->workspace == NULL || text_equal(watcher->workspace, workspace);
}

bool
watchers_show(const struct hub *hub, const char *workspace)
{
	const struct watcher *watcher;

	LIST_FOREACH(watcher, &hub->watchers, link)
		if (watcher_shows(watcher, workspace))
			return true;
	return false;
}
