/*
 * One connection through the proxy:
 *
 *   (read its request) → judge → dial → relay
 *                          ▲       │
 *                          └───────┘ the name leads to this machine, or a link-local address
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/network/dial.h"
#include "agent/contain/network/proxy_request.h"
#include "agent/contain/network/relay.h"
#include "agent/contain/network/state.h"
#include "lib/text.h"

#define HTTP_PORT 80
#define HTTPS_PORT 443

struct connection {
	LIST_ENTRY(connection) link;
	struct network *network;
	struct network_client *client;
	struct bufferevent *program, *host;
	bool speaks_to_proxy; /* and so expects a status line */
	bool is_own;          /* it goes to the workspace's own listener, and so unjudged */
	struct proxy_request request;
	struct verdict_wait wait;
	struct dial *dial;
	struct relay *relay;
};

static void judge(struct connection *connection);

static void
close_socket(struct bufferevent *socket, bool reset)
{
	if (socket == NULL)
		return;
	if (reset)
		setsockopt(bufferevent_getfd(socket), SOL_SOCKET, SO_LINGER,
		    &(struct linger){ .l_onoff = 1 }, sizeof(struct linger));
	bufferevent_free(socket);
}

/* With `reset`, neither side can take it for a proper end. */
static void
connection_free(void *arg, bool reset)
{
	struct connection *connection = arg;

	LIST_REMOVE(connection, link);
	connection->network->connection_count--;
	verdict_wait_cancel(&connection->wait);
	dial_cancel(connection->dial);
	relay_free(connection->relay);
	close_socket(connection->program, reset);
	close_socket(connection->host, reset);
	buf_free(&connection->request.head);
	network_client_drop(connection->client);
	free(connection);
}

void
connections_close_all(struct network *network)
{
	for (struct connection *it = LIST_FIRST(&network->connections), *next; it != NULL;
	     it = next) {
		next = LIST_NEXT(it, link);
		connection_free(it, true);
	}
}

static void
turn_away(struct connection *connection, const char *status, const char *cause)
{
	if (connection->speaks_to_proxy) {
		char *body = xasprintf("signalbox: %s\n", cause);
		char *reply = xasprintf(
		    "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
		    status, strlen(body), body);

		send(bufferevent_getfd(connection->program), reply, strlen(reply), 0);
		free(reply);
		free(body);
	}
	connection_free(connection, !connection->speaks_to_proxy);
}

static void
fail(struct connection *connection, const char *cause)
{
	verdicts_note_failure(
	    connection->client->verdicts, connection->request.destination.text, cause);
	turn_away(connection, "502 Bad Gateway", cause);
}

static enum listener
find_listener(const struct connection *connection)
{
	const struct network *network = connection->network;
	const struct sockaddr *address = &connection->request.destination.address.any;

	return address->sa_family == AF_UNSPEC ? LISTENER_ELSEWHERE
					       : network->lookup(network->lookup_arg, address);
}

static void
on_dialled(void *arg, const struct dial_result *result)
{
	static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
	struct connection *connection = arg;
	const struct buf *head = &connection->request.head;

	connection->dial = NULL;
	if (result->nearby != NULL) {
		connection->request.destination = *result->nearby;
		judge(connection);
		return;
	}
	if (result->socket == -1) {
		fail(connection, result->failure);
		return;
	}
	/* The dial may have waited long for a thread. */
	if (connection->is_own && find_listener(connection) == LISTENER_FOREIGN) {
		close(result->socket);
		fail(connection, "another program has taken that port");
		return;
	}
	connection->host = xcheck(bufferevent_socket_new(
	    connection->network->base, result->socket, BEV_OPT_CLOSE_ON_FREE));
	if (connection->request.is_tunnel)
		bufferevent_write(connection->program, established, strlen(established));
	bufferevent_write(connection->host, buf_text(head), head->length);
	connection->relay =
	    relay_new(connection->program, connection->host, connection_free, connection);
}

/* The one that the program would have used by itself, if any. */
static const char *
own_proxy_for(const struct connection *connection)
{
	const struct destination *destination = &connection->request.destination;
	const json_t *proxies = connection->network->own_proxies;
	bool is_secure = connection->speaks_to_proxy ? connection->request.is_tunnel
						     : destination->port == HTTPS_PORT;

	if ((!connection->speaks_to_proxy && !is_secure && destination->port != HTTP_PORT) ||
	    destination_is_link_local(destination) || destination_is_this_machine(destination))
		return NULL;
	const char *proxy = json_get_text(proxies, is_secure ? "https_proxy" : "http_proxy");

	return proxy != NULL ? proxy : json_get_text(proxies, "all_proxy");
}

/* The hub denies its own ports itself, but knows of no tunnel by which this agent reaches it. */
static bool
is_the_hub(const struct network *network, const struct destination *destination)
{
	return destination->port == network->hub.port &&
	    (text_equal(destination->text, network->hub.text) ||
		(destination_is_this_machine(destination) &&
		    destination_is_this_machine(&network->hub)));
}

static void
on_verdict(void *arg, const char *refusal)
{
	struct connection *connection = arg;
	struct network *network = connection->network;
	const struct destination *destination = &connection->request.destination;

	if (refusal != NULL)
		turn_away(connection, "403 Forbidden", refusal);
	else if (is_the_hub(network, destination))
		fail(connection, "that is the hub, which no contained command may reach");
	else
		connection->dial = dial_start(network->dialer,
		    &(struct dial_options){ destination, own_proxy_for(connection),
			json_get_text(network->own_proxies, "no_proxy"), connection->is_own,
			connection->is_own && !network->options.public_ports, on_dialled,
			connection });
}

static void
judge(struct connection *connection)
{
	const struct destination *destination = &connection->request.destination;
	enum listener listener = find_listener(connection);

	connection->is_own = listener == LISTENER_OWN;
	if (listener == LISTENER_NONE)
		fail(connection, "nothing listens there");
	else if (connection->is_own)
		on_verdict(connection, NULL);
	else
		verdicts_await(connection->client->verdicts, destination->text, &connection->wait);
}

/* Until the relay begins, what the program sends is kept. */
static void
on_early_data(struct bufferevent *program, void *arg)
{
	struct connection *connection = arg;
	struct evbuffer *input = bufferevent_get_input(program);
	size_t length = evbuffer_get_length(input);

	if (length >= RELAY_BUFFER_BYTES)
		bufferevent_disable(program, EV_READ);
	if (connection->request.destination.port != 0)
		return;
	long used = proxy_request_parse(
	    (const char *)evbuffer_pullup(input, -1), length, &connection->request);
	if (used == -1) {
		turn_away(connection, "400 Bad Request",
		    "this is a proxy: send CONNECT HOST:PORT, or a request for an http:// URL, with at most 64 KiB of headers");
	} else if (used > 0) {
		evbuffer_drain(input, (size_t)used);
		judge(connection);
	}
}

/* A program that has sent all it has may still wait for the reply. The relay sees its end again. */
static void
on_early_end(struct bufferevent *program, short what, void *arg)
{
	struct connection *connection = arg;
	bool has_sent = evbuffer_get_length(bufferevent_get_input(program)) > 0 ||
	    connection->request.head.length > 0;

	if (!(what & BEV_EVENT_EOF) || connection->request.destination.port == 0 ||
	    (connection->request.is_tunnel && !has_sent))
		connection_free(connection, true);
}

void
connection_start(struct network *network, int socket, const struct arrival *arrival)
{
	struct connection *connection = xmalloc(sizeof(*connection));

	*connection = (struct connection){ .network = network,
		.client = arrival->client,
		.program =
		    xcheck(bufferevent_socket_new(network->base, socket, BEV_OPT_CLOSE_ON_FREE)),
		.speaks_to_proxy = arrival->destination.port == 0,
		.request.destination = arrival->destination,
		.wait = { .done = on_verdict, .arg = connection } };
	LIST_INSERT_HEAD(&network->connections, connection, link);
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	bufferevent_setcb(connection->program, on_early_data, NULL, on_early_end, connection);
	bufferevent_enable(connection->program, EV_READ);
	if (++network->connection_count > NETWORK_MAX_CONNECTIONS)
		fail(connection,
		    "this workspace's contained commands already have 2,048 connections");
	else if (!connection->speaks_to_proxy)
		judge(connection);
}
