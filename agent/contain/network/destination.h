/* Where a TCP connection is to go, in the one spelling that rules, grants and cards see. */
#ifndef AGENT_CONTAIN_NETWORK_DESTINATION_H
#define AGENT_CONTAIN_NETWORK_DESTINATION_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

#define HOST_NAME_MAX_BYTES 253

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct destination {
	char text[HOST_NAME_MAX_BYTES + sizeof(":65535")]; /* as in protocol/tools/network.h */
	int port;
	union address address; /* AF_UNSPEC for a name */
};

/* An IPv4-mapped address becomes IPv4, and a wildcard loopback, as the kernel takes them. */
void destination_from_address(struct destination *out, const struct sockaddr *address);

/* `host` is a name, or an address without brackets. False if it is neither, or the port is none. */
bool destination_from_host(struct destination *out, const char *host, int port);

/* Whether it is a host's name in lower case, and could not be read as an address. */
bool host_name_is_valid(const char *name);

/* Whether it is "localhost" or below that, which no resolver is asked about. */
bool host_name_is_localhost(const char *name);

/* Whether it is one of this machine's addresses; whether only this machine's neighbours have it. */
bool destination_is_this_machine(const struct destination *destination);
bool destination_is_link_local(const struct destination *destination);

socklen_t address_size(const struct sockaddr *address);
int address_port(const struct sockaddr *address);

#endif
