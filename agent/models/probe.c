#include "agent/models/probe.h"

#include <math.h>
#include <sys/queue.h>

#include "agent/models/errors.h"
#include "lib/clock.h"
#include "lib/timer.h"

#define FIRST_TIMEOUT_S 20
#define BUSY_AFTER_S 3
#define OFFLINE_RETRY_S 5
#define LIST_MAX_BYTES MIB(4)

struct survey_wait {
	TAILQ_ENTRY(survey_wait) link;
	struct survey *survey;
	bool fresh, is_due;
	void (*done)(const struct finding *finding, void *arg);
	void *arg;
};

struct survey {
	struct agent *agent;
	const struct roster *roster;
	TAILQ_HEAD(, survey_wait) waits;
	struct timer *begin;
	struct http_fetch *fetch;
	enum dialect trying;
	double interval_s;
	struct finding last;
};

static void ask_server(struct survey *survey, enum dialect dialect);

void
survey_cancel(struct survey_wait *wait)
{
	if (wait == NULL)
		return;
	TAILQ_REMOVE(&wait->survey->waits, wait, link);
	free(wait);
}

/* A wait that a callback adds is left for the next round. */
static void
deliver(struct survey *survey)
{
	struct survey_wait *wait;

	TAILQ_FOREACH(wait, &survey->waits, link)
		wait->is_due = true;
	while ((wait = TAILQ_FIRST(&survey->waits)) != NULL && wait->is_due) {
		struct survey_wait called = *wait;

		TAILQ_REMOVE(&survey->waits, wait, link);
		free(wait);
		called.done(&survey->last, called.arg);
	}
}

static void
conclude(struct survey *survey, json_t *models_take, bool busy)
{
	struct finding *last = &survey->last;

	json_decref(last->models);
	last->models = models_take;
	last->dialect = survey->trying;
	last->busy = busy;
	last->next_check_s = clock_steady_s() +
	    (models_take != NULL ? survey->interval_s : fmin(survey->interval_s, OFFLINE_RETRY_S));
	deliver(survey);
}

static void
explain(const struct http_response *response, struct finding *finding)
{
	const char *url = json_get_text(finding->server, "url");

	finding->unlisted = response->sent && response->status != 401 && response->status != 403;
	finding->lacks_route = response->status == 404 || response->status == 405;
	if (response->ending == HTTP_COMPLETE && response->status == 200)
		error_set(&finding->err, ERR_MODEL_FAILED,
		    "the server at %s gave no list of models; check that --model-url names an OpenAI-compatible server",
		    url);
	else
		failure_explain(response, url, &finding->err);
}

static void
on_response(struct http_response *response, void *arg)
{
	struct survey *survey = arg;
	json_t *body = response->status == 200 ? http_response_json(response) : NULL;
	json_t *models = dialect_read(survey->trying, body);
	bool is_slow = response->sent && response->ending == HTTP_TIMED_OUT;

	survey->fetch = NULL;
	json_decref(body);
	if (models != NULL) {
		conclude(survey, models, false);
	} else if (survey->last.models != NULL &&
	    (is_slow || response->status == 429 || response->status == 503)) {
		survey->trying = survey->last.dialect;
		conclude(survey, json_incref(survey->last.models), true);
	} else if (response->sent && !is_slow && survey->trying < DIALECT_OPENAI) {
		ask_server(survey, survey->trying + 1);
	} else {
		explain(response, &survey->last);
		conclude(survey, NULL, false);
	}
}

static void
ask_server(struct survey *survey, enum dialect dialect)
{
	char *url = dialect_url(dialect, json_get_text(survey->last.server, "url"));
	struct http_options options = {
		.url = url,
		.bearer = json_get_text(survey->last.server, "key"),
		.timeout_s = survey->last.models != NULL ? BUSY_AFTER_S : FIRST_TIMEOUT_S,
		.max_bytes = LIST_MAX_BYTES,
	};

	survey->trying = dialect;
	survey->fetch = http_fetch_start(survey->agent->http, &options, on_response, survey);
	free(url);
}

static void
forget(struct survey *survey)
{
	http_fetch_cancel(survey->fetch);
	survey->fetch = NULL;
	json_decref(survey->last.server);
	json_decref(survey->last.models);
	survey->last = (struct finding){ 0 };
}

static bool
is_wanted_fresh(const struct survey *survey)
{
	const struct survey_wait *wait;

	TAILQ_FOREACH(wait, &survey->waits, link)
		if (wait->fresh)
			return true;
	return clock_steady_s() >= survey->last.next_check_s;
}

static void
on_begin(void *arg)
{
	struct survey *survey = arg;
	struct finding *last = &survey->last;
	struct error err;

	if (TAILQ_EMPTY(&survey->waits))
		return;
	json_t *server = roster_active(survey->roster, &err);
	if (!json_equal(server, last->server)) {
		forget(survey);
		last->server = json_incref(server);
	}
	json_decref(server);
	if (last->server == NULL) {
		last->err = err;
		conclude(survey, NULL, false);
	} else if (survey->fetch == NULL && is_wanted_fresh(survey)) {
		/* After a long pause another program may hold the port. */
		bool is_known = last->models != NULL &&
		    clock_steady_s() < last->next_check_s + survey->interval_s;

		ask_server(survey, is_known ? last->dialect : DIALECT_STUDIO);
	} else if (survey->fetch == NULL) {
		deliver(survey);
	}
}

struct survey_wait *
survey_ask(struct survey *survey, bool fresh,
    void (*done)(const struct finding *finding, void *arg), void *arg)
{
	struct survey_wait *wait = xmalloc(sizeof(*wait));

	*wait = (struct survey_wait){ .survey = survey, .fresh = fresh, .done = done, .arg = arg };
	TAILQ_INSERT_TAIL(&survey->waits, wait, link);
	timer_start(survey->begin, 0);
	return wait;
}

void
survey_outdate(struct survey *survey)
{
	http_fetch_cancel(survey->fetch);
	survey->fetch = NULL;
	survey->last.next_check_s = clock_steady_s();
	timer_start(survey->begin, 0);
}

struct survey *
survey_new(struct agent *agent, const struct roster *roster)
{
	struct survey *survey = xcalloc(1, sizeof(*survey));

	survey->agent = agent;
	survey->roster = roster;
	survey->begin = timer_new(agent->base, on_begin, survey);
	survey->interval_s = json_get_number(agent->options->settings, "health_check", 0);
	TAILQ_INIT(&survey->waits);
	return survey;
}

void
survey_free(struct survey *survey)
{
	forget(survey);
	timer_free(survey->begin);
	free(survey);
}
