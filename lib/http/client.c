#include "lib/http/client.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/queue.h>

#include "config.h"
#include "lib/http_transport.h"
#include "lib/text.h"
#include "lib/timer.h"

#define DEFAULT_MAX_BYTES MIB(64)

struct http_fetch {
	LIST_ENTRY(http_fetch) link;
	TAILQ_ENTRY(http_fetch) news_link;
	struct http_client *client;
	struct timer *deadline;
	size_t max_bytes;
	struct http_response response;
	char *failure;
	bool has_news, has_progress, finished;
	void (*abandon)(void *transfer); /* NULL once the transport has let go */
	void *transfer;
	void (*progress)(struct http_response *, void *);
	void (*done)(struct http_response *, void *);
	void *arg;
};

struct http_client {
	struct event_base *base;
	struct http_loopback *loopback;
	struct http_curl *curl; /* NULL until a request needs it */
	struct timer *delivery;
	LIST_HEAD(, http_fetch) fetches;
	/* A transport may not be entered from its own callbacks, so ours wait here. */
	TAILQ_HEAD(, http_fetch) news;
};

static void
queue_news(struct http_fetch *fetch)
{
	if (!fetch->has_news)
		TAILQ_INSERT_TAIL(&fetch->client->news, fetch, news_link);
	fetch->has_news = true;
	timer_start(fetch->client->delivery, 0);
}

static void
fetch_detach(struct http_fetch *fetch)
{
	if (fetch->has_news)
		TAILQ_REMOVE(&fetch->client->news, fetch, news_link);
	LIST_REMOVE(fetch, link);
	if (fetch->abandon != NULL)
		fetch->abandon(fetch->transfer);
	timer_free(fetch->deadline);
}

static void
fetch_free(struct http_fetch *fetch)
{
	buf_free(&fetch->response.body);
	buf_free(&fetch->response.headers);
	free(fetch->failure);
	free(fetch);
}

/* One callback each time, because it may cancel any fetch or free the client. */
static void
on_delivery(void *arg)
{
	struct http_client *client = arg;
	struct http_fetch *fetch = TAILQ_FIRST(&client->news);

	if (fetch == NULL)
		return;
	if (fetch->has_progress || TAILQ_NEXT(fetch, news_link) != NULL)
		timer_start(client->delivery, 0);
	if (fetch->has_progress) {
		fetch->has_progress = false;
		if (!fetch->finished) {
			TAILQ_REMOVE(&client->news, fetch, news_link);
			fetch->has_news = false;
		}
		fetch->progress(&fetch->response, fetch->arg);
		return;
	}
	fetch_detach(fetch);
	fetch->done(&fetch->response, fetch->arg);
	fetch_free(fetch);
}

/* The first ending counts. */
static void
settle(struct http_fetch *fetch, enum http_ending ending, const char *failure)
{
	if (fetch->finished)
		return;
	fetch->finished = true;
	fetch->response.ending = ending;
	fetch->response.failure = fetch->failure = xstrdup_or_null(failure);
	queue_news(fetch);
}

static void
on_deadline(void *arg)
{
	settle(arg, HTTP_TIMED_OUT, "timed out");
}

static void
note_progress(struct http_fetch *fetch)
{
	if (fetch->progress == NULL || fetch->finished)
		return;
	fetch->has_progress = true;
	queue_news(fetch);
}

void
fetch_note_sent(struct http_fetch *fetch)
{
	fetch->response.sent = true;
}

void
fetch_add_header(struct http_fetch *fetch, const char *line, size_t length)
{
	const char *colon = memchr(line, ':', length), *end = line + length;
	struct buf *headers = &fetch->response.headers;

	if (colon == NULL || memchr(line, '\0', length) != NULL)
		return;
	const char *value = colon + 1;
	while (value < end && isspace((unsigned char)*value))
		value++;
	while (end > value && isspace((unsigned char)end[-1]))
		end--;
	buf_reserve(headers, 256);
	for (const char *letter = line; letter < colon; letter++)
		buf_putc(headers, (char)tolower((unsigned char)*letter));
	buf_putc(headers, '\0');
	utf8_repair(headers, value, (size_t)(end - value));
	buf_putc(headers, '\0');
}

void
fetch_set_status(struct http_fetch *fetch, int status)
{
	fetch->response.status = status;
	note_progress(fetch);
}

bool
fetch_add_body(struct http_fetch *fetch, const char *bytes, size_t length)
{
	if (fetch->response.body.length + length > fetch->max_bytes)
		settle(fetch, HTTP_TOO_LARGE, "the reply is too large");
	if (fetch->finished)
		return false;
	buf_append(&fetch->response.body, bytes, length);
	note_progress(fetch);
	return true;
}

void
fetch_finish(struct http_fetch *fetch, const char *failure)
{
	fetch->abandon = NULL;
	settle(fetch, failure == NULL ? HTTP_COMPLETE : HTTP_FAILED, failure);
}

void
fetch_on_abandon(struct http_fetch *fetch, void (*abandon)(void *transfer), void *transfer)
{
	fetch->abandon = abandon;
	fetch->transfer = transfer;
}

struct http_client *
http_client_new(struct event_base *base)
{
	struct http_client *client = xcalloc(1, sizeof(*client));

	client->base = base;
	client->loopback = http_loopback_new(base);
	client->delivery = timer_new(base, on_delivery, client);
	TAILQ_INIT(&client->news);
	return client;
}

void
http_client_free(struct http_client *client)
{
	if (client == NULL)
		return;
	for (struct http_fetch *fetch = LIST_FIRST(&client->fetches), *next; fetch != NULL;
	     fetch = next) {
		next = LIST_NEXT(fetch, link);
		http_fetch_cancel(fetch);
	}
	http_loopback_free(client->loopback);
	http_curl_free(client->curl);
	timer_free(client->delivery);
	free(client);
}

static bool
is_header(const char *line, const char *name)
{
	return strncasecmp(line, name, strlen(name)) == 0;
}

static bool
has_header(const struct http_options *options, const char *name)
{
	for (const char *const *line = options->headers; line != NULL && *line != NULL; line++)
		if (is_header(*line, name))
			return true;
	return false;
}

static bool
add_header(struct buf *headers, const char *start, const char *rest)
{
	buf_puts(headers, start);
	buf_puts(headers, rest);
	buf_puts(headers, "\r\n");
	return strpbrk(rest, "\r\n") == NULL;
}

/* Returns false if one holds a line break. */
static bool
write_headers(struct buf *headers, const struct http_options *options)
{
	bool valid = true;

	buf_reserve(headers, 256);
	if (!has_header(options, "user-agent:"))
		add_header(headers, "User-Agent: ", PACKAGE_NAME "/" PACKAGE_VERSION);
	if (!has_header(options, "accept:"))
		add_header(headers, "Accept: ", "*/*");
	if (options->json != NULL && !has_header(options, "content-type:"))
		add_header(headers, "Content-Type: ", "application/json");
	if (options->bearer != NULL)
		valid = add_header(headers, "Authorization: Bearer ", options->bearer);
	/* Only the transport may say where the body ends. */
	for (const char *const *line = options->headers; line != NULL && *line != NULL; line++)
		if (!is_header(*line, "content-length:") && !is_header(*line, "transfer-encoding:"))
			valid &= add_header(headers, "", *line);
	return valid;
}

static int
dispatch(struct http_fetch *fetch, const struct http_options *options,
    struct http_outgoing *request, struct error *err)
{
	struct http_client *client = fetch->client;
	const struct url *address = &request->address;

	if (url_parse(request->url, &request->address, err) == -1)
		return error_set(err, ERR_BAD_REQUEST, "that is no valid http or https URL");
	if (!write_headers(&request->headers, options))
		return error_set(err, ERR_BAD_REQUEST, "a header or token holds a line break");
	if (url_is_loopback(address) && !address->secure && !address->has_user &&
	    !request->public_web) {
		http_loopback_start(client->loopback, request, fetch);
		return 0;
	}
	if (client->curl == NULL && (client->curl = http_curl_new(client->base, err)) == NULL)
		return -1;
	http_curl_start(client->curl, request, fetch);
	return 0;
}

struct http_fetch *
http_fetch_start(struct http_client *client, const struct http_options *options,
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	struct http_fetch *fetch = xmalloc(sizeof(*fetch));
	char *json = options->json != NULL ? json_format(options->json) : NULL;
	struct http_outgoing request = {
		.method = options->method,
		.url = options->url,
		.body = json != NULL ? json : options->body,
		.body_length = json != NULL ? strlen(json) : options->body_length,
		.names_host = has_header(options, "host:"),
		.public_web = options->public_web,
	};
	struct error err;

	*fetch = (struct http_fetch){
		.client = client,
		.max_bytes = options->max_bytes > 0 ? options->max_bytes : DEFAULT_MAX_BYTES,
		.progress = options->progress,
		.done = done,
		.arg = arg,
	};
	LIST_INSERT_HEAD(&client->fetches, fetch, link);
	if (options->timeout_s > 0) {
		fetch->deadline = timer_new(client->base, on_deadline, fetch);
		timer_start(fetch->deadline, options->timeout_s);
	}
	if (request.method == NULL)
		request.method = request.body != NULL ? "POST" : "GET";
	if (dispatch(fetch, options, &request, &err) == -1)
		fetch_finish(fetch, err.message);
	buf_free(&request.headers);
	free(json);
	return fetch;
}

bool
http_fetch_cancel(struct http_fetch *fetch)
{
	if (fetch == NULL)
		return false;
	bool sent = fetch->response.sent;
	fetch_detach(fetch);
	fetch_free(fetch);
	return sent;
}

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

json_t *
http_response_json(const struct http_response *response)
{
	struct error ignored;

	if (response->ending != HTTP_COMPLETE)
		return NULL;
	return json_parse(response->body.data, response->body.length, &ignored);
}
