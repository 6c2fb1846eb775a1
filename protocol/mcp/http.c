#include "protocol/mcp/http.h"

#include <string.h>
#include <strings.h>

#include "lib/base64.h"
#include "lib/http/url.h"
#include "lib/shell_words.h"
#include "lib/text.h"
#include "protocol/mcp/framing.h"
#include "protocol/mcp/message.h"

#define FORGET_AFTER_S 5

struct mcp_exchange {
	struct mcp_exchange_options options; /* its strings and JSON are owned */
	struct http_client *http;
	struct http_fetch *fetch;
	struct sse_reader reader;
	bool has_head, redirected;
	struct error *excess;       /* a message was past a limit, which ends the exchange */
	bool delivering, cancelled; /* a callback that cancels leaves the freeing to us */
};

static struct http_fetch *fetch(struct http_client *http,
    const struct mcp_exchange_options *options, struct mcp_exchange *exchange);

static void
exchange_free(struct mcp_exchange *exchange)
{
	sse_clear(&exchange->reader);
	free(exchange->excess);
	free((char *)exchange->options.method);
	free((char *)exchange->options.url);
	free((char *)exchange->options.bearer);
	json_decref((json_t *)exchange->options.headers);
	json_decref((json_t *)exchange->options.message);
	free(exchange);
}

static void
note_excess(struct mcp_exchange *exchange, const struct error *why)
{
	if (exchange->excess == NULL)
		exchange->excess = memcpy(xmalloc(sizeof(*why)), why, sizeof(*why));
}

/* Returns whether the text held messages. */
static bool
deliver_messages(struct mcp_exchange *exchange, const struct buf *text)
{
	json_t *messages = mcp_parse_messages(buf_text(text), text->length);
	const struct buf *id = &exchange->reader.id;
	size_t count = json_array_size(messages);
	struct error why;

	if (count == 0 && mcp_is_crowded(buf_text(text), text->length, &why))
		note_excess(exchange, &why);
	for (size_t i = 0; i < count && exchange->options.received != NULL && !exchange->cancelled;
	     i++)
		exchange->options.received(json_array_get(messages, i),
		    id->length > 0 ? id->data : NULL, exchange->options.arg);
	json_decref(messages);
	return count > 0;
}

static void
deliver_events(struct mcp_exchange *exchange, struct buf *input)
{
	struct sse_reader *event = &exchange->reader;

	/* The fetch bounds what is left in `input`, and so a line; this bounds an event of many. */
	while (!exchange->cancelled && sse_next(event, input, exchange->options.max_bytes)) {
		bool is_message =
		    event->name.length == 0 || text_equal(event->name.data, "message");

		if ((!is_message || !deliver_messages(exchange, &event->data)) &&
		    exchange->options.event != NULL)
			exchange->options.event(event, exchange->options.arg);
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

/* Where the reply sends us, if we are to go. The server has not acted on such a request. */
static char *
redirection(const struct mcp_exchange *exchange, const struct http_response *response)
{
	const char *location = http_response_header(response, "location");

	if (exchange->redirected || (response->status != 307 && response->status != 308) ||
	    location == NULL)
		return NULL;
	return url_resolve_within_origin(exchange->options.url, location);
}

/* Frees the exchange. */
static void
deliver_ending(struct mcp_exchange *exchange, const struct http_response *response)
{
	struct http_response ended = *response;

	if (exchange->excess != NULL) {
		ended.ending = HTTP_TOO_LARGE;
		ended.failure = exchange->excess->message;
	}
	if (!exchange->cancelled && exchange->options.done != NULL)
		exchange->options.done(&ended, exchange->options.arg);
	exchange_free(exchange);
}

static void
on_progress(struct http_response *response, void *arg)
{
	struct mcp_exchange *exchange = arg;
	char *elsewhere = redirection(exchange, response);

	if (elsewhere != NULL) {
		free(elsewhere);
		return;
	}
	exchange->delivering = true;
	if (exchange->options.alive != NULL)
		exchange->options.alive(exchange->options.arg);
	if (!exchange->has_head && exchange->options.head != NULL)
		exchange->options.head(response, exchange->options.arg);
	exchange->has_head = true;
	if (!exchange->cancelled && http_is_event_stream(response))
		deliver_events(exchange, &response->body);
	else if (exchange->options.endless)
		deliver_lines(exchange, &response->body);
	if (exchange->cancelled) {
		exchange_free(exchange);
	} else if (exchange->excess != NULL) {
		struct http_response cut = { .sent = true, .status = response->status };

		http_fetch_cancel(exchange->fetch);
		exchange->fetch = NULL;
		deliver_ending(exchange, &cut);
	} else {
		exchange->delivering = false;
	}
}

static void
on_done(struct http_response *response, void *arg)
{
	struct mcp_exchange *exchange = arg;
	char *elsewhere = redirection(exchange, response);
	struct error why;

	if (elsewhere != NULL) {
		free((char *)exchange->options.url);
		exchange->options.url = elsewhere;
		exchange->redirected = true;
		exchange->fetch = fetch(exchange->http, &exchange->options, exchange);
		return;
	}
	exchange->fetch = NULL;
	exchange->delivering = true;
	if (response->ending == HTTP_COMPLETE && !http_is_event_stream(response))
		deliver_messages(exchange, &response->body);
	if (response->ending == HTTP_TOO_LARGE) {
		error_set(&why, ERR_TOO_LARGE, "its message is too large: the limit is %zu MiB",
		    exchange->options.max_bytes / MIB(1));
		note_excess(exchange, &why);
	}
	deliver_ending(exchange, response);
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

/* Without an exchange, nobody hears of the reply. */
static struct http_fetch *
fetch(struct http_client *http, const struct mcp_exchange_options *options,
    struct mcp_exchange *exchange)
{
	char **lines = header_lines(options->headers);
	struct http_fetch *started = http_fetch_start(http,
	    &(struct http_options){
		.method = options->method,
		.url = options->url,
		.bearer = options->bearer,
		.headers = (const char *const *)lines,
		.json = options->message,
		.timeout_s = exchange != NULL ? options->timeout_s : FORGET_AFTER_S,
		.public_web = options->use_proxy,
		.takes_turns = options->takes_turns,
		.max_bytes = exchange != NULL ? options->max_bytes : MCP_MESSAGE_MAX_BYTES,
		.progress = exchange != NULL ? on_progress : NULL,
	    },
	    exchange != NULL ? on_done : NULL, exchange);

	shell_words_free(lines);
	return started;
}

struct mcp_exchange *
mcp_exchange_start(struct http_client *http, const struct mcp_exchange_options *options)
{
	struct mcp_exchange *exchange = xmalloc(sizeof(*exchange));

	*exchange = (struct mcp_exchange){ .options = *options, .http = http };
	exchange->options.method = xstrdup_or_null(options->method);
	exchange->options.url = xstrdup(options->url);
	exchange->options.bearer = xstrdup_or_null(options->bearer);
	exchange->options.headers = json_copy((json_t *)options->headers);
	json_incref((json_t *)options->message);
	if (options->max_bytes == 0)
		exchange->options.max_bytes = MCP_MESSAGE_MAX_BYTES;
	exchange->fetch = fetch(http, &exchange->options, exchange);
	return exchange;
}

bool
mcp_exchange_waits(const struct mcp_exchange *exchange)
{
	return http_fetch_waits(exchange->fetch);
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

void
mcp_send_and_forget(struct http_client *http, const struct mcp_exchange_options *options)
{
	fetch(http, options, NULL);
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
		char *formatted = json_format(value);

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
