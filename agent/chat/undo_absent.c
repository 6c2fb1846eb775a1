/* A build without agent/chat/undo/undo.c takes no snapshots, and has no /undo. */
#include "agent/chat/undo/undo.h"
#include "lib/timer.h"

#define FALLBACK __attribute__((weak))

struct undo_wait {
	struct timer *timer;
	void (*done)(const struct error *err, void *arg);
	void *arg;
};

FALLBACK void
undo_cancel(struct undo_wait *wait)
{
	if (wait != NULL)
		timer_free(wait->timer);
	free(wait);
}

static void
on_timer(void *arg)
{
	struct undo_wait *wait = arg;

	wait->done(NULL, wait->arg);
	undo_cancel(wait);
}

FALLBACK struct undo_wait *
undo_before_changes(struct agent *agent, const char *chat_id UNUSED,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	struct undo_wait *wait = xmalloc(sizeof(*wait));

	*wait = (struct undo_wait){ timer_new(agent->base, on_timer, wait), done, arg };
	timer_start(wait->timer, 0);
	return wait;
}

FALLBACK struct undo_wait *
undo_after_turn(struct agent *agent, const char *chat_id,
    void (*done)(const struct error *err, void *arg), void *arg)
{
	return undo_before_changes(agent, chat_id, done, arg);
}

FALLBACK void
undo_forget(struct agent *agent UNUSED, const char *chat_id UNUSED)
{
}
