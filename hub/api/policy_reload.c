/* Reloading the policy. Checking thousands of examples takes seconds, so a thread does it. */
#include "hub/api/routes.h"
#include "hub/core/events.h"
#include "hub/gate/policy_set.h"
#include "hub/grants/list.h"
#include "hub/grants/review.h"
#include "hub/proxy/backends.h"
#include "lib/os/thread.h"

#define MAX_RELOADS 16

struct reload {
	struct hub *hub;
	struct http_request *http; /* NULL once the client has gone, which stops nothing */
	struct subscription *stopping;
	struct thread *thread;
	struct policies *policies;
	json_t *grants,
	    *outlines;    /* as they were when it began, the latter of each file in force */
	json_t *covering; /* see grants_review() */
	struct error err;
	struct reload *next;
};

static void
load(void *arg)
{
	struct reload *reload = arg;

	reload->policies = policies_load(reload->hub->options, &reload->err);
	for (size_t i = 0; reload->policies != NULL && i < reload->policies->count; i++)
		if (json_array_size(reload->grants) > 0)
			grants_review(reload->grants, reload->policies->files[i].policy, i == 0,
			    json_array_get(reload->outlines, i), reload->covering);
}

static void
answer_first(struct hub *hub)
{
	struct reload *reload = hub->reloads;
	struct error *err = &reload->err;
	bool loaded = reload->policies != NULL &&
	    backends_install_with_policies(hub, reload->policies, err) == 0;

	if (loaded)
		grants_log_review(reload->covering);
	if (reload->http != NULL && loaded) {
		http_reply_json(reload->http, 200,
		    json_build("{s:s, s:o, s:O}", "status", "reloaded", "policies",
			backends_describe_policies(hub), "grants", reload->covering));
	} else if (reload->http != NULL) {
		error_set(err, err->code == ERR_BUSY ? ERR_BUSY : ERR_BAD_REQUEST,
		    "%s (the old policy is still in force)", err->message);
		http_reply_error(reload->http, err);
	}
	hub->reloads = reload->next;
	events_unsubscribe(reload->stopping);
	json_decref(reload->grants);
	json_decref(reload->outlines);
	json_decref(reload->covering);
	free(reload);
}

static void on_loaded(void *arg);

/* A store that is out of order stops no reload, and then no grant is named. */
static void
begin(struct reload *reload)
{
	struct hub *hub = reload->hub;
	struct error ignored;

	reload->grants = grants_stored(hub, &ignored);
	reload->outlines = json_array();
	reload->covering = json_array();
	for (size_t i = 0; i < hub->policies->count && json_array_size(reload->grants) > 0; i++)
		json_array_append_new(
		    reload->outlines, policy_outline(hub->policies->files[i].policy));
	reload->thread = thread_start(hub->base, load, on_loaded, reload, &reload->err);
}

/* One at a time, so that the files as they were last read are the ones in force. */
static void
start_next(struct hub *hub)
{
	for (struct reload *reload; (reload = hub->reloads) != NULL && reload->thread == NULL;) {
		begin(reload);
		if (reload->thread == NULL)
			answer_first(hub);
	}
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
