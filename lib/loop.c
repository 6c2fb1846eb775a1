#include "lib/loop.h"

#include <event2/event.h>
#include <signal.h>
#include <sys/resource.h>

#include "lib/alloc.h"
#include "lib/clock.h"

static const int stopping[] = { SIGTERM, SIGINT, SIGHUP };

struct stop_signals {
	struct event *events[COUNT_OF(stopping)];
	void (*stop)(void *arg);
	void *arg;
};

struct timer {
	struct event *event;
	void (*fired)(void *arg);
	void *arg;
};

struct event_base *
loop_new(void)
{
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return xcheck(event_base_new());
}

static struct rlimit descriptors_before; /* zeros until the limit is raised */

void
loop_allow_descriptors(unsigned wanted)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == -1 || limit.rlim_cur >= wanted)
		return;
	descriptors_before = limit;
	limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
	setrlimit(RLIMIT_NOFILE, &limit);
}

void
loop_restore_descriptors(void)
{
	if (descriptors_before.rlim_cur != 0)
		setrlimit(RLIMIT_NOFILE, &descriptors_before);
}

static void
on_signal(evutil_socket_t number UNUSED, short what UNUSED, void *arg)
{
	struct stop_signals *signals = arg;

	signals->stop(signals->arg);
}

struct stop_signals *
stop_signals_new(struct event_base *base, void (*stop)(void *arg), void *arg)
{
	struct stop_signals *signals = xmalloc(sizeof(*signals));

	*signals = (struct stop_signals){ .stop = stop, .arg = arg };
	for (size_t i = 0; i < COUNT_OF(stopping); i++) {
		struct sigaction inherited;

		signals->events[i] = xcheck(evsignal_new(base, stopping[i], on_signal, signals));
		sigaction(stopping[i], NULL, &inherited);
		/* Under nohup a hang-up stays ignored. */
		if (stopping[i] != SIGHUP || inherited.sa_handler != SIG_IGN)
			evsignal_add(signals->events[i], NULL);
	}
	return signals;
}

void
stop_signals_free(struct stop_signals *signals)
{
	if (signals == NULL)
		return;
	for (size_t i = 0; i < COUNT_OF(stopping); i++)
		event_free(signals->events[i]);
	free(signals);
}

static void
on_timer(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct timer *timer = arg;

	timer->fired(timer->arg);
}

struct timer *
timer_new(struct event_base *base, void (*fired)(void *arg), void *arg)
{
	struct timer *timer = xmalloc(sizeof(*timer));

	*timer = (struct timer){ xcheck(evtimer_new(base, on_timer, timer)), fired, arg };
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
