/* The network's state, for this folder's own files. */
#ifndef AGENT_CONTAIN_NETWORK_STATE_H
#define AGENT_CONTAIN_NETWORK_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "agent/contain/network/destination.h"
#include "agent/contain/network/network.h"
#include "agent/contain/network/verdicts.h"

/* Connections that are open, or that have been made and not yet accepted. */
#define NETWORK_MAX_CONNECTIONS 2048

struct network_client {
	struct network *network;
	struct verdicts *verdicts;
	atomic_int users;
};

/* A socket that is being connected to the proxy. The proxy takes no connection without one. */
struct arrival {
	TAILQ_ENTRY(arrival) link;
	int source_port;
	struct network_client *client;
	struct destination destination; /* port 0: the program will name it, in a proxy's request */
};

struct network {
	struct event_base *base;
	struct network_options options;
	struct mailbox *mailbox;
	struct dns *dns;
	struct dialer *dialer;
	struct evconnlistener *listeners[2]; /* IPv4, and IPv6 if the system has it */
	union address addresses[2];
	struct timer *pause; /* of accepting */
	struct destination hub;
	json_t *own_proxies; /* the person's proxy variables, by their names in lower case */
	enum listener (*lookup)(void *arg, const struct sockaddr *address);
	void *lookup_arg;
	LIST_HEAD(, connection) connections;
	size_t connection_count;

	pthread_mutex_t lock; /* for what follows, and for those who wait on `judged` */
	pthread_cond_t judged;
	TAILQ_HEAD(, arrival) arrivals;
	size_t arrival_count;
};

/* Any thread may add a user, and the loop takes them away. */
struct network_client *network_client_hold(struct network_client *client);
void network_client_drop(struct network_client *client);

/* In steer.c. The arrival from that port, which is then the caller's; or NULL. */
struct arrival *arrival_take(struct network *network, int source_port);

/* In proxy.c. It takes over the socket and the arrival's use of its client. */
void connection_start(struct network *network, int socket, const struct arrival *arrival);
void connections_close_all(struct network *network);

#endif
