/* A process's one event loop. */
#ifndef LIB_LOOP_H
#define LIB_LOOP_H

struct event_base;
struct stop_signals;

/* Also ignores SIGPIPE and SIGXFSZ, so that a closed peer or a full disk is a plain error. */
struct event_base *loop_new(void);

/* Raises the limit on open files, which is often 1,024, towards `wanted` as far as is allowed. */
void loop_allow_descriptors(unsigned wanted);

/* Calls `stop` on the loop for each SIGTERM, SIGINT or SIGHUP. */
struct stop_signals *stop_signals_new(struct event_base *base, void (*stop)(void *arg), void *arg);
void stop_signals_free(struct stop_signals *signals);

#endif
