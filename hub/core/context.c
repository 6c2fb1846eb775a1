#include "hub/core/context.h"

bool
hub_is_own_address(const struct hub *hub, const struct url *url)
{
	return (url_is_loopback(url) || url_is_wildcard(url)) &&
	    (url->port == hub->port || url->port == hub->remote_port);
}
