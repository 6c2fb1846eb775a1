#include "hub/mcp/subscriptions.h"

#include <sys/queue.h>

#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/mcp/message.h"

#define MAX_WATCHERS 1024
#define KEEP_ALIVE_S 30

struct watcher {
	LIST_ENTRY(watcher) link;
	struct mcp_debt debt;
	char *caller;
	char *workspace;      /* NULL if there is nothing that it may hear, or wants to */
	json_t *subscription; /* the request's id; NULL for a GET */
	struct timer *keep_alive;
};

static LIST_HEAD(, watcher) watchers;
static size_t watcher_count;

static void
watcher_free(void *arg)
{
	struct watcher *watcher = arg;

	LIST_REMOVE(watcher, link);
	watcher_count--;
	timer_free(watcher->keep_alive);
	json_decref(watcher->subscription);
	free(watcher->caller);
	free(watcher->workspace);
	free(watcher);
}

static void
keep_alive(void *arg)
{
	struct watcher *watcher = arg;

	mcp_reply_notify(watcher->debt.reply, NULL);
	timer_start(watcher->keep_alive, KEEP_ALIVE_S);
}

void
mcp_watch_start(const struct mcp_message *request)
{
	const struct exchange *exchange = request->exchange;

	if (watcher_count == MAX_WATCHERS) {
		mcp_reply_add(request->reply, 503,
		    rpc_error(request->id, RPC_INTERNAL_ERROR,
			"%d clients already wait for changes of the tools; close some",
			MAX_WATCHERS));
		return;
	}
	if (!mcp_reply_open_stream(request->reply)) {
		mcp_reply_add(request->reply, 406,
		    rpc_error(request->id, RPC_INVALID_REQUEST,
			"the Accept header must name text/event-stream"));
		return;
	}
	struct watcher *watcher = xmalloc(sizeof(*watcher));
	bool hears = request->workspace != NULL &&
	    access_sees_workspace(&exchange->who, request->workspace) &&
	    (request->message == NULL || mcp_listens_for_tools(request->message));

	*watcher = (struct watcher){
		.caller = xstrdup(exchange->who.name),
		.workspace = hears ? xstrdup(request->workspace) : NULL,
		.subscription = json_incref(request->id),
		.keep_alive = timer_new(exchange->hub->base, keep_alive, watcher),
	};
	LIST_INSERT_HEAD(&watchers, watcher, link);
	watcher_count++;
	mcp_reply_owe(request->reply, &watcher->debt, watcher_free, watcher);
	if (request->id != NULL)
		mcp_reply_notify(request->reply, mcp_acknowledgement(request->id, hears));
	keep_alive(watcher);
}

void
mcp_watch_notify(const char *workspace)
{
	struct watcher *watcher;

	LIST_FOREACH(watcher, &watchers, link)
		if (watcher->workspace != NULL &&
		    (workspace == NULL || text_equal(watcher->workspace, workspace)))
			mcp_reply_notify(
			    watcher->debt.reply, mcp_tools_changed(watcher->subscription));
}

void
mcp_watch_cut_off(const char *caller)
{
	for (struct watcher *watcher = LIST_FIRST(&watchers), *next; watcher != NULL;
	     watcher = next) {
		next = LIST_NEXT(watcher, link);
		if (text_equal(watcher->caller, caller)) {
			mcp_reply_pay(&watcher->debt, NULL);
			watcher_free(watcher);
		}
	}
}
