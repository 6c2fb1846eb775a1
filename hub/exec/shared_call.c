#include "hub/exec/shared_call.h"

#include "lib/loop.h"
#include "lib/text.h"

struct shared_wait {
	LIST_ENTRY(shared_wait) link;
	struct shared_call *shared;
	struct timer *joined; /* tells a latecomer of the approval */
	const struct shared_listener *listener;
	void *arg;
};

struct shared_call {
	LIST_ENTRY(shared_call) link;
	LIST_HEAD(, shared_wait) waits;
	struct hub *hub;
	struct caller who;
	char *workspace, *tool;
	json_t *arguments;
	struct call *call; /* NULL once it has ended */
	bool keep_asking;
};

static void
shared_free(struct shared_call *shared)
{
	json_decref(shared->arguments);
	free(shared->workspace);
	free(shared->tool);
	free(shared);
}

static void
wait_free(struct shared_wait *wait)
{
	LIST_REMOVE(wait, link);
	timer_free(wait->joined);
	free(wait);
}

static void
on_held(const json_t *approval, void *arg)
{
	const struct shared_call *shared = arg;
	struct shared_wait *wait;

	LIST_FOREACH(wait, &shared->waits, link)
		wait->listener->held(approval, wait->arg);
}

static void
on_joined(void *arg)
{
	const struct shared_wait *wait = arg;
	const json_t *approval = shared_wait_approval(wait);

	if (approval != NULL)
		wait->listener->held(approval, wait->arg);
}

static void
on_done(const struct call_reply *reply, void *arg)
{
	struct shared_call *shared = arg;

	shared->call = NULL;
	LIST_REMOVE(shared, link);
	while (!LIST_EMPTY(&shared->waits)) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): wait_free() moves the head on */
		struct shared_wait ended = *LIST_FIRST(&shared->waits);

		wait_free(LIST_FIRST(&shared->waits));
		ended.listener->done(shared->arguments, reply, ended.arg);
	}
	shared_free(shared);
}

static struct shared_call *
find_shared(const struct hub *hub, const struct call_request *request)
{
	struct shared_call *shared;

	LIST_FOREACH(shared, &hub->shared_calls, link)
		if (caller_equal(&shared->who, request->who) &&
		    text_equal(shared->who.via, request->who->via) &&
		    text_equal(shared->workspace, request->workspace) &&
		    text_equal(shared->tool, request->tool) &&
		    json_equal(shared->arguments, request->arguments))
			return shared;
	return NULL;
}

static struct shared_call *
shared_new(struct hub *hub, const struct call_request *request, struct error *err)
{
	static const struct call_listener listener = { on_done, on_held };
	struct shared_call *shared = xmalloc(sizeof(*shared));

	*shared = (struct shared_call){ .hub = hub,
		.who = *request->who,
		.workspace = xstrdup(request->workspace),
		.tool = xstrdup(request->tool),
		.arguments = json_incref((json_t *)request->arguments) };
	shared->call = hub->gate->start(hub, request, &listener, shared, err);
	if (shared->call == NULL) {
		shared_free(shared);
		return NULL;
	}
	LIST_INSERT_HEAD(&hub->shared_calls, shared, link);
	return shared;
}

struct shared_wait *
shared_wait_new(struct hub *hub, const struct call_request *request,
    const struct shared_listener *listener, void *arg, struct error *err)
{
	struct shared_call *running = find_shared(hub, request);
	struct shared_call *shared = running != NULL ? running : shared_new(hub, request, err);

	if (shared == NULL)
		return NULL;
	struct shared_wait *wait = xmalloc(sizeof(*wait));
	*wait = (struct shared_wait){ .shared = shared,
		.joined = timer_new(hub->base, on_joined, wait),
		.listener = listener,
		.arg = arg };
	LIST_INSERT_HEAD(&shared->waits, wait, link);
	if (running != NULL)
		timer_start(wait->joined, 0);
	return wait;
}

const json_t *
shared_wait_approval(const struct shared_wait *wait)
{
	const struct shared_call *shared = wait->shared;

	return shared->call != NULL ? shared->hub->gate->approval(shared->call) : NULL;
}

void
shared_wait_end(struct shared_wait *wait, bool keep_asking)
{
	struct shared_call *shared = wait->shared;
	const struct gate_callbacks *gate = shared->hub->gate;

	shared->keep_asking |= keep_asking;
	wait_free(wait);
	if (shared->call == NULL || !LIST_EMPTY(&shared->waits))
		return;
	if (shared->keep_asking && gate->approval(shared->call) != NULL)
		gate->park(shared->call);
	else
		gate->cancel(shared->call);
	LIST_REMOVE(shared, link);
	shared_free(shared);
}
