#include "lib/http/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <event2/http.h>
#include <string.h>

#include "lib/text.h"

/* libcurl forgives these spellings, in which another program would find another host. */
static bool
is_ambiguous(const char *text)
{
	const char *slashes = strchr(text, ':') + 1, *authority = slashes + strspn(slashes, "/");
	const char *end = authority + strcspn(authority, "/?#");
	const char *last_at = memrchr(authority, '@', (size_t)(end - authority));
	const char *host = last_at != NULL ? last_at : authority;

	return authority - slashes != 2 || authority + strcspn(authority, "\\") < end ||
	    host + strcspn(host, "%") < end;
}

static bool
read_host(const char *host, struct url *url)
{
	bool bracketed = *host == '[';
	size_t length = strlen(host) - (bracketed ? 2 : 0);

	if (length >= sizeof(url->host))
		return false;
	for (size_t i = 0; i < length; i++)
		url->host[i] = (char)tolower((unsigned char)host[i + bracketed]);
	return bracketed || strspn(url->host, "abcdefghijklmnopqrstuvwxyz0123456789._-") == length;
}

static bool
read_parts(CURLU *parsed, const char *text, struct url *url)
{
	char *scheme = NULL, *host = NULL, *port = NULL, *path = NULL;

	curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0);
	curl_url_get(parsed, CURLUPART_HOST, &host, 0);
	curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
	curl_url_get(parsed, CURLUPART_PATH, &path, 0);
	*url = (struct url){
		.port = port != NULL ? (int)strtol(port, NULL, 10) : 0,
		.secure = text_equal(scheme, "https"),
		.is_origin = text_equal(path, "/") && strpbrk(text, "@?#") == NULL,
	};
	bool valid =
	    (url->secure || text_equal(scheme, "http")) && host != NULL && read_host(host, url);
	curl_free(scheme);
	curl_free(host);
	curl_free(port);
	curl_free(path);
	return valid;
}

int
url_parse(const char *text, struct url *url, struct error *err)
{
	CURLU *parsed = xcheck(curl_url());
	bool valid = text != NULL &&
	    curl_url_set(parsed, CURLUPART_URL, text, CURLU_PATH_AS_IS) == CURLUE_OK &&
	    !is_ambiguous(text) && read_parts(parsed, text, url);

	curl_url_cleanup(parsed);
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

char *
url_resolve_within_origin(const char *base, const char *reference)
{
	CURLU *parsed = xcheck(curl_url());
	CURLUcode code = curl_url_set(parsed, CURLUPART_URL, base, 0);
	struct url from = { 0 }, to = { 0 };
	struct error ignored;
	char *joined = NULL;

	/* libcurl would take these two for the name of a file beside `base`. */
	if (code == CURLUE_OK && *reference == '#')
		code = curl_url_set(parsed, CURLUPART_FRAGMENT, reference + 1, 0);
	else if (code == CURLUE_OK && *reference != '\0')
		code = curl_url_set(parsed, CURLUPART_URL, reference, 0);
	if (code == CURLUE_OK)
		curl_url_get(parsed, CURLUPART_URL, &joined, 0);

	bool is_within = url_parse(base, &from, &ignored) == 0 &&
	    url_parse(joined, &to, &ignored) == 0 && text_equal(from.host, to.host) &&
	    from.port == to.port && from.secure == to.secure;
	char *copy = is_within ? xstrdup(joined) : NULL;

	curl_free(joined);
	curl_url_cleanup(parsed);
	return copy;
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
