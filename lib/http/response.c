/* Reading a response that client.c has fetched. */
#include <string.h>
#include <strings.h>

#include "lib/http/client.h"

#define EVENT_STREAM "text/event-stream"

bool
http_response_next_header(
    const struct http_response *response, size_t *cursor, const char **name, const char **value)
{
	if (*cursor >= response->headers.length)
		return false;
	*name = response->headers.data + *cursor;
	*value = *name + strlen(*name) + 1;
	*cursor += strlen(*name) + strlen(*value) + 2;
	return true;
}

const char *
http_response_header(const struct http_response *response, const char *name)
{
	const char *found, *value, *last = NULL;

	for (size_t cursor = 0; http_response_next_header(response, &cursor, &found, &value);)
		if (strcmp(found, name) == 0)
			last = value;
	return last;
}

bool
http_is_event_stream(const struct http_response *response)
{
	const char *type = http_response_header(response, "content-type");

	return type != NULL && strncasecmp(type, EVENT_STREAM, strlen(EVENT_STREAM)) == 0;
}

json_t *
http_response_json(const struct http_response *response)
{
	struct error ignored;

	if (response->ending != HTTP_COMPLETE)
		return NULL;
	return json_parse(response->body.data, response->body.length, &ignored);
}
