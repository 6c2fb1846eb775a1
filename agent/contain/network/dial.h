/* Opens the outward half of an allowed connection, with libcurl on a thread. */
#ifndef AGENT_CONTAIN_NETWORK_DIAL_H
#define AGENT_CONTAIN_NETWORK_DIAL_H

#include "agent/contain/network/destination.h"
#include "lib/error.h"

struct dialer;
struct event_base;

struct dial_result {
	int socket; /* the receiver's; or -1, and then one of these: */
	/* The name leads to this machine or a link-local address, which must be judged itself. */
	const struct destination *nearby;
	const char *failure;
};

/* Everything is copied. */
struct dial_options {
	const struct destination *destination;
	const char *proxy, *no_proxy; /* the person's own, as their variables give them; or NULL */
	bool is_own;                  /* a contained command of this workspace listens there */
	bool is_tied; /* and only for sockets that are tied to the loopback interface */
	void (*done)(void *arg, const struct dial_result *result); /* never inside dial_start() */
	void *arg;
};

struct dialer *dialer_new(struct event_base *base) NEVER_NULL;

/* Once every dial is done or cancelled. */
void dialer_free(struct dialer *dialer);

struct dial *dial_start(struct dialer *dialer, const struct dial_options *options) NEVER_NULL;

/* Harmless on NULL. */
void dial_cancel(struct dial *dial);

#endif
