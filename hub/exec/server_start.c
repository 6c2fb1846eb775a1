#include "hub/exec/server_start.h"

#include "hub/exec/exec.h"
#include "lib/loop.h"
#include "lib/text.h"

struct start_wait {
	LIST_ENTRY(start_wait) link;
	struct server_start *start;
	struct timer *joined; /* tells a latecomer of the approval */
	const struct start_listener *listener;
	void *arg;
};

struct server_start {
	LIST_ENTRY(server_start) link;
	LIST_HEAD(, start_wait) waits;
	struct hub *hub;
	struct caller who;
	char *workspace;
	json_t *arguments;
	struct call *call; /* NULL once it has ended */
	bool keep_asking;
};

static void
start_free(struct server_start *start)
{
	json_decref(start->arguments);
	free(start->workspace);
	free(start);
}

static void
wait_free(struct start_wait *wait)
{
	LIST_REMOVE(wait, link);
	timer_free(wait->joined);
	free(wait);
}

static void
on_held(const json_t *approval, void *arg)
{
	const struct server_start *start = arg;
	struct start_wait *wait;

	LIST_FOREACH(wait, &start->waits, link)
		wait->listener->held(approval, wait->arg);
}

static void
on_joined(void *arg)
{
	const struct start_wait *wait = arg;
	const json_t *approval = start_wait_approval(wait);

	if (approval != NULL)
		wait->listener->held(approval, wait->arg);
}

static void
on_done(const struct call_reply *reply, void *arg)
{
	struct server_start *start = arg;

	start->call = NULL;
	LIST_REMOVE(start, link);
	while (!LIST_EMPTY(&start->waits)) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): wait_free() moves the head on */
		struct start_wait ended = *LIST_FIRST(&start->waits);

		wait_free(LIST_FIRST(&start->waits));
		ended.listener->done(
		    json_get_text(start->arguments, "name"), reply->error, ended.arg);
	}
	start_free(start);
}

static struct server_start *
find_start(
    const struct hub *hub, const struct caller *who, const char *workspace, const json_t *arguments)
{
	struct server_start *start;

	LIST_FOREACH(start, &hub->server_starts, link)
		if (caller_equal(&start->who, who) && text_equal(start->workspace, workspace) &&
		    json_equal(start->arguments, arguments))
			return start;
	return NULL;
}

static struct server_start *
start_new(struct hub *hub, const struct caller *who, const char *workspace, json_t *arguments,
    struct error *err)
{
	static const struct call_listener listener = { on_done, on_held };
	struct server_start *start = xmalloc(sizeof(*start));

	*start = (struct server_start){ .hub = hub,
		.who = *who,
		.workspace = xstrdup(workspace),
		.arguments = json_incref(arguments) };
	start->call = hub->gate->start(hub,
	    &(struct call_request){ who, "server_start", workspace, arguments, .by_hub = true },
	    &listener, start, err);
	if (start->call == NULL) {
		start_free(start);
		return NULL;
	}
	LIST_INSERT_HEAD(&hub->server_starts, start, link);
	return start;
}

struct start_wait *
start_wait_new(struct hub *hub, const struct caller *who, const char *workspace, json_t *arguments,
    const struct start_listener *listener, void *arg, struct error *err)
{
	struct server_start *running = find_start(hub, who, workspace, arguments);
	struct server_start *start =
	    running != NULL ? running : start_new(hub, who, workspace, arguments, err);

	if (start == NULL)
		return NULL;
	struct start_wait *wait = xmalloc(sizeof(*wait));
	*wait = (struct start_wait){ .start = start,
		.joined = timer_new(hub->base, on_joined, wait),
		.listener = listener,
		.arg = arg };
	LIST_INSERT_HEAD(&start->waits, wait, link);
	if (running != NULL)
		timer_start(wait->joined, 0);
	return wait;
}

const json_t *
start_wait_approval(const struct start_wait *wait)
{
	const struct server_start *start = wait->start;

	return start->call != NULL ? start->hub->gate->approval(start->call) : NULL;
}

void
start_wait_end(struct start_wait *wait, bool keep_asking)
{
	struct server_start *start = wait->start;
	const struct gate_callbacks *gate = start->hub->gate;

	start->keep_asking |= keep_asking;
	wait_free(wait);
	if (start->call == NULL || !LIST_EMPTY(&start->waits))
		return;
	if (start->keep_asking && gate->approval(start->call) != NULL)
		gate->park(start->call);
	else
		gate->cancel(start->call);
	LIST_REMOVE(start, link);
	start_free(start);
}
