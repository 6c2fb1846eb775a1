#include "agent/contain/network/proxy_request.h"

#include <string.h>
#include <strings.h>

#include "lib/http/url.h"
#include "lib/text.h"

#define SCHEME "http://"
#define LINE_END "\r\n"

/* The path and query of a plain request; NULL if `target` is not a whole URL. */
static const char *
read_url(const char *target, struct url *url)
{
	struct error ignored;

	if (strncasecmp(target, SCHEME, strlen(SCHEME)) != 0)
		return NULL;
	size_t length = strlen(SCHEME) + strcspn(target + strlen(SCHEME), "/?");
	char *origin = xstrndup(target, length);
	int status = url_parse(origin, url, &ignored);

	free(origin);
	return status == 0 ? target + length : NULL;
}

static bool
is_for_the_proxy(const char *header)
{
	static const char *const names[] = {
		"proxy-connection:", "proxy-authorization:", "connection:", "keep-alive:"
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strncasecmp(header, names[i], strlen(names[i])) == 0)
			return true;
	return false;
}

/* The program's next request may be for another host, so this connection must end before that. */
static void
put_headers(struct buf *out, const char *headers)
{
	for (const char *end; (end = strstr(headers, LINE_END)) != NULL; headers = end) {
		end += strlen(LINE_END);
		if (!is_for_the_proxy(headers))
			buf_append(out, headers, (size_t)(end - headers));
	}
	buf_puts(out, "Connection: close" LINE_END LINE_END);
}

/* `head` ends with its last header's line end. */
static bool
read_head(char *head, struct proxy_request *out)
{
	char *end = strstr(head, LINE_END), *rest = head;
	const char *path = "";
	struct error ignored;
	struct url url;

	*end = '\0';
	const char *method = strsep(&rest, " "), *target = strsep(&rest, " ");
	if (!text_equal(rest, "HTTP/1.1") && !text_equal(rest, "HTTP/1.0"))
		return false;
	out->is_tunnel = text_equal(method, "CONNECT");
	if ((out->is_tunnel ? url_parse_endpoint(target, &url, &ignored) == -1
			    : (path = read_url(target, &url)) == NULL) ||
	    !destination_from_host(&out->destination, url.host, url.port))
		return false;
	if (!out->is_tunnel) {
		buf_printf(&out->head, "%s %s%s %s" LINE_END, method, path[0] == '/' ? "" : "/",
		    path, rest);
		put_headers(&out->head, end + strlen(LINE_END));
	}
	return true;
}

long
proxy_request_parse(const char *bytes, size_t length, struct proxy_request *out)
{
	static const char blank_line[] = LINE_END LINE_END;
	size_t searched = length < PROXY_REQUEST_MAX_BYTES ? length : PROXY_REQUEST_MAX_BYTES;
	const char *end = memmem(bytes, searched, blank_line, strlen(blank_line));

	if (end == NULL)
		return searched == PROXY_REQUEST_MAX_BYTES || memchr(bytes, '\0', searched) != NULL
		    ? -1
		    : 0;
	size_t head_length = (size_t)(end - bytes) + strlen(LINE_END);
	char *head = xstrndup(bytes, head_length);
	bool valid = strlen(head) == head_length && read_head(head, out);

	free(head);
	return valid ? (long)(head_length + strlen(LINE_END)) : -1;
}
