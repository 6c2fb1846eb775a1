#include "cli/up/monitor.h"

#include "cli/client/approval_prompt.h"
#include "cli/ui/print.h"
#include "cli/ui/print_call.h"
#include "lib/loop.h"
#include "lib/text.h"

#define RECONNECT_S 0.5

/* A running call is shown only after this, when the agent has checked its verdict's facts. */
#define SLOW_CALL_S 0.5

struct monitor {
	struct client *client;
	struct approval_prompt *prompt;
	struct client_stream *stream;
	struct http_fetch *listing;
	struct timer *reconnect, *slow;
	/* Running calls by id, from the newest to those that have been printed. */
	json_t *new_calls, *older_calls, *shown;
	json_t *early; /* events from before monitor_begin(); NULL afterwards */
	bool connected, tried;
};

static void
print_call(struct monitor *monitor, const json_t *entry)
{
	approval_prompt_hide(monitor->prompt);
	if (monitor->client->invocation->json)
		print_json_line(entry);
	else
		print_call_entry(entry, false);
	approval_prompt_restore(monitor->prompt);
}

static void
on_slow(void *arg)
{
	struct monitor *monitor = arg;
	const char *id;
	json_t *entry;

	json_object_foreach(monitor->older_calls, id, entry) {
		print_call(monitor, entry);
		json_object_set(monitor->shown, id, json_true());
	}
	json_decref(monitor->older_calls);
	monitor->older_calls = monitor->new_calls;
	monitor->new_calls = json_object();
	if (json_object_size(monitor->older_calls) > 0)
		timer_start(monitor->slow, SLOW_CALL_S);
}

static void
handle_call(struct monitor *monitor, json_t *entry, const char *change)
{
	char id[32];

	snprintf(id, sizeof(id), "%lld", json_get_integer(entry, "id", 0));
	json_object_del(monitor->new_calls, id);
	json_object_del(monitor->older_calls, id);
	bool was_shown = json_object_del(monitor->shown, id) == 0;

	if (text_equal(change, "running")) {
		if (json_object_size(monitor->new_calls) + json_object_size(monitor->older_calls) ==
		    0)
			timer_start(monitor->slow, SLOW_CALL_S);
		json_object_set(monitor->new_calls, id, entry);
	} else if ((text_equal(change, "ended") && !was_shown) ||
	    json_get_text(entry, "error") != NULL) {
		print_call(monitor, entry);
	}
}

static void
handle_event(struct monitor *monitor, json_t *event)
{
	const char *type = json_get_or_empty(event, "type"),
		   *change = json_get_or_empty(event, "change");

	if (text_equal(type, "call")) {
		handle_call(monitor, event, change);
	} else if (text_equal(type, "approval") && text_equal(change, "pending")) {
		approval_prompt_add(monitor->prompt, event);
	} else if (text_equal(type, "approval")) {
		approval_prompt_drop(monitor->prompt, json_get_or_empty(event, "id"));
	} else if (text_equal(type, "workspace") && !text_equal(change, "updated") &&
	    !monitor->client->invocation->json) {
		approval_prompt_hide(monitor->prompt);
		print_styled(stdout, STYLE_DIM, "workspace %s %s\n",
		    json_get_or_empty(event, "name"),
		    text_equal(change, "registered")  ? "is open"
			: text_equal(change, "stale") ? "has gone silent"
						      : "was closed");
		approval_prompt_restore(monitor->prompt);
	}
}

static void
on_listed(struct http_response *response, void *arg)
{
	struct monitor *monitor = arg;
	struct error ignored;
	json_t *card, *reply = client_read_reply(monitor->client, response, &ignored);
	size_t index;

	monitor->listing = NULL;
	json_array_foreach(json_object_get(reply, "approvals"), index, card)
		approval_prompt_add(monitor->prompt, card);
	json_decref(reply);
}

static void
list_approvals(struct monitor *monitor)
{
	http_fetch_cancel(monitor->listing);
	monitor->listing =
	    client_start(monitor->client, on_listed, monitor, "GET", NULL, "/api/approvals");
}

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct monitor *monitor = arg;

	monitor->connected = monitor->tried = true;
	if (monitor->early != NULL && text_equal(name, "call"))
		json_array_append(monitor->early, data);
	else if (monitor->early == NULL && text_equal(name, "open"))
		list_approvals(monitor);
	else if (monitor->early == NULL)
		handle_event(monitor, data);
}

static void
on_ended(const struct error *err UNUSED, void *arg)
{
	struct monitor *monitor = arg;

	monitor->stream = NULL;
	monitor->connected = false;
	monitor->tried = true;
	approval_prompt_drop(monitor->prompt, NULL);
	json_object_clear(monitor->shown);
	timer_start(monitor->reconnect, RECONNECT_S);
}

static void
connect_to_hub(void *arg)
{
	struct monitor *monitor = arg;

	monitor->stream =
	    client_follow(monitor->client, on_event, on_ended, monitor, "GET", NULL, "/api/events");
}

struct monitor *
monitor_new(struct client *client)
{
	struct monitor *monitor = xmalloc(sizeof(*monitor));

	*monitor = (struct monitor){
		.client = client,
		.prompt = approval_prompt_new(client, client->invocation->json ? stderr : stdout),
		.reconnect = timer_new(client->base, connect_to_hub, monitor),
		.slow = timer_new(client->base, on_slow, monitor),
		.new_calls = json_object(),
		.older_calls = json_object(),
		.shown = json_object(),
		.early = json_array(),
	};
	connect_to_hub(monitor);
	client_wait(client, &monitor->tried);
	return monitor;
}

void
monitor_begin(struct monitor *monitor)
{
	for (size_t i = 0; i < json_array_size(monitor->early); i++)
		handle_event(monitor, json_array_get(monitor->early, i));
	json_decref(monitor->early);
	monitor->early = NULL;
	list_approvals(monitor);
}

void
monitor_free(struct monitor *monitor)
{
	if (monitor == NULL)
		return;
	client_stream_cancel(monitor->stream);
	http_fetch_cancel(monitor->listing);
	approval_prompt_free(monitor->prompt);
	timer_free(monitor->reconnect);
	timer_free(monitor->slow);
	json_decref(monitor->new_calls);
	json_decref(monitor->older_calls);
	json_decref(monitor->shown);
	json_decref(monitor->early);
	free(monitor);
}

bool
monitor_is_connected(const struct monitor *monitor)
{
	return monitor->connected;
}
