#include "agent/contain/network/destination.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <string.h>

#include "lib/text.h"

#define MAX_PORT 65535

socklen_t
address_size(const struct sockaddr *address)
{
	return address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
					      : sizeof(struct sockaddr_in);
}

static union address
address_copy(const struct sockaddr *address)
{
	union address copy = { 0 };

	memcpy(&copy, address, address_size(address));
	return copy;
}

int
address_port(const struct sockaddr *address)
{
	union address copy = address_copy(address);

	return ntohs(address->sa_family == AF_INET6 ? copy.v6.sin6_port : copy.v4.sin_port);
}

void
destination_from_address(struct destination *out, const struct sockaddr *address)
{
	union address *own = &out->address;
	char host[INET6_ADDRSTRLEN];

	*out =
	    (struct destination){ .port = address_port(address), .address = address_copy(address) };
	if (own->any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&own->v6.sin6_addr)) {
		struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = own->v6.sin6_port };

		memcpy(&v4.sin_addr, own->v6.sin6_addr.s6_addr + 12, sizeof(v4.sin_addr));
		*own = (union address){ .v4 = v4 };
	}
	if (own->any.sa_family == AF_INET6) {
		if (IN6_IS_ADDR_UNSPECIFIED(&own->v6.sin6_addr))
			own->v6.sin6_addr = in6addr_loopback;
		snprintf(out->text, sizeof(out->text), "[%s]:%d",
		    inet_ntop(AF_INET6, &own->v6.sin6_addr, host, sizeof(host)), out->port);
	} else {
		if (own->v4.sin_addr.s_addr == INADDR_ANY)
			own->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		snprintf(out->text, sizeof(out->text), "%s:%d",
		    inet_ntop(AF_INET, &own->v4.sin_addr, host, sizeof(host)), out->port);
	}
}

bool
host_name_is_valid(const char *name)
{
	size_t length = strlen(name);
	struct in_addr ignored;

	return length > 0 && length <= HOST_NAME_MAX_BYTES &&
	    strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == length && name[0] != '.' &&
	    name[length - 1] != '.' && strstr(name, "..") == NULL && inet_aton(name, &ignored) == 0;
}

bool
host_name_is_localhost(const char *name)
{
	return text_equal(name, "localhost") || text_ends_with(name, ".localhost");
}

bool
destination_from_host(struct destination *out, const char *host, int port)
{
	char name[HOST_NAME_MAX_BYTES + 1] = "";
	size_t length = strlen(host) - text_ends_with(host, ".");
	union address v4 = { .v4 = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) } },
		      v6 = { .v6 = { .sin6_family = AF_INET6, .sin6_port = v4.v4.sin_port } };

	if (port < 1 || port > MAX_PORT || length > HOST_NAME_MAX_BYTES)
		return false;
	for (size_t i = 0; i < length; i++)
		name[i] = (char)tolower((unsigned char)host[i]);
	if (host_name_is_localhost(name) || inet_aton(name, &v4.v4.sin_addr) != 0) {
		destination_from_address(out, &v4.any);
	} else if (inet_pton(AF_INET6, name, &v6.v6.sin6_addr) == 1) {
		destination_from_address(out, &v6.any);
	} else if (host_name_is_valid(name)) {
		*out = (struct destination){ .port = port };
		snprintf(out->text, sizeof(out->text), "%s:%d", name, port);
	} else {
		return false;
	}
	return true;
}

static bool
is_same_host(const union address *a, const struct sockaddr *other)
{
	if (other == NULL || other->sa_family != a->any.sa_family)
		return false;
	union address b = address_copy(other);

	return a->any.sa_family == AF_INET ? a->v4.sin_addr.s_addr == b.v4.sin_addr.s_addr
					   : IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b.v6.sin6_addr);
}

bool
destination_is_this_machine(const struct destination *destination)
{
	const union address *address = &destination->address;
	struct ifaddrs *interfaces;
	bool found = false;

	if (address->any.sa_family == AF_UNSPEC)
		return false;
	/* If it cannot be told, the stricter answer. */
	if ((address->any.sa_family == AF_INET
		    ? ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET
		    : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr)) ||
	    getifaddrs(&interfaces) == -1)
		return true;
	for (const struct ifaddrs *it = interfaces; it != NULL && !found; it = it->ifa_next)
		found = is_same_host(address, it->ifa_addr);
	freeifaddrs(interfaces);
	return found;
}

bool
destination_is_link_local(const struct destination *destination)
{
	const union address *address = &destination->address;

	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
	return address->any.sa_family == AF_INET && text_starts_with(destination->text, "169.254.");
}
