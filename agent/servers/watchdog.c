#include "agent/servers/watchdog.h"

#include "lib/budget.h"
#include "lib/clock.h"

#define GRACE_S 5
#define MAX_TIMEOUTS 3

struct watchdog {
	struct mcp_client *client;
	struct mcp_request *probe;
	size_t message_count; /* when the probe was sent */
	double probe_ends_s;
	int timeouts; /* in a row */
	double timed_out_s;
};

struct watchdog *
watchdog_new(struct mcp_client *client)
{
	struct watchdog *watchdog = xmalloc(sizeof(*watchdog));

	*watchdog = (struct watchdog){ .client = client };
	return watchdog;
}

void
watchdog_free(struct watchdog *watchdog)
{
	if (watchdog != NULL)
		mcp_request_cancel(watchdog->probe);
	free(watchdog);
}

static void
give_up(const struct watchdog *watchdog, const char *symptom)
{
	struct error why;

	error_set(&why, ERR_TIMEOUT, "it hung, and was stopped: %s", symptom);
	mcp_client_explain(watchdog->client, &why);
	mcp_client_close(watchdog->client, &why);
}

static bool
has_heard(const struct watchdog *watchdog)
{
	return mcp_client_message_count(watchdog->client) != watchdog->message_count;
}

static void
on_probed(json_t *response UNUSED, const struct error *err, void *arg)
{
	struct watchdog *watchdog = arg;

	watchdog->probe = NULL;
	/* Without room, it may be we who are not reading. */
	if (err != NULL && err->code == ERR_TIMEOUT && !has_heard(watchdog) && budget_has_room())
		give_up(watchdog, "it left a request unanswered, and then did not list its tools");
}

void
watchdog_check(struct watchdog *watchdog, double more_s)
{
	double ends_s = clock_steady_s() + GRACE_S + more_s;

	if (mcp_client_greeting(watchdog->client) == NULL ||
	    (watchdog->probe != NULL && !has_heard(watchdog) && watchdog->probe_ends_s <= ends_s))
		return;
	mcp_request_cancel(watchdog->probe);
	watchdog->message_count = mcp_client_message_count(watchdog->client);
	watchdog->probe_ends_s = ends_s;
	watchdog->probe = mcp_request_start(watchdog->client,
	    &(struct mcp_request_options){
		.method = "tools/list",
		.timeout_s = GRACE_S + more_s,
		.done = on_probed,
		.arg = watchdog,
	    });
}

void
watchdog_note_answer(struct watchdog *watchdog)
{
	watchdog->timeouts = 0;
}

/* Calls that were slow side by side count as one. */
void
watchdog_note_timeout(struct watchdog *watchdog, double sent_s)
{
	if (sent_s >= watchdog->timed_out_s) {
		watchdog->timeouts++;
		watchdog->timed_out_s = clock_steady_s();
	}
	if (watchdog->timeouts >= MAX_TIMEOUTS)
		give_up(watchdog, "one call after another timed out");
	else
		watchdog_check(watchdog, 0);
}
