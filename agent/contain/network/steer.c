/* The part of the network that runs on the supervisor's threads. */
#include <errno.h>
#include <string.h>
#include <time.h>

#include "agent/contain/network/dns.h"
#include "agent/contain/network/state.h"
#include "lib/os/mailbox.h"
#include "protocol/tools/network.h"

#define TICK_NS (100 * 1000000L)
#define SECOND_NS 1000000000L
#define CONNECT_WAITS_TICKS 10

enum progress {
	PROGRESS_ASKED,
	PROGRESS_HELD,
	PROGRESS_ALLOWED,
	PROGRESS_REFUSED,
};

/* A thread's question to the loop, which also frees it. */
struct inquiry {
	struct network_client *client;
	char *host;
	struct verdict_wait wait;
	enum progress progress;
};

static void
report(struct inquiry *inquiry, enum progress progress)
{
	struct network *network = inquiry->client->network;

	pthread_mutex_lock(&network->lock);
	inquiry->progress = progress;
	pthread_cond_broadcast(&network->judged);
	pthread_mutex_unlock(&network->lock);
}

static void
on_held(void *inquiry)
{
	report(inquiry, PROGRESS_HELD);
}

static void
on_done(void *inquiry, const char *refusal)
{
	report(inquiry, refusal == NULL ? PROGRESS_ALLOWED : PROGRESS_REFUSED);
}

static void
begin_on_loop(void *arg)
{
	struct inquiry *inquiry = arg;

	verdicts_await(inquiry->client->verdicts, inquiry->host, &inquiry->wait);
}

static void
end_on_loop(void *arg)
{
	struct inquiry *inquiry = arg;

	verdict_wait_cancel(&inquiry->wait);
	network_client_drop(inquiry->client);
	free(inquiry->host);
	free(inquiry);
}

static enum progress
wait_a_tick(struct inquiry *inquiry, enum progress wanted)
{
	struct network *network = inquiry->client->network;
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += (until.tv_nsec + TICK_NS) / SECOND_NS;
	until.tv_nsec = (until.tv_nsec + TICK_NS) % SECOND_NS;
	pthread_mutex_lock(&network->lock);
	while (inquiry->progress < wanted &&
	    pthread_cond_clockwait(&network->judged, &network->lock, CLOCK_MONOTONIC, &until) == 0)
		continue;
	enum progress progress = inquiry->progress;
	pthread_mutex_unlock(&network->lock);
	return progress;
}

/* Waits until the question has come at least as far as `wanted`, or is no longer wanted. */
static enum progress
inquire(struct network_client *client, char *host_take, enum progress wanted,
    bool (*still_wanted)(void *arg), void *arg)
{
	struct inquiry *inquiry = xmalloc(sizeof(*inquiry));
	enum progress progress;

	*inquiry = (struct inquiry){ network_client_hold(client), host_take,
		{ on_held, on_done, inquiry } };
	mailbox_post(client->network->mailbox, begin_on_loop, inquiry);
	while ((progress = wait_a_tick(inquiry, wanted)) < wanted && still_wanted(arg))
		continue;
	mailbox_post(client->network->mailbox, end_on_loop, inquiry);
	return progress;
}

bool
network_may_connect_unix(
    struct network_client *client, const char *name, bool (*still_wanted)(void *arg), void *arg)
{
	return inquire(client, xasprintf(NETWORK_UNIX_PREFIX "%s", name), PROGRESS_ALLOWED,
		   still_wanted, arg) == PROGRESS_ALLOWED;
}

static bool
is_the_proxy(const struct network *network, const struct destination *destination)
{
	struct destination proxy;

	destination_from_address(&proxy, &network->addresses[0].any);
	return strcmp(proxy.text, destination->text) == 0;
}

bool
network_owns_address(struct network *network, const struct sockaddr *address)
{
	struct destination destination;

	destination_from_address(&destination, address);
	return is_the_proxy(network, &destination) || dns_restore_name(network->dns, &destination);
}

struct arrival *
arrival_take(struct network *network, int source_port)
{
	struct arrival *arrival;

	pthread_mutex_lock(&network->lock);
	TAILQ_FOREACH(arrival, &network->arrivals, link)
		if (arrival->source_port == source_port)
			break;
	if (arrival != NULL) {
		TAILQ_REMOVE(&network->arrivals, arrival, link);
		network->arrival_count--;
	}
	pthread_mutex_unlock(&network->lock);
	return arrival;
}

static void
discard_on_loop(void *arg)
{
	struct arrival *arrival = arg;

	network_client_drop(arrival->client);
	free(arrival);
}

static void
withdraw(struct network *network, int source_port)
{
	struct arrival *arrival = arrival_take(network, source_port);

	if (arrival != NULL)
		mailbox_post(network->mailbox, discard_on_loop, arrival);
}

/* One that never came, as its socket was closed too soon, goes when room is needed. */
static void
announce(struct network_client *client, int source_port, const struct destination *destination)
{
	struct network *network = client->network;
	struct arrival *arrival = xmalloc(sizeof(*arrival));

	*arrival = (struct arrival){ .source_port = source_port,
		.client = network_client_hold(client),
		.destination = *destination };
	withdraw(network, source_port);
	pthread_mutex_lock(&network->lock);
	TAILQ_INSERT_TAIL(&network->arrivals, arrival, link);
	int oldest = ++network->arrival_count > NETWORK_MAX_CONNECTIONS
	    ? TAILQ_FIRST(&network->arrivals)->source_port
	    : 0;
	pthread_mutex_unlock(&network->lock);
	if (oldest != 0)
		withdraw(network, oldest);
}

/* Gives the socket a port if it has none, and finds the proxy's address that it can reach. */
static int
prepare(const struct network *network, int socket, union address *source, union address *proxy)
{
	socklen_t size = sizeof(*source);

	setsockopt(socket, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){ 0 }, sizeof(int));
	if (getsockname(socket, &source->any, &size) == -1 ||
	    (address_port(&source->any) == 0 &&
		(bind(socket, &source->any, size) == -1 ||
		    getsockname(socket, &source->any, &size) == -1)))
		return -1;
	*proxy = network->addresses[0];
	if (source->any.sa_family == AF_INET)
		return 0;
	if (network->listeners[1] != NULL && !IN6_IS_ADDR_V4MAPPED(&source->v6.sin6_addr)) {
		*proxy = network->addresses[1];
		return 0;
	}
	*proxy = (union address){ .v6 = { .sin6_family = AF_INET6,
				      .sin6_port = network->addresses[0].v4.sin_port,
				      .sin6_addr.s6_addr = {
					  [10] = 0xff, 0xff, IN_LOOPBACKNET, 0, 0, 1 } } };
	return 0;
}

static bool
has_ticks_left(void *ticks)
{
	return --*(int *)ticks > 0;
}

int
network_connect(struct network_client *client, int socket, const struct sockaddr *address)
{
	struct network *network = client->network;
	struct destination destination;
	union address source = { 0 }, proxy;
	int ticks = CONNECT_WAITS_TICKS;

	destination_from_address(&destination, address);
	dns_restore_name(network->dns, &destination);
	if (destination.port == 0) {
		errno = ECONNREFUSED;
		return -1;
	}
	/* A program that only connects, or sends and leaves, would otherwise never hear of a "no".
	 */
	if (is_the_proxy(network, &destination)) {
		destination.port = 0;
	} else if (inquire(client, xstrdup(destination.text), PROGRESS_HELD, has_ticks_left,
		       &ticks) == PROGRESS_REFUSED) {
		errno = EACCES;
		return -1;
	}
	if (prepare(network, socket, &source, &proxy) == -1)
		return -1;
	announce(client, address_port(&source.any), &destination);
	int status = connect(socket, &proxy.any, address_size(&proxy.any)), cause = errno;
	if (status == -1 && cause != EINPROGRESS && cause != EINTR)
		withdraw(network, address_port(&source.any));
	errno = cause;
	return status;
}
