#include "agent/models/model_probe.h"

#include <math.h>
#include <sys/queue.h>

#include "agent/models/model_error.h"
#include "lib/clock.h"
#include "lib/loop.h"

#define FIRST_TIMEOUT_S 20
#define BUSY_AFTER_S 3
#define OFFLINE_RETRY_S 5
#define LIST_MAX_BYTES MIB(4)

struct model_probe_wait {
	TAILQ_ENTRY(model_probe_wait) link;
	struct model_probe *probe;
	bool fresh, is_due;
	void (*done)(const struct probe_result *probed, void *arg);
	void *arg;
};

struct model_probe {
	struct agent *agent;
	const struct model_servers *config;
	TAILQ_HEAD(, model_probe_wait) waits;
	struct timer *begin;
	struct http_fetch *fetch;
	enum list_format trying;
	double interval_s;
	struct probe_result last;
};

static void ask_server(struct model_probe *probe, enum list_format format);

void
model_probe_cancel(struct model_probe_wait *wait)
{
	if (wait == NULL)
		return;
	TAILQ_REMOVE(&wait->probe->waits, wait, link);
	free(wait);
}

/* A wait that a callback adds is left for the next round. */
static void
deliver(struct model_probe *probe)
{
	struct model_probe_wait *wait;

	TAILQ_FOREACH(wait, &probe->waits, link)
		wait->is_due = true;
	while ((wait = TAILQ_FIRST(&probe->waits)) != NULL && wait->is_due) {
		struct model_probe_wait called = *wait;

		TAILQ_REMOVE(&probe->waits, wait, link);
		free(wait);
		called.done(&probe->last, called.arg);
	}
}

static void
conclude(struct model_probe *probe, json_t *models_take, bool busy)
{
	struct probe_result *last = &probe->last;

	json_decref(last->models);
	last->models = models_take;
	last->format = probe->trying;
	last->busy = busy;
	last->next_check_s = clock_steady_s() +
	    (models_take != NULL ? probe->interval_s : fmin(probe->interval_s, OFFLINE_RETRY_S));
	deliver(probe);
}

static void
explain(const struct http_response *response, struct probe_result *probed)
{
	const char *url = json_get_text(probed->server, "url");

	probed->unlisted = response->sent && response->status != 401 && response->status != 403;
	probed->lacks_route = response->status == 404 || response->status == 405;
	if (response->ending == HTTP_COMPLETE && response->status == 200)
		error_set(&probed->err, ERR_MODEL_FAILED,
		    "the server at %s gave no list of models; check that --model-url names an OpenAI-compatible server",
		    url);
	else
		model_error_explain(response, url, &probed->err);
}

static void
on_response(struct http_response *response, void *arg)
{
	struct model_probe *probe = arg;
	json_t *body = response->status == 200 ? http_response_json(response) : NULL;
	json_t *models = list_format_read(probe->trying, body);
	bool is_slow = response->sent && response->ending == HTTP_TIMED_OUT;

	probe->fetch = NULL;
	json_decref(body);
	if (models != NULL) {
		conclude(probe, models, false);
	} else if (probe->last.models != NULL &&
	    (is_slow || response->status == 429 || response->status == 503)) {
		probe->trying = probe->last.format;
		conclude(probe, json_incref(probe->last.models), true);
	} else if (response->sent && !is_slow && probe->trying < LIST_OPENAI) {
		ask_server(probe, probe->trying + 1);
	} else {
		explain(response, &probe->last);
		conclude(probe, NULL, false);
	}
}

static void
ask_server(struct model_probe *probe, enum list_format format)
{
	char *url = list_format_url(format, json_get_text(probe->last.server, "url"));
	struct http_options options = {
		.url = url,
		.bearer = json_get_text(probe->last.server, "key"),
		.timeout_s = probe->last.models != NULL ? BUSY_AFTER_S : FIRST_TIMEOUT_S,
		.max_bytes = LIST_MAX_BYTES,
	};

	probe->trying = format;
	probe->fetch = http_fetch_start(probe->agent->http, &options, on_response, probe);
	free(url);
}

static void
forget(struct model_probe *probe)
{
	http_fetch_cancel(probe->fetch);
	probe->fetch = NULL;
	json_decref(probe->last.server);
	json_decref(probe->last.models);
	probe->last = (struct probe_result){ 0 };
}

static bool
is_wanted_fresh(const struct model_probe *probe)
{
	const struct model_probe_wait *wait;

	TAILQ_FOREACH(wait, &probe->waits, link)
		if (wait->fresh)
			return true;
	return clock_steady_s() >= probe->last.next_check_s;
}

static void
on_begin(void *arg)
{
	struct model_probe *probe = arg;
	struct probe_result *last = &probe->last;
	struct error err;

	if (TAILQ_EMPTY(&probe->waits))
		return;
	json_t *server = model_servers_active(probe->config, &err);
	if (!json_equal(server, last->server)) {
		forget(probe);
		last->server = json_incref(server);
	}
	json_decref(server);
	if (last->server == NULL) {
		last->err = err;
		conclude(probe, NULL, false);
	} else if (probe->fetch == NULL && is_wanted_fresh(probe)) {
		/* After a long pause another program may hold the port. */
		bool is_known = last->models != NULL &&
		    clock_steady_s() < last->next_check_s + probe->interval_s;

		ask_server(probe, is_known ? last->format : LIST_LM_STUDIO);
	} else if (probe->fetch == NULL) {
		deliver(probe);
	}
}

struct model_probe_wait *
model_probe_ask(struct model_probe *probe, bool fresh,
    void (*done)(const struct probe_result *probed, void *arg), void *arg)
{
	struct model_probe_wait *wait = xmalloc(sizeof(*wait));

	*wait =
	    (struct model_probe_wait){ .probe = probe, .fresh = fresh, .done = done, .arg = arg };
	TAILQ_INSERT_TAIL(&probe->waits, wait, link);
	timer_start(probe->begin, 0);
	return wait;
}

void
model_probe_invalidate(struct model_probe *probe)
{
	http_fetch_cancel(probe->fetch);
	probe->fetch = NULL;
	probe->last.next_check_s = clock_steady_s();
	timer_start(probe->begin, 0);
}

struct model_probe *
model_probe_new(struct agent *agent, const struct model_servers *config)
{
	struct model_probe *probe = xcalloc(1, sizeof(*probe));

	probe->agent = agent;
	probe->config = config;
	probe->begin = timer_new(agent->base, on_begin, probe);
	probe->interval_s = json_get_number(agent->options->settings, "health_check", 0);
	TAILQ_INIT(&probe->waits);
	return probe;
}

void
model_probe_free(struct model_probe *probe)
{
	forget(probe);
	timer_free(probe->begin);
	free(probe);
}
