/* Reloading the policy. Checking thousands of examples takes seconds, so a thread does it. */
#include "hub/api/routes.h"
#include "hub/core/events.h"
#include "hub/gate/policy_set.h"
#include "hub/proxy/backends.h"
#include "lib/os/thread.h"

#define MAX_RELOADS 16

struct reload {
	struct hub *hub;
	struct http_request *http; /* NULL once the client has gone, which stops nothing */
	struct subscription *stopping;
	struct thread *thread;
	struct policies *policies;
	struct error err;
	struct reload *next;
};

static void
load(void *arg)
{
	struct reload *reload = arg;

	reload->policies = policies_load(reload->hub->options, &reload->err);
}

static void
answer_first(struct hub *hub)
{
	struct reload *reload = hub->reloads;
	struct error *err = &reload->err;
	bool loaded = reload->policies != NULL &&
	    backends_install_with_policies(hub, reload->policies, err) == 0;

	if (reload->http != NULL && loaded) {
		http_reply_json(reload->http, 200,
		    json_build("{s:s, s:o}", "status", "reloaded", "policies",
			backends_describe_policies(hub)));
	} else if (reload->http != NULL) {
		error_set(err, err->code == ERR_BUSY ? ERR_BUSY : ERR_BAD_REQUEST,
		    "%s (the old policy is still in force)", err->message);
		http_reply_error(reload->http, err);
	}
	hub->reloads = reload->next;
	events_unsubscribe(reload->stopping);
	free(reload);
}

static void on_loaded(void *arg);

/* One at a time, so that the files as they were last read are the ones in force. */
static void
start_next(struct hub *hub)
{
	for (struct reload *reload; (reload = hub->reloads) != NULL && reload->thread == NULL;)
		if ((reload->thread =
			    thread_start(hub->base, load, on_loaded, reload, &reload->err)) == NULL)
			answer_first(hub);
}

static void
on_loaded(void *arg)
{
	struct hub *hub = ((struct reload *)arg)->hub;

	answer_first(hub);
	start_next(hub);
}

static void
on_hub_stopping(const struct hub_event *event UNUSED, void *arg)
{
	thread_finish(((struct reload *)arg)->thread);
}

static void
on_hangup(void *arg)
{
	((struct reload *)arg)->http = NULL;
}

static int
start_reload(const struct exchange *exchange, struct error *err)
{
	struct hub *hub = exchange->hub;
	struct reload **end = &hub->reloads;
	int count = 0;

	for (; *end != NULL; end = &(*end)->next)
		count++;
	if (hub->stopping || count == MAX_RELOADS)
		return error_set(err, ERR_BUSY, "the hub is %s; try again later",
		    hub->stopping ? "stopping" : "still busy with earlier reloads");
	*end = xmalloc(sizeof(**end));
	**end = (struct reload){ hub, exchange->http,
		events_subscribe(hub, EVENT_HUB_STOPPING, on_hub_stopping, *end) };
	http_on_hangup(exchange->http, on_hangup, *end);
	start_next(hub);
	return 0;
}

const struct route policy_reload_routes[] = {
	{ "POST", "/api/policy/reload", ROLE_OPERATOR, 0, start_reload,
	    "Read the policy files again." },
	{ 0 },
};
