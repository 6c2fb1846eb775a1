#include "hub/hooks/routes.h"

#include <limits.h>

#include "hub/audit/log.h"
#include "hub/core/events.h"
#include "hub/hooks/ticket.h"
#include "lib/os/path.h"

static int
judge_calls(const struct exchange *exchange, struct error *err)
{
	struct use_request request;

	if (request_read_use(exchange, exchange->hub->hooks->home, &request, err) == -1)
		return -1;
	if (json_array_size(request.calls) == 0)
		return exchange_reply(
		    exchange, json_build("{s:o}", "workspace", json_text(request.workspace)));
	return use_start(exchange->hub, &request, exchange->http, err);
}

static int
note_after(const struct exchange *exchange, struct error *err)
{
	struct hub *hub = exchange->hub;
	json_t *exit_code = json_object_get(exchange->body, "exit_code");
	json_int_t code = json_get_integer(exchange->body, "exit_code", -1);
	struct use_request request;

	if (request_read_names(exchange, &request, err) == -1)
		return -1;
	if (request.key.text[0] == '\0')
		return error_set(err, ERR_BAD_REQUEST, "missing \"key\"");
	if (exit_code != NULL && (code < 0 || code > INT_MAX))
		return error_set(
		    err, ERR_BAD_REQUEST, "\"exit_code\" must be an integer from 0 up");
	const struct allowed_use *use = allowed_find(&hub->hooks->allowed, &request.key);
	bool has_run =
	    use != NULL && use->command != 0 && json_get_bool(exchange->body, "ended", false);

	/* A wrapped command's own exit code comes from the agent. */
	if (has_run && !use->wraps && exit_code != NULL &&
	    audit_add_exit_code(hub->audit, use->command, code, err) == -1)
		return -1;
	json_t *answer = json_build("{s:b}", "allowed", use != NULL);

	if (has_run && use->wraps && ticket_note_run(hub, use->command, exit_code))
		json_object_set_new(answer, "unwrapped", json_true());
	if (use != NULL && use->wraps && ticket_runs_contained(hub, use->command))
		json_object_set_new(answer, "contained", json_true());
	return exchange_reply(exchange, answer);
}

/* Without summaries: they are private, and no part of the API. */
const struct route hook_routes[] = {
	{ "POST", HOOKS_CALLS, ROLE_CALLER, HTTP_MAX_BODY_BYTES, judge_calls },
	{ "POST", HOOKS_EXEC, ROLE_CALLER, HTTP_MAX_BODY_BYTES, ticket_redeem },
	{ "POST", HOOKS_AFTER, ROLE_CALLER, KIB(4), note_after },
	{ 0 },
};

static void
on_event(const struct hub_event *event, void *arg)
{
	struct hub *hub = arg;
	struct use *use;

	TAILQ_FOREACH(use, &hub->hooks->uses, link) {
		if (event->kind == EVENT_HUB_STOPPING)
			use_let_run(use);
		else if (use->state != USE_PARKED)
			use_wake(use);
	}
}

void
hooks_start(struct hub *hub)
{
	hub->hooks = xcalloc(1, sizeof(*hub->hooks));
	TAILQ_INIT(&hub->hooks->uses);
	hub->hooks->home = path_follow("/", path_home(), NULL, NULL);
	hub->hooks->subscription =
	    events_subscribe(hub, EVENT_WATCHER_LEFT | EVENT_HUB_STOPPING, on_event, hub);
}

void
hooks_stop(struct hub *hub)
{
	for (struct use *use = TAILQ_FIRST(&hub->hooks->uses), *next; use != NULL; use = next) {
		next = TAILQ_NEXT(use, link);
		use_end(use, "the hub has stopped");
	}
	events_unsubscribe(hub->hooks->subscription);
	free(hub->hooks->home);
	free(hub->hooks);
	hub->hooks = NULL;
}
