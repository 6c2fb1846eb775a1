/*
 * The first request of a program that obeys the proxy variables. Only its destination is read: all
 * that follows goes there unread, so no later byte can lead to another host.
 */
#ifndef AGENT_CONTAIN_NETWORK_PROXY_REQUEST_H
#define AGENT_CONTAIN_NETWORK_PROXY_REQUEST_H

#include "agent/contain/network/destination.h"
#include "lib/buf.h"

#define PROXY_REQUEST_MAX_BYTES KIB(64)

struct proxy_request {
	struct destination destination;
	bool
	    is_tunnel; /* CONNECT. Otherwise it is plain HTTP, and `head` is what its server gets */
	struct buf head;
};

/*
 * Returns how many bytes the request's head takes; 0 if more must come; -1 if it is not a proxy's
 * request, or too long. Start from `{ 0 }`, and free `head`.
 */
long proxy_request_parse(const char *bytes, size_t length, struct proxy_request *out);

#endif
