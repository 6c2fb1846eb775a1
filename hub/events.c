#include "hub/events.h"

#include <sys/queue.h>

#include "lib/buf.h"
#include "lib/timer.h"

#define MAX_READERS 256
#define KEEP_ALIVE_S 30

struct reader {
	LIST_ENTRY(reader) link;
	struct events *events;
	struct http_request *http;
};

struct events {
	LIST_HEAD(, reader) readers;
	size_t count;
	struct timer *keep_alive;
};

static void
on_keep_alive(void *arg)
{
	struct events *events = arg;
	struct reader *reader;

	LIST_FOREACH(reader, &events->readers, link)
		http_stream_event(reader->http, NULL, NULL);
	if (events->count > 0)
		timer_start(events->keep_alive, KEEP_ALIVE_S);
}

struct events *
events_new(struct hub *hub)
{
	struct events *events = xcalloc(1, sizeof(*events));

	events->keep_alive = timer_new(hub->base, on_keep_alive, events);
	return events;
}

void
events_free(struct events *events)
{
	timer_free(events->keep_alive);
	free(events);
}

bool
events_wanted(const struct hub *hub)
{
	return hub->events->count > 0;
}

void
events_publish(struct hub *hub, const char *type, const char *change, json_t *object_take)
{
	struct buf event = { 0 };
	struct reader *reader;

	json_object_set_new(object_take, "type", json_string(type));
	json_object_set_new(object_take, "change", json_string(change));
	char *data = json_format(object_take);
	buf_printf(&event, "event: %s\ndata: %s\n\n", type, data);
	LIST_FOREACH(reader, &hub->events->readers, link)
		http_stream_write(reader->http, event.data, event.length);
	buf_free(&event);
	free(data);
	json_decref(object_take);
}

static void
on_reader_gone(void *arg)
{
	struct reader *reader = arg;

	LIST_REMOVE(reader, link);
	reader->events->count--;
	free(reader);
}

static void
follow(const struct exchange *exchange)
{
	struct events *events = exchange->hub->events;

	if (events->count == MAX_READERS) {
		http_reply_errorf(exchange->http, ERR_BUSY,
		    "%d readers already follow the events; close some", MAX_READERS);
		return;
	}
	struct reader *reader = xmalloc(sizeof(*reader));
	*reader = (struct reader){ .events = events, .http = exchange->http };
	LIST_INSERT_HEAD(&events->readers, reader, link);
	if (events->count++ == 0)
		timer_start(events->keep_alive, KEEP_ALIVE_S);
	http_on_hangup(exchange->http, on_reader_gone, reader);
	http_stream_start(exchange->http);
	http_stream_event(exchange->http, NULL, NULL);
}

const struct route event_routes[] = {
	{ "GET", "/api/events", ROLE_OPERATOR, 0, follow,
	    "Follow calls, approvals and workspaces as server-sent events." },
	{ 0 },
};
