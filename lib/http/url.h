/* URLs as libcurl reads them, so that the host that is checked is the host that is called. */
#ifndef LIB_HTTP_URL_H
#define LIB_HTTP_URL_H

#include <stdbool.h>

#include "lib/error.h"

struct url {
	char host[256]; /* in lower case, and without the brackets of an IPv6 address */
	int port;
	bool secure;
	bool is_origin; /* it has no user, path, query or fragment */
};

/* Takes http and https only, with the host in ASCII. */
int url_parse(const char *text, struct url *url, struct error *err);

/* Reads HOST:PORT or [HOST]:PORT, where the port may be 0. */
int url_parse_endpoint(const char *text, struct url *url, struct error *err);

/* "http://HOST:PORT", which the caller frees. */
char *url_origin(const struct url *url) NEVER_NULL;

/* Where `reference` leads from `base`, as a new string; NULL if that is another origin. */
char *url_resolve_within_origin(const char *base, const char *reference);

/* localhost, 127.0.0.0/8 and ::1, also as an IPv4-mapped address; 0.0.0.0 and ::. */
bool url_is_loopback(const struct url *url);
bool url_is_wildcard(const struct url *url);

/* Percent-encodes a path segment or a query value. The caller frees it. */
char *url_encode(const char *text) NEVER_NULL;

#endif
