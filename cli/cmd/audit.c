#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "cli/ui/print_call.h"
#include "lib/http/url.h"
#include "lib/text.h"

static const char *const filters[] = { "workspace", "caller", "client", "session", "tool",
	"verdict", "outcome" };

struct follower {
	const struct invocation *invocation;
	json_t *early; /* what ended while the past was being fetched; NULL once that is printed */
	struct client_stream *stream;
	struct error err;
	bool open, ended;
};

static char *
query_of(const json_t *settings, json_int_t limit, const json_t *before)
{
	struct buf query = { 0 };

	buf_printf(&query, "limit=%lld", limit);
	if (before != NULL)
		buf_printf(&query, "&before=%lld", json_integer_value(before));
	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		if (json_get_text(settings, filters[i]) == NULL)
			continue;
		char *value = url_encode(json_get_text(settings, filters[i]));
		buf_printf(&query, "&%s=%s", filters[i], value);
		free(value);
	}
	return buf_take(&query);
}

/* The hub's replies are bounded, so this asks for pages until it has enough. */
static json_t *
fetch_entries(struct client *client, struct error *err)
{
	const json_t *settings = client->invocation->settings;
	json_int_t wanted = json_get_integer(settings, "limit", 0);
	json_t *before = json_incref(json_object_get(settings, "before")), *entries = json_array();

	do {
		char *query = query_of(settings, wanted, before);
		json_t *page = client_request(client, err, "GET", NULL, "/api/audit?%s", query);

		free(query);
		json_decref(before);
		if (page == NULL) {
			json_decref(entries);
			return NULL;
		}
		before = json_incref(json_object_get(page, "next_before"));
		wanted -= (json_int_t)json_array_size(json_object_get(page, "entries"));
		json_array_extend(entries, json_object_get(page, "entries"));
		json_decref(page);
	} while (before != NULL && wanted > 0);
	return json_build("{s:o, s:o*}", "entries", entries, "next_before", before);
}

static void
print_entries(const json_t *reply)
{
	const json_t *entries = json_object_get(reply, "entries");

	if (json_array_size(entries) == 0)
		puts("No such call is on record.");
	for (size_t i = json_array_size(entries); i-- > 0;)
		print_call_entry(json_array_get(entries, i), true);
}

static void
print_followed(const struct follower *follower, const json_t *entry)
{
	if (follower->invocation->json)
		print_json_line(entry);
	else
		print_call_entry(entry, true);
}

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct follower *follower = arg;

	follower->open = true;
	if (!text_equal(name, "call") || !text_equal(json_get_text(data, "change"), "ended"))
		return;
	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		const char *wanted = json_get_text(follower->invocation->settings, filters[i]);
		if (wanted != NULL && !text_equal(wanted, json_get_text(data, filters[i])))
			return;
	}
	if (follower->early != NULL)
		json_array_append(follower->early, data);
	else
		print_followed(follower, data);
	follower->ended |= ferror(stdout) != 0;
}

static void
on_ended(const struct error *err, void *arg)
{
	struct follower *follower = arg;

	follower->stream = NULL;
	follower->open = follower->ended = true;
	if (err != NULL)
		follower->err = *err;
}

static bool
has_entry(const json_t *entries, const json_t *entry)
{
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (json_equal(json_object_get(json_array_get(entries, i), "id"),
			json_object_get(entry, "id")))
			return true;
	return false;
}

/* A call that is still open is printed when it ends. */
static void
print_past(struct follower *follower, json_t *past)
{
	for (size_t i = json_array_size(past); i-- > 0;) {
		const char *outcome = json_get_text(json_array_get(past, i), "outcome");
		if (text_equal(outcome, "pending") || text_equal(outcome, "running"))
			json_array_remove(past, i);
		else
			print_followed(follower, json_array_get(past, i));
	}
	for (size_t i = 0; i < json_array_size(follower->early); i++)
		if (!has_entry(past, json_array_get(follower->early, i)))
			print_followed(follower, json_array_get(follower->early, i));
}

/* It subscribes before it asks for the past, so that no call falls between the two. */
static int
follow(const struct invocation *invocation)
{
	struct follower follower = { .invocation = invocation, .early = json_array() };
	struct client client;
	json_t *reply = NULL;

	client_open(&client, invocation);
	follower.stream = client_follow(
	    &client, on_event, on_ended, &follower, "GET", NULL, "/api/events?shows=none");
	if (client_wait(&client, &follower.open) && !follower.ended)
		reply = fetch_entries(&client, &follower.err);
	print_past(&follower, json_object_get(reply, "entries"));
	json_decref(follower.early);
	follower.early = NULL;
	if (reply != NULL)
		client_wait(&client, &follower.ended);

	bool failed = follower.err.message[0] != '\0' && !client.interrupted;
	client_stream_cancel(follower.stream);
	client_close(&client);
	json_decref(reply);
	return failed ? command_fail(&follower.err) : EXIT_SUCCESS;
}

static int
run(const struct invocation *invocation)
{
	struct client client;
	struct error err;

	if (json_get_bool(invocation->settings, "follow", false))
		return follow(invocation);
	client_open(&client, invocation);
	json_t *reply = fetch_entries(&client, &err);

	client_close(&client);
	return client_print(invocation, print_entries, reply, &err);
}

const struct command command_audit = { "audit", "[FLAG…]",
	"Show the recorded calls with their verdicts.", 0, 0, run };
