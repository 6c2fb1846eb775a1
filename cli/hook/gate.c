#include "cli/hook/gate.h"

#include <errno.h>
#include <string.h>

#include "cli/client/client.h"
#include "cli/hook/serve.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/hooks.h"
#include "protocol/link.h"

/* How often within --hook-timeout a hub that holds a request is asked for a sign of life. */
#define PINGS_PER_TIMEOUT 5

struct exchange {
	struct client *client;
	struct http_fetch *request, *ping;
	int silences; /* counted, since a clock would go on while the client is suspended */

	bool was_sent;
	json_t *reply;
	struct error *err;
	bool done;
};

static void
open_client(struct client *client, const struct invocation *invocation)
{
	client_open(client, invocation);
	client->as_caller = true;
	client->timeout_s = json_get_number(invocation->settings, "hook_timeout", 0);
	/* This puts back the handlers of fail_closed.h, which also work outside the loop. */
	stop_signals_free(client->signals);
	client->signals = NULL;
}

static void
on_reply(struct http_response *response, void *arg)
{
	struct exchange *exchange = arg;
	struct error *err = exchange->err;

	exchange->request = NULL;
	exchange->done = true;
	exchange->was_sent = response->sent;
	if ((exchange->reply = client_read_reply(exchange->client, response, err)) != NULL)
		return;
	if (response->sent && response->ending != HTTP_COMPLETE)
		error_set(err, ERR_OUTCOME_UNKNOWN,
		    "%s before this call was decided; try it again, which starts the hub if it has ended",
		    err->message);
	else if (err->code == ERR_NOT_FOUND && text_starts_with(err->message, "there is no route"))
		error_set(err, ERR_CONFLICT,
		    "the hub at %s is older than this program; run `signalbox stop`, and the next call starts a new one",
		    exchange->client->hub_url);
}

static void
on_ping(struct http_response *response, void *arg)
{
	struct exchange *exchange = arg;

	exchange->ping = NULL;
	if (response->ending == HTTP_COMPLETE)
		exchange->silences = 0;
}

/* The hub ends a question at its own --confirm-timeout, so it is enough to see that it lives. */
static json_t *
post(struct client *client, const char *route, json_t *body, bool *was_sent, struct error *err)
{
	struct exchange exchange = { client, .err = err };

	exchange.request =
	    client_start(client, on_reply, &exchange, "POST", json_incref(body), "%s", route);
	double pause_s = client->timeout_s / PINGS_PER_TIMEOUT;

	while (!client_wait_at_most(client, &exchange.done, pause_s) &&
	    ++exchange.silences < PINGS_PER_TIMEOUT)
		if (exchange.ping == NULL)
			exchange.ping =
			    client_start(client, on_ping, &exchange, "GET", NULL, "/api/health");
	*was_sent = exchange.was_sent || !exchange.done;
	if (!exchange.done)
		error_set(err, ERR_TIMEOUT,
		    "the hub at %s has given no sign of life for %g s; if it was suspended with Ctrl-Z, resume it, or else run `signalbox stop` and try again",
		    client->hub_url, client->timeout_s);
	http_fetch_cancel(exchange.request);
	http_fetch_cancel(exchange.ping);
	return exchange.reply;
}

static json_t *
new_body(const struct hook_event *event)
{
	return json_build("{s:i, s:s, s:s*, s:s*}", "link_version", LINK_VERSION, "client",
	    hook_client_name(event->client), "session", event->session, "key", event->key);
}

static int
start_hub(const struct invocation *invocation, const char *folder, struct error *err)
{
	/* Not for a folder that would be refused anyway. */
	char *root = serve_choose_root(invocation, folder, NULL, err);
	int status = root != NULL ? serve_start(invocation, NULL, err) : -1;

	free(root);
	return status;
}

static int
start_agent(struct client *client, const char *folder, struct error *err)
{
	json_t *list = client_request(client, err, "GET", NULL, "/api/workspaces");
	char *root =
	    serve_choose_root(client->invocation, folder, json_object_get(list, "workspaces"), err);
	int status = root != NULL ? serve_start(client->invocation, root, err) : -1;

	json_decref(list);
	free(root);
	return status;
}

static json_t *
post_calls(struct client *client, const char *folder, json_t *body, struct error *err)
{
	bool was_sent;
	json_t *reply = post(client, HOOKS_CALLS, body, &was_sent, err);

	if (reply == NULL && !was_sent) {
		if (start_hub(client->invocation, folder, err) == -1)
			return NULL;
		reply = post(client, HOOKS_CALLS, body, &was_sent, err);
	}
	if (reply == NULL && was_sent &&
	    (err->code == ERR_UNKNOWN_WORKSPACE || err->code == ERR_UNREACHABLE)) {
		if (start_agent(client, folder, err) == -1)
			return NULL;
		reply = post(client, HOOKS_CALLS, body, &was_sent, err);
	}
	return reply;
}

/* Whether the hub refused this very call, and would take another. */
static bool
is_denial(enum error_code code)
{
	return code == ERR_DENIED || code == ERR_FORBIDDEN || code == ERR_BAD_REQUEST ||
	    code == ERR_TOO_LARGE || code == ERR_NOT_FOUND || code == ERR_UNKNOWN_TOOL ||
	    code == ERR_FAILED;
}

static enum gate_answer
read_answer(const struct client *client, const json_t *reply, char **ticket, struct error *err)
{
	if (reply == NULL)
		return is_denial(err->code) ? GATE_DENIED : GATE_FAILED;
	/* Many a web server answers 200 with some object. */
	if (json_get_text(reply, "workspace") == NULL) {
		error_set(err, ERR_CONFLICT,
		    "the program at %s is not a signalbox hub; end it, or set another `port` in signalbox.yaml",
		    client->hub_url);
		return GATE_FAILED;
	}
	*ticket = xstrdup_or_null(json_get_text(reply, "ticket"));
	return GATE_ALLOWED;
}

enum gate_answer
gate_judge(const struct invocation *invocation, const struct hook_event *event, bool wraps,
    char **ticket, struct error *err)
{
	char *folder = event->project != NULL ? realpath(event->project, NULL) : NULL;
	struct client client;

	if (folder == NULL) {
		error_set(err, ERR_UNKNOWN_WORKSPACE,
		    "cannot find %s, where the client was started: %s; start it in a project's folder",
		    event->project != NULL ? event->project : "the folder",
		    event->project != NULL ? strerror(errno) : "it names none");
		return GATE_FAILED;
	}
	json_t *body = new_body(event);

	json_object_update_new(body,
	    json_build("{s:o, s:b, s:o}", "folder", json_text(folder), "wraps", wraps, "calls",
		event->kind == HOOK_BEFORE ? json_incref(event->calls) : json_array()));
	open_client(&client, invocation);
	json_t *reply = post_calls(&client, folder, body, err);
	enum gate_answer answer = read_answer(&client, reply, ticket, err);

	client_close(&client);
	json_decref(reply);
	json_decref(body);
	free(folder);
	return answer;
}

json_t *
gate_report(const struct invocation *invocation, const struct hook_event *event)
{
	struct client client;
	struct error ignored;

	if (event->key == NULL)
		return NULL;
	json_t *body = new_body(event);

	if (event->kind == HOOK_AFTER)
		json_object_set_new(body, "ended", json_true());
	if (event->kind == HOOK_AFTER && event->exit_code != -1)
		json_object_set_new(body, "exit_code", json_integer(event->exit_code));
	open_client(&client, invocation);
	json_t *reply = client_request(&client, &ignored, "POST", body, HOOKS_AFTER);

	client_close(&client);
	return reply;
}
