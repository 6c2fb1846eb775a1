#include "agent/contain/network/network.h"

#include <errno.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
struct network *
network_new(struct event_base *base, const char *hub_url, const struct connection_gate *gate,
    void *gate_arg, struct error *err)
{
	return xmalloc(1);
}
void
network_free(struct network *network)
{
	free(network);
}
void
network_set_environment(struct network *network, const json_t *variables)
{
}
void
network_set_listener_lookup(struct network *network,
    enum listener (*lookup)(void *arg, const struct sockaddr *address), void *arg)
{
}
size_t
network_answer_dns(struct network *network, const void *query, size_t length, void *answer)
{
	return 0;
}
bool
network_owns_address(struct network *network, const struct sockaddr *address)
{
	return false;
}
struct network_client *
network_client_new(struct network *network, struct refusals *refusals)
{
	return NULL;
}
void
network_client_free(struct network_client *client)
{
}
void
network_client_set_origin(struct network_client *client, const json_t *origin, const char *command)
{
}
void
network_client_on_held(
    struct network_client *client, void (*changed)(void *arg, bool held), void *arg)
{
}
void
network_client_add_variables(const struct network_client *client, json_t *variables)
{
}
int
network_connect(struct network_client *client, int socket, const struct sockaddr *destination)
{
	errno = EACCES;
	return -1;
}
bool
network_may_connect_unix(
    struct network_client *client, const char *name, bool (*still_wanted)(void *arg), void *arg)
{
	return false;
}
