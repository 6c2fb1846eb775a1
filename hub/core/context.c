#include "hub/core/context.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/text.h"

/* Only this machine's own addresses can be bound. Nothing is looked up or sent. */
static bool
is_address_here(const char *host)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;

	if (getaddrinfo(host, NULL, &hints, &found) != 0)
		return false;
	int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	bool is_here = fd == -1
	    ? errno != EAFNOSUPPORT
	    : bind(fd, found->ai_addr, found->ai_addrlen) == 0 || errno != EADDRNOTAVAIL;

	if (fd != -1)
		close(fd);
	freeaddrinfo(found);
	return is_here;
}

static bool
is_name_here(const struct hub *hub, const char *host)
{
	char own[256] = "";
	struct error ignored;
	struct url remote;

	gethostname(own, sizeof(own) - 1);
	return strcasecmp(host, own) == 0 || text_ends_with(host, ".localhost") ||
	    (hub->options->remote != NULL &&
		url_parse_endpoint(hub->options->remote, &remote, &ignored) == 0 &&
		text_equal(host, remote.host));
}

bool
hub_is_own_address(const struct hub *hub, const struct url *url)
{
	return (url->port == hub->port || url->port == hub->remote_port) &&
	    (url_is_loopback(url) || url_is_wildcard(url) || is_name_here(hub, url->host) ||
		is_address_here(url->host));
}
