/* Tools that fetch pages or search the web. */
#include <string.h>
#include <sys/param.h>

#include "cli/hook/clients/map.h"
#include "lib/http/url.h"
#include "lib/text.h"
#include "protocol/tools/network.h"

#define QUERY_MAX_CHARACTERS 500
#define SHOWN_MAX_BYTES KIB(4)

/* Reads as far as the host. Browsers' parsers find another after a backslash or a second @. */
static bool
read_origin(const char *text, struct url *url)
{
	const char *scheme_end = strstr(text, "://");
	struct error ignored;

	if (scheme_end == NULL)
		return false;

	const char *host = scheme_end + strlen("://");
	char *origin = xstrndup(text, (size_t)(host - text) + strcspn(host, "/?#"));
	/* A WebSocket starts as an HTTP request. */
	char *http = text_starts_with(origin, "ws") ? xasprintf("http%s", origin + 2) : NULL;
	bool is_plain = strchr(origin, '\\') == NULL &&
	    strchr(origin, '@') == strrchr(origin, '@') &&
	    url_parse(http != NULL ? http : origin, url, &ignored) == 0;

	free(http);
	free(origin);
	return is_plain;
}

int
use_fetch(struct tool_use *use, const char *text)
{
	struct buf host = { 0 }, shown = { 0 };
	struct url url;

	if (!read_origin(text, &url))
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
		if (status == 0 && !use_is_full(use))
			status = use_fetch(use, json_string_value(url));
	json_decref(urls);
	return status;
}

/* The length of the word at `text`; `next` is where the following one may start. */
static size_t
word_length(const char *text, const char *end, const char **next)
{
	const char *at = text;
	uint32_t c = 0;

	for (size_t step; at < end; at += MAX(step, 1)) {
		step = utf8_decode(at, (size_t)(end - at), &c);
		/* U+0085 is no space to JavaScript. */
		if (step > 0 && unicode_is_space(c) && c != 0x85) {
			*next = at + step;
			return (size_t)(at - text);
		}
	}
	*next = end;
	return (size_t)(end - text);
}

/* Takes off the brackets and stops that prose puts round a URL. */
static int
fetch_word(struct tool_use *use, char *word)
{
	char *start = strcasestr(word, "http"), *end = word + strlen(word);

	if (start == NULL || start > strchr(word, ':'))
		start = word;
	while (end > start && strchr(".,;:!?)>\"'`", end[-1]) != NULL)
		*--end = '\0';
	return use_fetch(use, start);
}

/* The client's settings decide which of the two arguments it heeds, so both are judged. */
int
map_fetch_in_prose(struct tool_use *use)
{
	const char *url = use_optional_text(use, use->tool->path);
	const char *prose = use_optional_text(use, use->tool->text);

	if (url == NULL || prose == NULL)
		return -1;

	int status = *url != '\0' ? use_fetch(use, url) : 0;
	for (const char *end = prose + strlen(prose);
	     prose < end && status == 0 && !use_is_full(use);) {
		const char *start = prose;
		char *word = xstrndup(start, word_length(start, end, &prose));

		if (strstr(word, "://") != NULL)
			status = fetch_word(use, word);
		free(word);
	}
	return status == 0 && json_array_size(use->event->calls) == 0 ? map_unknown(use) : status;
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
