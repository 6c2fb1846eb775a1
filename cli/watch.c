#include "cli/watch.h"

#include "cli/prompt.h"
#include "cli/show.h"
#include "cli/show_call.h"
#include "lib/text.h"
#include "lib/timer.h"

#define RECONNECT_S 0.5

/* A call is shown when it ends, or after this, by when the agent has confirmed the verdict's facts.
 */
#define SLOW_CALL_S 0.5

struct watch {
	struct client *client;
	struct prompt *prompt;
	struct client_stream *stream;
	struct http_fetch *listing;
	struct timer *reconnect, *slow;
	json_t *fresh, *ageing, *shown; /* running calls by id, from the newest to those printed */
	json_t *early;                  /* events from before watch_begin(); NULL afterwards */
	bool connected, tried;
};

static void
print_call(struct watch *watch, const json_t *entry)
{
	prompt_hide(watch->prompt);
	if (watch->client->invocation->json)
		show_json_line(entry);
	else
		show_call(entry, false);
	prompt_restore(watch->prompt);
}

static void
on_slow(void *arg)
{
	struct watch *watch = arg;
	const char *id;
	json_t *entry;

	json_object_foreach(watch->ageing, id, entry) {
		print_call(watch, entry);
		json_object_set(watch->shown, id, json_true());
	}
	json_decref(watch->ageing);
	watch->ageing = watch->fresh;
	watch->fresh = json_object();
	if (json_object_size(watch->ageing) > 0)
		timer_start(watch->slow, SLOW_CALL_S);
}

static void
take_call(struct watch *watch, json_t *entry, const char *change)
{
	char id[32];

	snprintf(id, sizeof(id), "%lld", json_get_integer(entry, "id", 0));
	json_object_del(watch->fresh, id);
	json_object_del(watch->ageing, id);
	bool was_shown = json_object_del(watch->shown, id) == 0;

	if (text_equal(change, "running")) {
		if (json_object_size(watch->fresh) + json_object_size(watch->ageing) == 0)
			timer_start(watch->slow, SLOW_CALL_S);
		json_object_set(watch->fresh, id, entry);
	} else if (text_equal(change, "ended") &&
	    (!was_shown || json_get_text(entry, "error") != NULL)) {
		print_call(watch, entry);
	}
}

static void
take_event(struct watch *watch, json_t *event)
{
	const char *type = show_text(event, "type"), *change = show_text(event, "change");

	if (text_equal(type, "call")) {
		take_call(watch, event, change);
	} else if (text_equal(type, "approval") && text_equal(change, "pending")) {
		prompt_add(watch->prompt, event);
	} else if (text_equal(type, "approval")) {
		prompt_drop(watch->prompt, show_text(event, "id"));
	} else if (text_equal(type, "workspace") && !text_equal(change, "updated") &&
	    !watch->client->invocation->json) {
		prompt_hide(watch->prompt);
		show_styled(stdout, STYLE_DIM, "workspace %s %s", show_text(event, "name"),
		    text_equal(change, "registered")  ? "is open"
			: text_equal(change, "stale") ? "has gone silent"
						      : "was closed");
		putchar('\n');
		prompt_restore(watch->prompt);
	}
}

static void
on_listed(struct http_response *response, void *arg)
{
	struct watch *watch = arg;
	struct error ignored;
	json_t *card, *reply = client_read_reply(watch->client, response, &ignored);
	size_t index;

	watch->listing = NULL;
	json_array_foreach(json_object_get(reply, "approvals"), index, card)
		prompt_add(watch->prompt, card);
	json_decref(reply);
}

static void
list_approvals(struct watch *watch)
{
	http_fetch_cancel(watch->listing);
	watch->listing =
	    client_start(watch->client, on_listed, watch, "GET", NULL, "/api/approvals");
}

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct watch *watch = arg;

	watch->connected = watch->tried = true;
	if (watch->early != NULL && text_equal(name, "call"))
		json_array_append(watch->early, data);
	else if (watch->early == NULL && text_equal(name, "open"))
		list_approvals(watch);
	else if (watch->early == NULL)
		take_event(watch, data);
}

static void
on_ended(const struct error *err UNUSED, void *arg)
{
	struct watch *watch = arg;

	watch->stream = NULL;
	watch->connected = false;
	watch->tried = true;
	prompt_drop(watch->prompt, NULL);
	json_object_clear(watch->shown);
	timer_start(watch->reconnect, RECONNECT_S);
}

static void
connect_to_hub(void *arg)
{
	static const struct client_stream_listener listener = { on_event, on_ended };
	struct watch *watch = arg;

	watch->stream = client_follow(watch->client, &listener, watch, "GET", NULL, "/api/events");
}

struct watch *
watch_new(struct client *client)
{
	struct watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct watch){
		.client = client,
		.prompt = prompt_new(client, client->invocation->json ? stderr : stdout),
		.reconnect = timer_new(client->base, connect_to_hub, watch),
		.slow = timer_new(client->base, on_slow, watch),
		.fresh = json_object(),
		.ageing = json_object(),
		.shown = json_object(),
		.early = json_array(),
	};
	connect_to_hub(watch);
	client_wait(client, &watch->tried);
	return watch;
}

void
watch_begin(struct watch *watch)
{
	for (size_t i = 0; i < json_array_size(watch->early); i++)
		take_event(watch, json_array_get(watch->early, i));
	json_decref(watch->early);
	watch->early = NULL;
	list_approvals(watch);
}

void
watch_free(struct watch *watch)
{
	if (watch == NULL)
		return;
	client_stream_cancel(watch->stream);
	http_fetch_cancel(watch->listing);
	prompt_free(watch->prompt);
	timer_free(watch->reconnect);
	timer_free(watch->slow);
	json_decref(watch->fresh);
	json_decref(watch->ageing);
	json_decref(watch->shown);
	json_decref(watch->early);
	free(watch);
}

bool
watch_is_connected(const struct watch *watch)
{
	return watch->connected;
}
