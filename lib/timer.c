#include "lib/timer.h"

#include <event2/event.h>

#include "lib/alloc.h"
#include "lib/clock.h"

struct timer {
	struct event *event;
	void (*fired)(void *arg);
	void *arg;
};

static void
on_event(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct timer *timer = arg;

	timer->fired(timer->arg);
}

struct timer *
timer_new(struct event_base *base, void (*fired)(void *arg), void *arg)
{
	struct timer *timer = xmalloc(sizeof(*timer));

	*timer = (struct timer){ xcheck(evtimer_new(base, on_event, timer)), fired, arg };
	return timer;
}

void
timer_free(struct timer *timer)
{
	if (timer == NULL)
		return;
	event_free(timer->event);
	free(timer);
}

void
timer_start(struct timer *timer, double seconds)
{
	struct timeval interval = clock_interval(seconds);

	event_del(timer->event);
	if (seconds > 0)
		evtimer_add(timer->event, &interval);
	else
		event_active(timer->event, EV_TIMEOUT, 1);
}

void
timer_stop(struct timer *timer)
{
	event_del(timer->event);
}
