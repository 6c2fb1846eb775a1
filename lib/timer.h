/* One-shot timers on an event loop. Free one with timer_free(), also from its own callback. */
#ifndef LIB_TIMER_H
#define LIB_TIMER_H

struct event_base;
struct timer;

struct timer *timer_new(struct event_base *base, void (*fired)(void *arg), void *arg);
void timer_free(struct timer *timer);

/* Replaces any earlier setting. With 0 it fires in this turn of the loop, after what is ready. */
void timer_start(struct timer *timer, double seconds);
void timer_stop(struct timer *timer);

#endif
