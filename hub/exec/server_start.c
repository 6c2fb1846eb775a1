#include "hub/exec/server_start.h"

#include <sys/queue.h>

#include "hub/gate/call.h"
#include "lib/text.h"
#include "lib/timer.h"

struct start_wait {
	LIST_ENTRY(start_wait) link;
	struct start *start;
	struct timer *joined; /* tells a latecomer of the approval */
	const struct start_listener *listener;
	void *arg;
};

struct start {
	LIST_ENTRY(start) link;
	LIST_HEAD(, start_wait) waits;
	struct identity who;
	char *workspace;
	json_t *arguments;
	struct call *call; /* NULL once it has ended */
	bool keep_asking;
};

static LIST_HEAD(, start) starts;

static void
start_free(struct start *start)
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
	const struct start *start = arg;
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
on_done(const struct call_ending *ending, void *arg)
{
	struct start *start = arg;

	start->call = NULL;
	LIST_REMOVE(start, link);
	while (!LIST_EMPTY(&start->waits)) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): wait_free() moves the head on */
		struct start_wait ended = *LIST_FIRST(&start->waits);

		wait_free(LIST_FIRST(&start->waits));
		ended.listener->done(
		    json_get_text(start->arguments, "name"), ending->error, ended.arg);
	}
	start_free(start);
}

static struct start *
find_start(const struct identity *who, const char *workspace, const json_t *arguments)
{
	struct start *start;

	LIST_FOREACH(start, &starts, link)
		if (text_equal(start->who.name, who->name) && start->who.mode == who->mode &&
		    start->who.read_only == who->read_only &&
		    text_equal(start->workspace, workspace) &&
		    json_equal(start->arguments, arguments))
			return start;
	return NULL;
}

static struct start *
start_new(struct hub *hub, const struct identity *who, const char *workspace, json_t *arguments,
    struct error *err)
{
	static const struct call_listener listener = { on_held, on_done };
	struct start *start = xmalloc(sizeof(*start));

	*start = (struct start){
		.who = *who, .workspace = xstrdup(workspace), .arguments = json_incref(arguments)
	};
	start->call = call_start(hub,
	    &(struct call_request){ .who = who,
		.tool = "server_start",
		.workspace = workspace,
		.arguments = arguments,
		.by_hub = true },
	    &listener, start, err);
	if (start->call == NULL) {
		start_free(start);
		return NULL;
	}
	LIST_INSERT_HEAD(&starts, start, link);
	return start;
}

struct start_wait *
start_wait_new(struct hub *hub, const struct identity *who, const char *workspace,
    json_t *arguments, const struct start_listener *listener, void *arg, struct error *err)
{
	struct start *running = find_start(who, workspace, arguments);
	struct start *start =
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
	return wait->start->call != NULL ? call_approval(wait->start->call) : NULL;
}

void
start_wait_end(struct start_wait *wait, bool keep_asking)
{
	struct start *start = wait->start;

	start->keep_asking |= keep_asking;
	wait_free(wait);
	if (start->call == NULL || !LIST_EMPTY(&start->waits))
		return;
	if (start->keep_asking && call_approval(start->call) != NULL)
		call_park(start->call);
	else
		call_cancel(start->call);
	LIST_REMOVE(start, link);
	start_free(start);
}
