#include "agent/link/http.h"

#include <stdio.h>
#include <sys/stat.h>

#include "agent/link/dispatch.h"
#include "agent/link/link.h"
#include "lib/budget.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/link.h"
#include "protocol/tools/catalog.h"

/* A request that took longer than this to be read may have been given up meanwhile. */
#define PROMPT_MS 100
#define LARGE_FILE_BYTES MIB(1)

/* A request and the job that answers it. */
struct exchange {
	LIST_ENTRY(exchange) link;
	struct agent *agent;
	struct http_request *request; /* NULL once the hub has hung up */
	json_t *message;
	const struct tool *tool; /* if it is to be executed */
	struct job *job;         /* NULL while it waits for room for its answer */
	struct budget_share share;
	bool streaming, is_starting, has_turn;
};

static LIST_HEAD(, exchange) exchanges;

static void
exchange_free(struct exchange *exchange)
{
	LIST_REMOVE(exchange, link);
	budget_release(&exchange->share);
	json_decref(exchange->message);
	free(exchange);
}

static bool
changes_something(const struct exchange *exchange)
{
	return exchange->tool != NULL && (exchange->tool->traits & TOOL_CHANGES);
}

static void
on_progress(void *arg, const json_t *report)
{
	struct exchange *exchange = arg;

	if (exchange->request == NULL)
		return;
	if (!exchange->streaming)
		http_stream_start(exchange->request);
	exchange->streaming = true;
	http_stream_event(exchange->request, LINK_EVENT_PROGRESS, report);
}

static int
status_of(const json_t *answer)
{
	const char *code = json_get_text(answer, "code");

	if (code != NULL)
		return error_code_status(error_code_from_name(code));
	return json_object_get(answer, "facts") != NULL ? 409 : 200;
}

/* Whether its answer can be thrown away, and be had again by running it once more. */
static bool
is_repeatable(const struct exchange *exchange)
{
	const char *action = json_get_text(exchange->message, "tool");

	if (text_equal(http_path(exchange->request), LINK_OPERATOR))
		return text_equal(action, "chat_events") || text_equal(action, "editor_change");
	return exchange->is_starting && exchange->tool != NULL && !changes_something(exchange);
}

/* Only an answer's size tells whether it has to wait, and small ones never do. */
static bool
must_wait(const struct exchange *exchange, const json_t *answer)
{
	return !budget_has_room() && !(exchange->has_turn && exchange->is_starting) &&
	    is_repeatable(exchange) && json_format_length(answer) > BUDGET_SMALL_BYTES;
}

static void
on_answer(void *arg, json_t *answer_take)
{
	struct exchange *exchange = arg;

	exchange->job = NULL;
	if (exchange->request == NULL) {
		json_decref(answer_take);
	} else if (exchange->streaming) {
		http_stream_event(exchange->request, LINK_EVENT_ANSWER, answer_take);
		http_stream_end(exchange->request);
		json_decref(answer_take);
	} else if (must_wait(exchange, answer_take)) {
		json_decref(answer_take);
		budget_wait(&exchange->share, exchange->agent->base);
		return;
	} else {
		http_reply_json(exchange->request, status_of(answer_take), answer_take);
	}
	if (!exchange->is_starting)
		exchange_free(exchange);
}

static void
start_job(struct exchange *exchange)
{
	static const struct job_callbacks callbacks = { on_progress, on_answer };

	exchange->job =
	    job_new(exchange->agent, json_incref(exchange->message), &callbacks, exchange);
	exchange->is_starting = true;
	link_dispatch(exchange->agent, http_path(exchange->request), exchange->job);
	exchange->is_starting = false;
	if (exchange->job == NULL && !exchange->share.waits)
		exchange_free(exchange);
}

static void
on_turn(void *arg)
{
	struct exchange *exchange = arg;

	/* It only reads, and the hub does not count the wait against it. */
	json_object_del(exchange->message, "deadline");
	exchange->has_turn = true;
	start_job(exchange);
}

static void
abandon(struct exchange *exchange)
{
	if (exchange->job != NULL)
		job_abandon(exchange->job);
	exchange_free(exchange);
}

/* A change that has begun is not left half made. One that has not is now too late. */
static void
on_hangup(void *arg)
{
	struct exchange *exchange = arg;

	exchange->request = NULL;
	if (changes_something(exchange))
		json_object_set_new(exchange->message, "deadline", json_integer(0));
	else
		abandon(exchange);
}

/* After the agent was stopped or busy, it reads a request before the cancel that followed it. */
static bool
was_given_up(const struct exchange *exchange)
{
	double hub_now_ms = (double)(clock_wall_ms() + exchange->agent->hub_clock_ahead_ms);

	return hub_now_ms - json_get_number(exchange->message, "time", 0) > PROMPT_MS &&
	    http_has_hung_up(exchange->request);
}

/* Reading it only to find that the answer has to wait would hold up the loop for nothing. */
static bool
reads_large_file(const struct exchange *exchange)
{
	const struct agent *agent = exchange->agent;
	const char *path = json_get_text(json_object_get(exchange->message, "arguments"), "path");
	struct stat file;

	if (exchange->tool == NULL || changes_something(exchange) || path == NULL)
		return false;
	char *absolute = path_absolute(path, agent->root, agent->home);
	bool is_large = stat(absolute, &file) == 0 && file.st_size > (off_t)LARGE_FILE_BYTES;

	free(absolute);
	return is_large;
}

static void
on_request(struct http_request *request, void *arg)
{
	struct agent *agent = arg;
	struct error err;

	if (!secret_equal(http_bearer(request), link_secret(agent->link))) {
		http_reply_errorf(request, ERR_UNAUTHORIZED,
		    "this agent answers only its hub; send the call there");
		return;
	}
	json_t *message = http_body_object(request, &err);
	if (message == NULL) {
		http_reply_error(request, &err);
		return;
	}
	struct exchange *exchange = xmalloc(sizeof(*exchange));
	*exchange = (struct exchange){
		.agent = agent,
		.request = request,
		.message = message,
		.tool = text_equal(http_path(request), LINK_EXECUTE)
		    ? catalog_find(json_get_text(message, "tool"))
		    : NULL,
		.share = { .resume = on_turn, .arg = exchange },
	};
	LIST_INSERT_HEAD(&exchanges, exchange, link);
	http_on_hangup(request, on_hangup, exchange);
	if (was_given_up(exchange))
		json_object_set_new(message, "deadline", json_integer(0));
	if (!budget_has_room() && reads_large_file(exchange))
		budget_wait(&exchange->share, agent->base);
	else
		start_job(exchange);
}

struct http_server *
link_http_new(struct agent *agent)
{
	struct http_server *server = http_server_new(agent->base, on_request, agent);

	http_server_be_patient(server);
	return server;
}

void
link_http_free(struct http_server *server)
{
	http_server_free(server);
	while (!LIST_EMPTY(&exchanges))
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): abandon() moves the head on */
		abandon(LIST_FIRST(&exchanges));
}

char *
link_http_listen(struct http_server *server, const struct agent_options *options, struct error *err)
{
	struct url own = { 0 };

	own.port = http_server_listen(server, options->listen_host, options->port, err);
	if (own.port == -1)
		return NULL;
	if (options->public_url != NULL)
		return xstrdup(options->public_url);
	snprintf(own.host, sizeof(own.host), "%s", options->listen_host);
	if (!url_is_wildcard(&own))
		return url_origin(&own);
	error_set(err, ERR_BAD_REQUEST,
	    "with --listen %s, also give --url, the address at which the hub reaches this agent",
	    own.host);
	return NULL;
}
