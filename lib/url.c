#include "lib/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <event2/http.h>
#include <string.h>

#include "lib/text.h"

static bool
has_part(CURLU *parsed, CURLUPart part, const char *unless)
{
	char *text = NULL;
	bool present =
	    curl_url_get(parsed, part, &text, 0) == CURLUE_OK && !text_equal(text, unless);

	curl_free(text);
	return present;
}

static bool
read_parts(CURLU *parsed, struct url *url)
{
	char *host = NULL, *port = NULL;
	bool valid = curl_url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
	    curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
	    strlen(host) < sizeof(url->host);

	*url = (struct url){ .secure = has_part(parsed, CURLUPART_SCHEME, "http") };
	if (valid) {
		char *to = url->host;
		for (const char *from = host; *from != '\0'; from++)
			if (*from != '[' && *from != ']')
				*to++ = (char)tolower((unsigned char)*from);
		url->port = (int)strtol(port, NULL, 10);
	}
	url->is_origin = !has_part(parsed, CURLUPART_USER, NULL) &&
	    !has_part(parsed, CURLUPART_PATH, "/") && !has_part(parsed, CURLUPART_QUERY, NULL) &&
	    !has_part(parsed, CURLUPART_FRAGMENT, NULL);
	curl_free(host);
	curl_free(port);
	return valid && !(url->secure && has_part(parsed, CURLUPART_SCHEME, "https"));
}

/* This is libcurl's own parser, so the host that is checked is the host that is called. */
int
url_parse(const char *text, struct url *url, struct error *err)
{
	CURLU *parsed = xcheck(curl_url());
	bool valid =
	    curl_url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK && read_parts(parsed, url);

	curl_url_cleanup(parsed);
	if (!valid)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%.200s\" is not an http or https URL, such as http://127.0.0.1:8000", text);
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
