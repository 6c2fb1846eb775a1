#include "protocol/mcp_http.h"

#include <string.h>
#include <strings.h>

#include "lib/base64.h"
#include "lib/text.h"
#include "lib/words.h"
#include "protocol/mcp.h"
#include "protocol/mcp_framing.h"

#define FORGET_AFTER_S 5

struct mcp_exchange {
	struct http_fetch *fetch;
	struct sse_reader reader;
	size_t max_bytes;
	bool has_head, endless;
	bool delivering, cancelled; /* a callback that cancels leaves the freeing to us */
	void (*head)(const struct http_response *, void *);
	void (*alive)(void *);
	void (*received)(json_t *, const char *, void *);
	void (*event)(const struct sse_reader *, void *);
	void (*done)(const struct http_response *, void *);
	void *arg;
};

bool
mcp_is_event_stream(const struct http_response *response)
{
	static const char wanted[] = "text/event-stream";
	const char *type = json_get_text(response->headers, "content-type");

	return type != NULL && strncasecmp(type, wanted, strlen(wanted)) == 0;
}

static void
exchange_free(struct mcp_exchange *exchange)
{
	sse_clear(&exchange->reader);
	free(exchange);
}

/* Returns whether the text held messages. */
static bool
deliver_messages(struct mcp_exchange *exchange, const struct buf *text)
{
	json_t *messages = mcp_parse_messages(buf_text(text), text->length);
	const struct buf *id = &exchange->reader.id;
	size_t count = json_array_size(messages);

	for (size_t i = 0; i < count && exchange->received != NULL && !exchange->cancelled; i++)
		exchange->received(
		    json_array_get(messages, i), id->length > 0 ? id->data : NULL, exchange->arg);
	json_decref(messages);
	return count > 0;
}

static void
deliver_events(struct mcp_exchange *exchange, struct buf *input)
{
	struct sse_reader *event = &exchange->reader;

	/* The fetch bounds what is left in `input`, and so a line; this bounds an event of many. */
	while (!exchange->cancelled && sse_next(event, input, exchange->max_bytes)) {
		bool is_message =
		    event->name.length == 0 || text_equal(event->name.data, "message");

		if ((!is_message || !deliver_messages(exchange, &event->data)) &&
		    exchange->event != NULL)
			exchange->event(event, exchange->arg);
	}
}

static void
deliver_lines(struct mcp_exchange *exchange, struct buf *input)
{
	for (const char *end; !exchange->cancelled &&
	     (end = memchr(buf_text(input), '\n', input->length)) != NULL;) {
		const struct buf line = { input->data, (size_t)(end - input->data) };
		if (!deliver_messages(exchange, &line))
			return;
		buf_consume(input, line.length + 1);
	}
}

static void
on_progress(struct http_response *response, void *arg)
{
	struct mcp_exchange *exchange = arg;

	exchange->delivering = true;
	if (exchange->alive != NULL)
		exchange->alive(exchange->arg);
	if (!exchange->has_head && exchange->head != NULL)
		exchange->head(response, exchange->arg);
	exchange->has_head = true;
	if (!exchange->cancelled && mcp_is_event_stream(response))
		deliver_events(exchange, &response->body);
	else if (exchange->endless)
		deliver_lines(exchange, &response->body);
	exchange->delivering = false;
	if (exchange->cancelled)
		exchange_free(exchange);
}

static void
on_done(struct http_response *response, void *arg)
{
	struct mcp_exchange *exchange = arg;

	exchange->fetch = NULL;
	exchange->delivering = true;
	if (response->ending == HTTP_COMPLETE && !mcp_is_event_stream(response))
		deliver_messages(exchange, &response->body);
	if (!exchange->cancelled && exchange->done != NULL)
		exchange->done(response, exchange->arg);
	exchange_free(exchange);
}

static char **
header_lines(const json_t *headers)
{
	char **lines = xcalloc(json_object_size(headers) + 2, sizeof(*lines));
	size_t count = 0;
	bool has_accept = false;
	const char *name;
	json_t *value;

	json_object_foreach((json_t *)headers, name, value) {
		if (!json_is_string(value))
			continue;
		has_accept |= strcasecmp(name, "Accept") == 0;
		lines[count++] = xasprintf("%s: %s", name, json_string_value(value));
	}
	if (!has_accept)
		lines[count] = xstrdup("Accept: application/json, text/event-stream");
	return lines;
}

static struct http_fetch *
start_fetch(struct http_client *http, const struct mcp_exchange_options *options,
    void (*done)(struct http_response *, void *), struct mcp_exchange *exchange)
{
	char **lines = header_lines(options->headers);
	struct http_fetch *fetch = http_fetch_start(http,
	    &(struct http_options){
		.method = options->method,
		.url = options->url,
		.bearer = options->bearer,
		.headers = (const char *const *)lines,
		.json = options->message,
		.timeout_s = exchange != NULL ? options->timeout_s : FORGET_AFTER_S,
		.public_web = options->use_proxy,
		.max_bytes = exchange != NULL ? exchange->max_bytes : MCP_MESSAGE_MAX_BYTES,
		.progress = exchange != NULL ? on_progress : NULL,
	    },
	    done, exchange);

	words_free(lines);
	return fetch;
}

struct mcp_exchange *
mcp_exchange_start(struct http_client *http, const struct mcp_exchange_options *options)
{
	struct mcp_exchange *exchange = xmalloc(sizeof(*exchange));

	*exchange = (struct mcp_exchange){
		.max_bytes = options->max_bytes > 0 ? options->max_bytes : MCP_MESSAGE_MAX_BYTES,
		.head = options->head,
		.endless = options->endless,
		.alive = options->alive,
		.received = options->received,
		.event = options->event,
		.done = options->done,
		.arg = options->arg,
	};
	exchange->fetch = start_fetch(http, options, on_done, exchange);
	return exchange;
}

bool
mcp_exchange_cancel(struct mcp_exchange *exchange)
{
	if (exchange == NULL)
		return false;
	bool sent = exchange->fetch == NULL || http_fetch_cancel(exchange->fetch);

	exchange->cancelled = true;
	if (!exchange->delivering)
		exchange_free(exchange);
	return sent;
}

static void
on_forgotten(struct http_response *response UNUSED, void *arg UNUSED)
{
}

void
mcp_send_and_forget(struct http_client *http, const struct mcp_exchange_options *options)
{
	start_fetch(http, options, on_forgotten, NULL);
}

/* Text that would not survive as a header's value travels as =?base64?…?=. */
static json_t *
header_value(const char *text, size_t length)
{
	bool plain = !text_starts_with(text, "=?base64?") &&
	    (length == 0 || (text[0] != ' ' && text[length - 1] != ' '));

	for (size_t i = 0; i < length; i++)
		plain &= text[i] >= ' ' && text[i] <= '~';
	if (plain)
		return json_bytes(text, length);
	char *encoded = base64_encode(text, length);
	json_t *value = json_sprintf("=?base64?%s?=", encoded);
	free(encoded);
	return value;
}

static bool
is_header_token(const char *name)
{
	static const char allowed[] = "!#$%&'*+-.^_`|~0123456789"
				      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

	return name != NULL && name[0] != '\0' && name[strspn(name, allowed)] == '\0';
}

static void
add_param_headers(json_t *headers, const json_t *schema, const json_t *value)
{
	const char *suffix = json_get_text(schema, "x-mcp-header"), *key;
	json_t *member;

	if (json_is_object(value)) {
		json_object_foreach(json_object_get(schema, "properties"), key, member)
			add_param_headers(headers, member, json_object_get(value, key));
	} else if (is_header_token(suffix) && value != NULL && !json_is_null(value) &&
	    !json_is_array(value)) {
		char *name = xasprintf("Mcp-Param-%s", suffix);
		char *formatted = json_format_rounded(value);

		json_object_set_new(headers, name,
		    json_is_string(value)
			? header_value(json_string_value(value), json_string_length(value))
			: json_text(formatted));
		free(formatted);
		free(name);
	}
}

json_t *
mcp_stateless_headers(const json_t *message, const json_t *input_schema)
{
	json_t *version = mcp_meta(message, MCP_META_VERSION);
	const char *name = mcp_header_name(message);
	json_t *headers = json_build("{s:o, s:O*}", "MCP-Protocol-Version",
	    json_is_string(version) ? json_incref(version) : json_text(MCP_STATELESS_VERSION),
	    "Mcp-Method", json_object_get(message, "method"));

	if (name != NULL)
		json_object_set_new(headers, "Mcp-Name", header_value(name, strlen(name)));
	add_param_headers(headers, input_schema,
	    json_object_get(json_object_get(message, "params"), "arguments"));
	return headers;
}
