#include "lib/http/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <event2/http.h>
#include <string.h>
#include <strings.h>

#include "lib/text.h"

static bool
has_blank_or_control(const char *text)
{
	for (; *text != '\0'; text++)
		if ((unsigned char)*text <= ' ' || *text == 0x7f)
			return true;
	return false;
}

/* Takes only what libcurl and the resolver read alike, so the host checked is the host called. */
static bool
read_host(const char *host, struct url *url)
{
	bool bracketed = *host == '[';
	size_t length = strlen(host) - (bracketed ? 2 : 0);
	struct in_addr v4;
	struct in6_addr v6;

	if (length == 0 || length >= sizeof(url->host))
		return false;
	for (size_t i = 0; i < length; i++)
		url->host[i] = (char)tolower((unsigned char)host[i + bracketed]);
	if (bracketed)
		return inet_pton(AF_INET6, url->host, &v6) == 1;
	/* 127.1 and 0x7f000001 are addresses too. */
	if (inet_aton(url->host, &v4) == 1)
		inet_ntop(AF_INET, &v4, url->host, sizeof(url->host));
	return url->host[strspn(url->host, "abcdefghijklmnopqrstuvwxyz0123456789._-")] == '\0';
}

static bool
read_parts(const struct evhttp_uri *parsed, struct url *url)
{
	const char *scheme = evhttp_uri_get_scheme(parsed), *host = evhttp_uri_get_host(parsed);
	const char *path = evhttp_uri_get_path(parsed);

	if (scheme == NULL || host == NULL)
		return false;
	*url = (struct url){
		.port = evhttp_uri_get_port(parsed),
		.secure = strcasecmp(scheme, "https") == 0,
		.has_user = evhttp_uri_get_userinfo(parsed) != NULL,
	};
	if (url->port == -1)
		url->port = url->secure ? 443 : 80;
	url->is_origin = !url->has_user && (*path == '\0' || text_equal(path, "/")) &&
	    evhttp_uri_get_query(parsed) == NULL && evhttp_uri_get_fragment(parsed) == NULL;
	return (url->secure || strcasecmp(scheme, "http") == 0) && url->port <= UINT16_MAX &&
	    read_host(host, url);
}

int
url_parse(const char *text, struct url *url, struct error *err)
{
	struct evhttp_uri *parsed = text == NULL || has_blank_or_control(text)
	    ? NULL
	    : evhttp_uri_parse_with_flags(text, EVHTTP_URI_NONCONFORMANT);
	bool valid = parsed != NULL && read_parts(parsed, url);

	if (parsed != NULL)
		evhttp_uri_free(parsed);
	if (!valid)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%.200s\" is not an http or https URL, such as http://127.0.0.1:8000",
		    text != NULL ? text : "");
	return 0;
}

int
url_parse_endpoint(const char *text, struct url *url, struct error *err)
{
	const char *colon = strrchr(text, ':');
	char *whole = xasprintf("http://%s", text);
	int status = url_parse(whole, url, err);

	free(whole);
	if (status == -1 || !url->is_origin || colon == NULL || !isdigit((unsigned char)colon[1]) ||
	    strchr(colon, ']') != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%.200s\" is not HOST:PORT, such as 0.0.0.0:8000", text);
	return 0;
}

char *
url_origin(const struct url *url)
{
	bool bracket = strchr(url->host, ':') != NULL;

	return xasprintf("%s://%s%s%s:%d", url->secure ? "https" : "http", bracket ? "[" : "",
	    url->host, bracket ? "]" : "", url->port);
}

static char *
join(const char *base, const char *reference)
{
	int scheme = (int)strcspn(base, ":") + 1;
	int origin = scheme + 2 + (int)strcspn(base + scheme + 2, "/?#");
	int kept = (int)strcspn(base, "?#");

	if (reference[strcspn(reference, ":/?#")] == ':')
		return xstrdup(reference);
	if (*reference == '/')
		return xasprintf("%.*s%s", reference[1] == '/' ? scheme : origin, base, reference);
	if (*reference == '#' || *reference == '\0')
		return xasprintf("%.*s%s", (int)strcspn(base, "#"), base, reference);
	if (*reference == '?')
		return xasprintf("%.*s%s", kept, base, reference);
	while (kept > origin && base[--kept] != '/')
		continue;
	return xasprintf("%.*s/%s", kept, base, reference);
}

/* A path is sent as it is written, so "." and ".." are resolved here. Returns `url`. */
static char *
remove_dot_segments(char *url)
{
	char *authority = strstr(url, "://") + strlen("://");
	char *path = authority + strcspn(authority, "/?#"), *from = path, *to = path;

	for (size_t length; *from == '/'; from += 1 + length) {
		length = strcspn(from + 1, "/?#");
		if (length == 0 || length > 2 || strspn(from + 1, ".") != length) {
			memmove(to, from, 1 + length);
			to += 1 + length;
			continue;
		}
		while (length == 2 && to > path && *--to != '/')
			continue;
		if (from[1 + length] != '/')
			*to++ = '/';
	}
	memmove(to, from, strlen(from) + 1);
	return url;
}

char *
url_resolve_within_origin(const char *base, const char *reference)
{
	struct url from = { 0 }, to = { 0 };
	struct error ignored;

	if (url_parse(base, &from, &ignored) == -1)
		return NULL;
	char *joined = join(base, reference);
	if (url_parse(joined, &to, &ignored) == 0 && text_equal(from.host, to.host) &&
	    from.port == to.port && from.secure == to.secure)
		return remove_dot_segments(joined);
	free(joined);
	return NULL;
}

bool
url_is_loopback(const struct url *url)
{
	unsigned char v4[4];
	struct in6_addr v6;

	if (inet_pton(AF_INET, url->host, v4) == 1)
		return v4[0] == 127;
	if (inet_pton(AF_INET6, url->host, &v6) == 1)
		return IN6_IS_ADDR_LOOPBACK(&v6) ||
		    (IN6_IS_ADDR_V4MAPPED(&v6) && v6.s6_addr[12] == 127);
	return strcmp(url->host, "localhost") == 0;
}

bool
url_is_wildcard(const struct url *url)
{
	return strcmp(url->host, "0.0.0.0") == 0 || strcmp(url->host, "::") == 0;
}

char *
url_encode(const char *text)
{
	return xcheck(evhttp_uriencode(text, -1, 0));
}
