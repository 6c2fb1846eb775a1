/*
 * The way out for contained commands: names resolve to stand-in addresses, and each connection that
 * is not to the workspace's own sockets goes to a proxy, which has it judged before anything is
 * sent. Unless it says "any thread", a function is called on the loop.
 */
#ifndef AGENT_CONTAIN_NETWORK_NETWORK_H
#define AGENT_CONTAIN_NETWORK_NETWORK_H

#include <sys/socket.h>

#include "agent/contain/network/options.h"
#include "agent/sandbox/refusals.h"

#define NETWORK_DNS_MAX_BYTES 512

/* A workspace's; and one contained command's use of it. */
struct network;
struct network_client;
struct event_base;

struct network *network_new(
    struct event_base *base, const struct network_options *options, struct error *err);
void network_free(struct network *network);

bool network_has_public_ports(const struct network *network);

/* The variables of the person's shell, for their own proxy. */
void network_set_environment(struct network *network, const json_t *variables);

/* Who would accept a TCP connection to an address. */
enum listener {
	LISTENER_ELSEWHERE, /* the address is not this machine's */
	LISTENER_NONE,
	LISTENER_OWN,     /* a contained command of this workspace */
	LISTENER_FOREIGN, /* anyone else, or it cannot be told */
};

/* The back end tells that, for the connections that programs ask of the proxy themselves. */
void network_set_listener_lookup(struct network *network,
    enum listener (*lookup)(void *arg, const struct sockaddr *address), void *arg);

/* Any thread. Writes at most NETWORK_DNS_MAX_BYTES and returns how many; 0 for no answer. */
size_t network_answer_dns(struct network *network, const void *query, size_t length, void *answer);

/* Any thread. Whether an address is a stand-in or the proxy's own, and so for network_connect(). */
bool network_owns_address(struct network *network, const struct sockaddr *address);

struct network_client *network_client_new(struct network *network, struct refusals *refusals);
void network_client_free(struct network_client *client);

/* See contained_set_call(), contained_on_held() and contained_add_variables(). */
void network_client_set_origin(
    struct network_client *client, const json_t *origin, const char *command);
void network_client_on_held(
    struct network_client *client, void (*changed)(void *arg, bool held), void *arg);
void network_client_add_variables(const struct network_client *client, json_t *variables);

/* Adds a refusal for each connection that still waits for the operator. */
void network_client_note_unanswered(struct network_client *client);

/*
 * Any thread. Connects a command's TCP socket to the proxy, which takes it on to `address` if
 * that is allowed. It waits for the loop and a rule's verdict, at most a second, but never for a
 * person. Returns as connect() does.
 */
int network_connect(struct network_client *client, int socket, const struct sockaddr *address);

/*
 * Any thread. Has a connection to another program's Unix socket judged, and waits for the verdict;
 * `name` is its real path, or @ and an abstract name. Every so often it asks `still_wanted`.
 */
bool network_may_connect_unix(
    struct network_client *client, const char *name, bool (*still_wanted)(void *arg), void *arg);

#endif
