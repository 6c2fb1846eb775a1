/* GET /api/events: the operator's live stream of calls, approvals and workspaces. */
#include "hub/core/events.h"
#include "hub/api/routes.h"
#include "hub/core/watchers.h"
#include "lib/text.h"

#define MAX_READERS 256
#define KEEP_ALIVE_S 30
#define APPROVAL_EVENTS (EVENT_APPROVAL_ASKED | EVENT_APPROVAL_ENDED)

struct reader {
	struct hub *hub;
	struct http_request *http;
	struct subscription *subscription;
	struct watcher *watcher; /* NULL if it shows no questions */
};

static const struct {
	unsigned kinds;
	const char *type;
} types[] = {
	{ EVENT_CALL_RECORDED, "call" },
	{ APPROVAL_EVENTS, "approval" },
	{ EVENT_GRANTS_CHANGED, "grant" },
	{ EVENT_WORKSPACE_CHANGED, "workspace" },
	{ EVENT_POLICY_RELOADED, "policy" },
};

static void
on_event(const struct hub_event *event, void *arg)
{
	const struct reader *reader = arg;
	json_t *shown;
	size_t at = 0;

	if ((event->kind & APPROVAL_EVENTS) != 0 && reader->watcher != NULL &&
	    !watcher_shows(reader->watcher, json_get_text(event->data, "workspace")))
		return;
	while ((types[at].kinds & event->kind) == 0)
		at++;
	if (event->kind == EVENT_APPROVAL_ENDED)
		shown = json_build("{s:O, s:O}", "id", json_object_get(event->data, "id"),
		    "workspace", json_object_get(event->data, "workspace"));
	else
		shown = event->data != NULL ? json_copy(event->data) : json_object();
	json_object_set_new(shown, "type", json_string(types[at].type));
	json_object_set_new(shown, "change", json_string(event->change));
	http_stream_event(reader->http, types[at].type, shown);
	json_decref(shown);
}

static void
reader_free(void *arg)
{
	struct reader *reader = arg;

	events_unsubscribe(reader->subscription);
	reader->hub->event_readers--;
	watcher_free(reader->watcher);
	free(reader);
}

static int
follow(const struct exchange *exchange, struct error *err)
{
	struct hub *hub = exchange->hub;
	const char *shows = http_query(exchange->http, "shows"),
		   *workspace = http_query(exchange->http, "workspace");
	unsigned kinds = 0;

	if (shows != NULL && (!text_equal(shows, "none") || workspace != NULL))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"shows\" can only be none, and not beside \"workspace\"");
	if (hub->event_readers == MAX_READERS)
		return error_set(
		    err, ERR_BUSY, "%d readers already follow the events; close some", MAX_READERS);
	for (size_t i = 0; i < COUNT_OF(types); i++)
		kinds |= types[i].kinds;
	if (workspace != NULL)
		kinds = APPROVAL_EVENTS;

	struct reader *reader = xmalloc(sizeof(*reader));
	*reader =
	    (struct reader){ hub, exchange->http, events_subscribe(hub, kinds, on_event, reader),
		    shows == NULL ? watcher_new(hub, workspace) : NULL };
	hub->event_readers++;
	http_on_hangup(exchange->http, reader_free, reader);
	http_stream_start(exchange->http);
	http_stream_event(exchange->http, NULL, NULL);
	http_stream_keep_alive(exchange->http, KEEP_ALIVE_S);
	return 0;
}

const struct route event_routes[] = {
	{ "GET", "/api/events", ROLE_OPERATOR, 0, follow,
	    "Follow calls, approvals and workspaces as server-sent events." },
	{ 0 },
};
