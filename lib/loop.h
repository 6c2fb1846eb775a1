/* A process's one event loop, with its timers and stop signals. */
#ifndef LIB_LOOP_H
#define LIB_LOOP_H

struct event_base;
struct stop_signals;

/* Also ignores SIGPIPE and SIGXFSZ, so that a closed peer or a full disk is a plain error. */
struct event_base *loop_new(void);

/* Raises the limit on open files, which is often 1,024, towards `wanted` as far as is allowed. */
void loop_allow_descriptors(unsigned wanted);

/* Takes that back, before an exec: a program that uses select() counts on the usual limit. */
void loop_restore_descriptors(void);

/* Calls `stop` on the loop for each SIGTERM, SIGINT or SIGHUP. */
struct stop_signals *stop_signals_new(struct event_base *base, void (*stop)(void *arg), void *arg);
void stop_signals_free(struct stop_signals *signals);

/* A timer fires once for each start. It may be freed from its own callback. */
struct timer *timer_new(struct event_base *base, void (*fired)(void *arg), void *arg);
void timer_free(struct timer *timer);

/* Replaces any earlier setting. With 0 it fires in this turn of the loop, after what is ready. */
void timer_start(struct timer *timer, double seconds);
void timer_stop(struct timer *timer);

#endif
