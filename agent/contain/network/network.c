#include <errno.h>
#include <event2/listener.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/network/dial.h"
#include "agent/contain/network/dns.h"
#include "agent/contain/network/state.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/mailbox.h"

#define DIRECT_HOSTS "localhost,.localhost,127.0.0.1,0.0.0.0,::1"
#define ACCEPT_PAUSE_S 0.1

_Static_assert(DNS_ANSWER_MAX_BYTES <= NETWORK_DNS_MAX_BYTES, "an answer must fit");

static const struct {
	const char *lower, *upper;
} proxy_variables[] = {
	{ "http_proxy", "HTTP_PROXY" },
	{ "https_proxy", "HTTPS_PROXY" },
	{ "all_proxy", "ALL_PROXY" },
	{ "no_proxy", "NO_PROXY" },
};

static void
on_accepted(struct evconnlistener *listener UNUSED, evutil_socket_t socket, struct sockaddr *peer,
    int size UNUSED, void *network)
{
	struct arrival *arrival = arrival_take(network, address_port(peer));

	if (arrival != NULL)
		connection_start(network, socket, arrival);
	else
		close(socket);
	free(arrival);
}

static void
set_accepting(const struct network *network, bool accepting)
{
	for (size_t i = 0; i < COUNT_OF(network->listeners); i++)
		if (network->listeners[i] != NULL)
			(accepting ? evconnlistener_enable : evconnlistener_disable)(
			    network->listeners[i]);
}

static void
on_pause_ended(void *network)
{
	set_accepting(network, true);
}

/* Out of descriptors, it would be told of the same connection without end. */
static void
on_accept_failed(struct evconnlistener *listener UNUSED, void *arg)
{
	const struct network *network = arg;

	set_accepting(network, false);
	timer_start(network->pause, ACCEPT_PAUSE_S);
}

static void
listen_on(struct network *network, size_t index, union address address)
{
	socklen_t size = address_size(&address.any);
	struct evconnlistener *listener =
	    evconnlistener_new_bind(network->base, on_accepted, network,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, SOMAXCONN, &address.any, (int)size);

	if (listener == NULL)
		return;
	evconnlistener_set_error_cb(listener, on_accept_failed);
	getsockname(evconnlistener_get_fd(listener), &network->addresses[index].any, &size);
	network->listeners[index] = listener;
}

static enum listener
assume_foreign(void *arg UNUSED, const struct sockaddr *address UNUSED)
{
	return LISTENER_FOREIGN;
}

struct network *
network_new(struct event_base *base, const struct network_options *options, struct error *err)
{
	struct network *network = xmalloc(sizeof(*network));
	struct url hub;

	*network = (struct network){ .base = base,
		.options = *options,
		.mailbox = mailbox_new(base),
		.dns = dns_new(),
		.dialer = dialer_new(base),
		.pause = timer_new(base, on_pause_ended, network),
		.lookup = assume_foreign,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.judged = PTHREAD_COND_INITIALIZER };
	TAILQ_INIT(&network->arrivals);
	if (url_parse(options->hub_url, &hub, err) == 0)
		destination_from_host(&network->hub, hub.host, hub.port);
	listen_on(network, 1,
	    (union address){
		.v6 = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT } });
	listen_on(network, 0,
	    (union address){
		.v4 = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } } });
	if (network->mailbox != NULL && network->listeners[0] != NULL)
		return network;
	error_set(err, ERR_FAILED, "the proxy cannot listen on 127.0.0.1 (%s)", strerror(errno));
	network_free(network);
	return NULL;
}

void
network_free(struct network *network)
{
	if (network == NULL)
		return;
	mailbox_free(network->mailbox);
	connections_close_all(network);
	for (struct arrival *it = TAILQ_FIRST(&network->arrivals), *next; it != NULL; it = next) {
		next = TAILQ_NEXT(it, link);
		network_client_drop(it->client);
		free(it);
	}
	for (size_t i = 0; i < COUNT_OF(network->listeners); i++)
		if (network->listeners[i] != NULL)
			evconnlistener_free(network->listeners[i]);
	timer_free(network->pause);
	dialer_free(network->dialer);
	dns_free(network->dns);
	json_decref(network->own_proxies);
	free(network);
}

bool
network_has_public_ports(const struct network *network)
{
	return network->options.public_ports;
}

void
network_set_environment(struct network *network, const json_t *variables)
{
	json_decref(network->own_proxies);
	network->own_proxies = json_object();
	for (size_t i = 0; i < COUNT_OF(proxy_variables); i++) {
		const char *value = json_get_or_empty(variables, proxy_variables[i].lower);

		if (value[0] == '\0')
			value = json_get_or_empty(variables, proxy_variables[i].upper);
		if (value[0] != '\0')
			json_object_set_new(
			    network->own_proxies, proxy_variables[i].lower, json_text(value));
	}
}

void
network_set_listener_lookup(struct network *network,
    enum listener (*lookup)(void *arg, const struct sockaddr *address), void *arg)
{
	network->lookup = lookup;
	network->lookup_arg = arg;
}

size_t
network_answer_dns(struct network *network, const void *query, size_t length, void *answer)
{
	return dns_answer(network->dns, query, length, answer);
}

struct network_client *
network_client_new(struct network *network, struct refusals *refusals)
{
	struct network_client *client = xmalloc(sizeof(*client));

	*client = (struct network_client){ network,
		verdicts_new(network->options.gate, network->options.gate_arg, refusals), 1 };
	return client;
}

struct network_client *
network_client_hold(struct network_client *client)
{
	atomic_fetch_add(&client->users, 1);
	return client;
}

void
network_client_drop(struct network_client *client)
{
	if (atomic_fetch_sub(&client->users, 1) > 1)
		return;
	verdicts_free(client->verdicts);
	free(client);
}

/* What it has already sent on an allowed connection still arrives. */
void
network_client_free(struct network_client *client)
{
	verdicts_close(client->verdicts);
	network_client_drop(client);
}

void
network_client_set_origin(struct network_client *client, const json_t *origin, const char *command)
{
	verdicts_set_origin(client->verdicts, origin, command);
}

void
network_client_on_held(
    struct network_client *client, void (*changed)(void *arg, bool held), void *arg)
{
	verdicts_on_held(client->verdicts, changed, arg);
}

void
network_client_note_unanswered(struct network_client *client)
{
	verdicts_note_unanswered(client->verdicts);
}

/* Programs that obey them wait longer for an answer than those that connect to a stand-in. */
void
network_client_add_variables(const struct network_client *client, json_t *variables)
{
	const struct network *network = client->network;
	char *proxy = xasprintf("http://127.0.0.1:%d", address_port(&network->addresses[0].any));
	char own_name[HOST_NAME_MAX_BYTES + 1] = "";

	/* The proxy would ask about this machine's name before it looked where that leads. */
	gethostname(own_name, sizeof(own_name) - 1);
	char *direct = xasprintf(DIRECT_HOSTS "%s%s", own_name[0] != '\0' ? "," : "", own_name);

	for (size_t i = 0; i < COUNT_OF(proxy_variables); i++) {
		const char *name = proxy_variables[i].lower;
		const char *value = strcmp(name, "no_proxy") == 0 ? direct : proxy;

		if (strcmp(name, "all_proxy") == 0 &&
		    json_object_get(network->own_proxies, name) == NULL)
			continue;
		json_object_set_new(variables, name, json_string(value));
		json_object_set_new(variables, proxy_variables[i].upper, json_string(value));
	}
	json_object_set_new(variables, "NODE_USE_ENV_PROXY", json_string("1"));
	/* Every name resolves, so with a search domain added it would be asked about as that. */
	json_object_set_new(variables, "RES_OPTIONS", json_string("ndots:0"));
	free(direct);
	free(proxy);
}
