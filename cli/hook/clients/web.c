/* Tools that fetch pages or search the web. */
#include <string.h>
#include <strings.h>

#include "cli/hook/clients/map.h"
#include "lib/http/url.h"
#include "lib/text.h"
#include "protocol/tools/network.h"

#define QUERY_MAX_CHARACTERS 500
#define SHOWN_MAX_BYTES KIB(4)

static int
add_connection(struct tool_use *use, const char *text)
{
	struct buf host = { 0 }, shown = { 0 };
	struct url url;

	/* Browsers' parsers read a backslash as a slash, and so find another host than libcurl. */
	const char *authority = strstr(text, "://");
	if (authority == NULL || authority[3 + strcspn(authority + 3, "/?#\\")] == '\\' ||
	    url_parse(text, &url, use->err) == -1)
		return error_set(use->err, ERR_BAD_REQUEST,
		    "cannot tell where \"%.200s\" leads; give a plain http:// or https:// URL, with "
		    "its host in ASCII",
		    text);

	int length = (int)strlen(url.host) - text_ends_with(url.host, ".");
	buf_printf(&host, strchr(url.host, ':') != NULL ? "[%.*s]:%d" : "%.*s:%d", length, url.host,
	    url.port);
	text_clip(&shown, text, strlen(text), SHOWN_MAX_BYTES);
	json_object_set_new(use_add_call(use, NETWORK_CONNECT_TOOL,
				json_build("{s:o}", "host", json_take_buf(&host))),
	    "shown", json_take_buf(&shown));
	return 0;
}

int
map_fetch(struct tool_use *use)
{
	json_t *urls = use_texts(use, use->tool->text), *url;
	int status = urls != NULL ? 0 : -1;
	size_t i;

	if (urls != NULL && json_array_size(urls) == 0)
		status = use_refuse(use, use->tool->text, "a URL");
	json_array_foreach(urls, i, url)
		if (status == 0)
			status = add_connection(use, json_string_value(url));
	json_decref(urls);
	return status;
}

int
map_fetch_in_prose(struct tool_use *use)
{
	const char *prose = use_text(use, use->tool->text);

	if (prose == NULL)
		return -1;
	for (const char *at = prose; (at = strcasestr(at, "http")) != NULL;) {
		size_t length = strcspn(at, " \t\r\n");

		if (strncasecmp(at, "http://", 7) != 0 && strncasecmp(at, "https://", 8) != 0) {
			at++;
			continue;
		}
		char *url = xstrndup(at, length);
		int status = add_connection(use, url);
		free(url);
		if (status == -1)
			return -1;
		at += length;
	}
	return json_array_size(use->event->calls) > 0 ? 0 : map_unknown(use);
}

int
map_web_search(struct tool_use *use)
{
	const char *query = use_text(use, use->tool->text);

	if (query == NULL)
		return -1;
	/* One that is too long for our own tool must not be judged by its start alone. */
	if (utf8_count(query, strlen(query)) > QUERY_MAX_CHARACTERS)
		return map_unknown(use);
	use_add_call(use, "agent_web_search", json_build("{s:o}", "query", json_text(query)));
	return 0;
}
