#include "cli/probe.h"

#include <event2/event.h>

#include "lib/timer.h"

static void
on_hub_answer(struct http_response *response, void *arg)
{
	struct probe *probe = arg;

	probe->fetch = NULL;
	probe->status = response->status;
	probe->reply = client_read_reply(probe->client, response, &probe->err);
}

static void
on_other_answer(struct http_response *response, void *arg)
{
	struct probe *probe = arg;

	probe->fetch = NULL;
	probe->status = response->status;
	if (response->ending != HTTP_COMPLETE)
		error_set(&probe->err, ERR_UNREACHABLE, "%s", response->failure);
	else if (response->status != 200)
		error_set(&probe->err, ERR_FAILED, "it answered HTTP %d", response->status);
	else if ((probe->reply = http_response_json(response)) == NULL)
		error_set(&probe->err, ERR_FAILED, "its answer is not JSON");
}

static void
on_deadline(void *expired)
{
	*(bool *)expired = true;
}

static struct http_fetch *
start(struct client *client, struct probe *probe)
{
	probe->client = client;
	if (probe->target[0] == '/')
		return client_start(client, on_hub_answer, probe, "GET", NULL, "%s", probe->target);
	return http_fetch_start(client->http,
	    &(struct http_options){ .url = probe->target, .max_bytes = MIB(4) }, on_other_answer,
	    probe);
}

void
probes_run(struct client *client, struct probe *probes, size_t count, double timeout_s)
{
	bool expired = false;
	struct timer *deadline = timer_new(client->base, on_deadline, &expired);

	timer_start(deadline, timeout_s);
	for (size_t i = 0; i < count; i++)
		probes[i].fetch = start(client, &probes[i]);
	for (size_t i = 0; i < count; i++) {
		while (probes[i].fetch != NULL && !expired && !client->interrupted)
			event_base_loop(client->base, EVLOOP_ONCE);
		if (probes[i].fetch != NULL)
			error_set(&probes[i].err, ERR_TIMEOUT, "no answer within %g s", timeout_s);
		http_fetch_cancel(probes[i].fetch);
	}
	timer_free(deadline);
}

void
probe_clear(struct probe *probe)
{
	free(probe->target);
	json_decref(probe->reply);
}
