/* libcurl's multi interface on our event loop. */
#include "lib/http/client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "config.h"
#include "lib/budget.h"
#include "lib/loop.h"
#include "lib/text.h"

#define DEFAULT_MAX_BYTES MIB(64)
#define MAX_HEADER_BYTES KIB(256)
#define CONNECT_TIMEOUT_S 10L
#define MAX_KEPT_CONNECTIONS 128L
/* Below the 5 s after which Node.js closes an idle connection, which could swallow a request. */
#define MAX_IDLE_S 3L

#define INVALID_URL "that is no valid http or https URL"

struct http_fetch {
	LIST_ENTRY(http_fetch) link;
	struct http_client *client;
	CURL *easy; /* NULL once the transfer is over */
	struct curl_slist *request_headers;
	char *request_body;
	struct timer *deadline;
	struct timer *delivery; /* libcurl may not be entered from its callbacks, so ours wait */
	size_t header_bytes;    /* with the trailers, which libcurl does not limit */
	int socket_errno;
	struct http_response response;
	struct budget_share share;
	bool takes_turns, has_progress, finished;
	void (*progress)(struct http_response *, void *);
	void (*done)(struct http_response *, void *);
	void *arg;
	char curl_error[CURL_ERROR_SIZE];
};

struct http_client {
	struct event_base *base;
	CURLM *multi;
	CURL *spare_handles[MAX_KEPT_CONNECTIONS];
	size_t spare_count;
	struct timer *curl_timer;
	LIST_HEAD(, http_fetch) fetches;
};

static void
end_transfer(struct http_fetch *fetch)
{
	struct http_client *client = fetch->client;

	if (fetch->easy == NULL)
		return;
	curl_multi_remove_handle(client->multi, fetch->easy);
	/* A handle that failed may remember that, as in its count of retries. */
	if (fetch->finished && fetch->response.ending == HTTP_COMPLETE &&
	    client->spare_count < COUNT_OF(client->spare_handles)) {
		curl_easy_setopt(fetch->easy, CURLOPT_ERRORBUFFER, NULL);
		client->spare_handles[client->spare_count++] = fetch->easy;
	} else {
		curl_easy_cleanup(fetch->easy);
	}
	fetch->easy = NULL;
}

static void
fetch_detach(struct http_fetch *fetch)
{
	end_transfer(fetch);
	budget_release(&fetch->share);
	LIST_REMOVE(fetch, link);
	timer_free(fetch->deadline);
	timer_free(fetch->delivery);
}

static void
fetch_free(struct http_fetch *fetch)
{
	curl_slist_free_all(fetch->request_headers);
	free(fetch->request_body);
	buf_free(&fetch->response.body);
	buf_free(&fetch->response.headers);
	free(fetch);
}

/* A stream needs its share only until `progress` has consumed the large event. */
static void
review_share(struct http_fetch *fetch)
{
	bool is_paused = fetch->share.waits;

	if (fetch->response.body.length > BUDGET_SMALL_BYTES)
		return;
	budget_release(&fetch->share);
	if (is_paused)
		curl_easy_pause(fetch->easy, CURLPAUSE_CONT);
}

/* One callback each time, because it may cancel the fetch or free the client. */
static void
on_delivery(void *arg)
{
	struct http_fetch *fetch = arg;

	if (fetch->has_progress) {
		fetch->has_progress = false;
		if (fetch->finished || fetch->share.bytes > 0 || fetch->share.waits)
			timer_start(fetch->delivery, 0);
		fetch->progress(&fetch->response, fetch->arg);
		return;
	}
	if (!fetch->finished) {
		review_share(fetch);
		return;
	}
	fetch_detach(fetch);
	if (fetch->done != NULL)
		fetch->done(&fetch->response, fetch->arg);
	fetch_free(fetch);
}

/* The first ending counts. `failure` must last as long as the fetch. */
static void
finish(struct http_fetch *fetch, enum http_ending ending, const char *failure)
{
	if (fetch->finished)
		return;
	fetch->finished = true;
	if (fetch->share.waits)
		budget_release(&fetch->share);
	fetch->response.ending = ending;
	fetch->response.failure = failure;
	timer_start(fetch->delivery, 0);
}

static void
on_deadline(void *arg)
{
	finish(arg, HTTP_TIMED_OUT, "timed out");
}

static void
note_progress(struct http_fetch *fetch)
{
	if (fetch->progress == NULL || fetch->finished)
		return;
	fetch->has_progress = true;
	timer_start(fetch->delivery, 0);
}

/* Why a transfer failed, or NULL if it did not. */
static const char *
describe_failure(const struct http_fetch *fetch, CURLcode code)
{
	if (code == CURLE_OK && fetch->response.status != 0)
		return NULL;
	if (code == CURLE_URL_MALFORMAT)
		return INVALID_URL;
	if (fetch->header_bytes > MAX_HEADER_BYTES || code == CURLE_WEIRD_SERVER_REPLY ||
	    code == CURLE_UNSUPPORTED_PROTOCOL)
		return "the reply is not valid HTTP";
	/* libcurl takes headers that were cut short for a whole reply. */
	if (code == CURLE_OK || code == CURLE_PARTIAL_FILE)
		return "the connection closed in the middle of the reply";
	if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_GOT_NOTHING ||
	    (code == CURLE_COULDNT_CONNECT && fetch->response.sent))
		return "the connection closed without a reply";
	if (code == CURLE_COULDNT_CONNECT)
		return fetch->socket_errno != 0 ? strerror(fetch->socket_errno)
						: "nothing accepts connections there";
	return fetch->curl_error[0] != '\0' ? fetch->curl_error : curl_easy_strerror(code);
}

static void
drive(struct http_client *client, curl_socket_t fd, int events)
{
	int count;

	curl_multi_socket_action(client->multi, fd, events, &count);
	for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count)) != NULL;) {
		char *owner;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);

		struct http_fetch *fetch = (struct http_fetch *)owner;
		const char *failure = describe_failure(fetch, message->data.result);
		finish(fetch, failure == NULL ? HTTP_COMPLETE : HTTP_FAILED, failure);
		end_transfer(fetch);
	}
}

static void
on_socket_ready(evutil_socket_t fd, short what, void *arg)
{
	drive(arg, fd,
	    (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void
on_curl_timer(void *arg)
{
	drive(arg, CURL_SOCKET_TIMEOUT, 0);
}

static int
on_socket_interest(CURL *easy UNUSED, curl_socket_t fd, int interest, void *arg, void *watcher)
{
	struct http_client *client = arg;

	if (watcher != NULL)
		event_free(watcher);
	if (interest == CURL_POLL_REMOVE)
		return 0;
	int what =
	    (interest & CURL_POLL_IN ? EV_READ : 0) | (interest & CURL_POLL_OUT ? EV_WRITE : 0);
	watcher = xcheck(
	    event_new(client->base, fd, (short)(what | EV_PERSIST), on_socket_ready, client));
	event_add(watcher, NULL);
	curl_multi_assign(client->multi, fd, watcher);
	return 0;
}

static int
on_timer_interest(CURLM *multi UNUSED, long timeout_ms, void *arg)
{
	struct http_client *client = arg;

	if (timeout_ms < 0)
		timer_stop(client->curl_timer);
	else
		timer_start(client->curl_timer, (double)timeout_ms / 1000);
	return 0;
}

/*
 * A multi handle opens a socket pair that libcurl 7 neither makes close-on-exec nor shows us. It
 * takes the two lowest free numbers, which a pipe finds out.
 */
static CURLM *
multi_new(void)
{
	int numbers[2] = { -1, -1 };

	if (pipe(numbers) == 0) {
		close(numbers[0]);
		close(numbers[1]);
	}
	CURLM *multi = xcheck(curl_multi_init());
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		fcntl(numbers[i], F_SETFD, FD_CLOEXEC);
	return multi;
}

struct http_client *
http_client_new(struct event_base *base)
{
	struct http_client *client = xcalloc(1, sizeof(*client));

	curl_global_init(CURL_GLOBAL_DEFAULT);
	client->base = base;
	client->multi = multi_new();
	client->curl_timer = timer_new(base, on_curl_timer, client);
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket_interest);
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer_interest);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, MAX_KEPT_CONNECTIONS);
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
	while (client->spare_count > 0)
		curl_easy_cleanup(client->spare_handles[--client->spare_count]);
	curl_multi_cleanup(client->multi);
	timer_free(client->curl_timer);
	free(client);
	curl_global_cleanup();
}

static void
store_header(struct buf *headers, const char *line, size_t length)
{
	const char *colon = memchr(line, ':', length), *end = line + length;
	size_t start = headers->length;

	if (colon == NULL || isblank((unsigned char)*line) || memchr(line, '\0', length) != NULL)
		return;
	const char *value = colon + 1;
	while (value < end && isspace((unsigned char)*value))
		value++;
	while (end > value && isspace((unsigned char)end[-1]))
		end--;
	buf_reserve(headers, 256);
	buf_append(headers, line, (size_t)(colon - line));
	for (size_t i = start; i < headers->length; i++)
		headers->data[i] = (char)tolower((unsigned char)headers->data[i]);
	buf_putc(headers, '\0');
	utf8_repair(headers, value, (size_t)(end - value));
	buf_putc(headers, '\0');
}

static size_t
on_header(char *line, size_t size UNUSED, size_t length, void *arg)
{
	struct http_fetch *fetch = arg;
	long status = 0;

	fetch->header_bytes += length;
	if (fetch->header_bytes > MAX_HEADER_BYTES)
		return 0;
	curl_easy_getinfo(fetch->easy, CURLINFO_RESPONSE_CODE, &status);
	/* Neither an interim reply nor a trailer is kept. */
	if (status < 200 || fetch->response.status != 0)
		return length;
	if (length > 0 && (line[0] == '\r' || line[0] == '\n')) {
		fetch->response.status = (int)status;
		note_progress(fetch);
	} else {
		store_header(&fetch->response.headers, line, length);
	}
	return length;
}

static void
take_share(struct http_fetch *fetch)
{
	struct buf *body = &fetch->response.body;
	curl_off_t length = -1;

	curl_easy_getinfo(fetch->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
	budget_hold(&fetch->share,
	    length > (curl_off_t)body->length ? MIN((size_t)length, body->max)
					      : MIN(body->max, BUDGET_BYTES / 2));
}

static void
on_turn(void *arg)
{
	struct http_fetch *fetch = arg;

	take_share(fetch);
	curl_easy_pause(fetch->easy, CURLPAUSE_CONT);
}

static void
on_evicted(void *fetch)
{
	finish(fetch, HTTP_FAILED, "the reply stalled half way, while others waited for its room");
}

static size_t
on_body(char *bytes, size_t size UNUSED, size_t length, void *arg)
{
	struct http_fetch *fetch = arg;

	if (fetch->takes_turns && !fetch->finished && fetch->share.bytes == 0 &&
	    fetch->response.body.length > BUDGET_SMALL_BYTES) {
		if (!budget_has_room()) {
			budget_wait(&fetch->share, fetch->client->base);
			return CURL_WRITEFUNC_PAUSE;
		}
		take_share(fetch);
	}
	budget_note_progress(&fetch->share);
	buf_append(&fetch->response.body, bytes, length);
	if (fetch->response.body.overflowed)
		finish(fetch, HTTP_TOO_LARGE, "the reply is too large");
	/* Only a refusal stops libcurl from unpacking all that it has read, however large. */
	if (fetch->finished)
		return 0;
	note_progress(fetch);
	return length;
}

/* When a reused connection dies without a reply, libcurl would send the request again. */
static int
on_about_to_send(
    void *arg, char *host UNUSED, char *own_host UNUSED, int port UNUSED, int own_port UNUSED)
{
	struct http_fetch *fetch = arg;

	if (fetch->response.sent)
		return CURL_PREREQFUNC_ABORT;
	fetch->response.sent = true;
	return CURL_PREREQFUNC_OK;
}

/* libcurl's own sockets are not close-on-exec, and it does not say why one could not be made. */
static curl_socket_t
on_open_socket(void *arg, curlsocktype purpose UNUSED, struct curl_sockaddr *address)
{
	struct http_fetch *fetch = arg;
	int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);

	if (fd == -1 && errno != EAFNOSUPPORT)
		fetch->socket_errno = errno;
	return fd;
}

static bool
starts_with_any_case(const char *text, const char *start)
{
	return strncasecmp(text, start, strlen(start)) == 0;
}

/* The line of the caller's that starts with `name`, or NULL. */
static const char *
find_header(const struct http_options *options, const char *name)
{
	for (const char *const *line = options->headers; line != NULL && *line != NULL; line++)
		if (starts_with_any_case(*line, name))
			return *line;
	return NULL;
}

/* Returns false if the line holds a line break. */
static bool
add_header(struct http_fetch *fetch, const char *start, const char *rest)
{
	struct buf line = { 0 };

	buf_puts(&line, start);
	buf_puts(&line, rest);

	/* To libcurl "Name: " removes a header, and "Name;" sends it empty. */
	char *colon = strchr(line.data, ':');
	if (text_equal(colon, ": "))
		memcpy(colon, ";", sizeof(";"));
	fetch->request_headers = xcheck(curl_slist_append(fetch->request_headers, line.data));
	buf_free(&line);
	return strpbrk(rest, "\r\n") == NULL;
}

static bool
set_headers(struct http_fetch *fetch, const struct http_options *options)
{
	/* Otherwise a large body waits a second for a server that ignores this header. */
	bool valid = add_header(fetch, "Expect:", "");

	if (find_header(options, "user-agent:") == NULL)
		add_header(fetch, "User-Agent: ", PACKAGE_NAME "/" PACKAGE_VERSION);
	if (find_header(options, "content-type:") == NULL)
		add_header(
		    fetch, "Content-Type:", options->json != NULL ? " application/json" : "");
	if (options->bearer != NULL)
		valid = add_header(fetch, "Authorization: Bearer ", options->bearer);
	/* Only libcurl may say where the body ends. */
	for (const char *const *line = options->headers; line != NULL && *line != NULL; line++)
		if (!starts_with_any_case(*line, "content-length:") &&
		    !starts_with_any_case(*line, "transfer-encoding:"))
			valid &= add_header(fetch, "", *line);
	curl_easy_setopt(fetch->easy, CURLOPT_HTTPHEADER, fetch->request_headers);
	return valid;
}

static void
set_body(struct http_fetch *fetch, const struct http_options *options)
{
	size_t length = options->body_length;

	if (options->json != NULL) {
		fetch->request_body = json_format(options->json);
		length = strlen(fetch->request_body);
	} else if (options->body != NULL) {
		fetch->request_body = memcpy(xmalloc(length), options->body, length);
	}
	curl_easy_setopt(fetch->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
	curl_easy_setopt(fetch->easy, CURLOPT_POSTFIELDS, fetch->request_body);
	if (fetch->request_body == NULL)
		curl_easy_setopt(fetch->easy, CURLOPT_HTTPGET, 1L);
}

/* Sets each option whether or not it is wanted, as the handle may have served another request. */
static void
set_request(struct http_fetch *fetch, const struct http_options *options)
{
	const char *connection = find_header(options, "connection:");
	long closes = connection != NULL && strcasestr(connection, "close") != NULL;
	CURL *easy = fetch->easy;

	set_body(fetch, options);
	curl_easy_setopt(easy, CURLOPT_URL, options->url);
	curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, options->method);
	curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, options->public_web ? "" : NULL);
	/* libcurl obeys http_proxy even for loopback, which would hand tokens to the proxy. */
	curl_easy_setopt(easy, CURLOPT_PROXY, options->public_web ? NULL : "");
	/* A server may obey the header without repeating it, and libcurl heeds only the reply's. */
	curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, closes);
	curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, closes);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, fetch->curl_error);
	curl_easy_setopt(easy, CURLOPT_PRIVATE, fetch);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_PREREQDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, fetch);
}

/* Making or resetting a handle costs a tenth of a small request, so they are kept as they are. */
static CURL *
take_handle(struct http_client *client)
{
	if (client->spare_count > 0)
		return client->spare_handles[--client->spare_count];

	const char *authorities = getenv("SSL_CERT_FILE");
	CURL *easy = xcheck(curl_easy_init());

	/* The curl command obeys this variable, and its library does not. */
	if (authorities != NULL && *authorities != '\0')
		curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
	curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, MAX_IDLE_S);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_about_to_send);
	curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
	return easy;
}

/* Returns why it cannot start, or NULL. */
static const char *
start_transfer(struct http_fetch *fetch, const struct http_options *options)
{
	/* libcurl knows many more schemes, and checks the rest. */
	if (options->url == NULL ||
	    (!starts_with_any_case(options->url, "http://") &&
		!starts_with_any_case(options->url, "https://")))
		return INVALID_URL;
	fetch->easy = take_handle(fetch->client);
	if (!set_headers(fetch, options))
		return "a header or token holds a line break";
	set_request(fetch, options);

	CURLMcode code = curl_multi_add_handle(fetch->client->multi, fetch->easy);
	return code == CURLM_OK ? NULL : curl_multi_strerror(code);
}

struct http_fetch *
http_fetch_start(struct http_client *client, const struct http_options *options,
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	struct http_fetch *fetch = xmalloc(sizeof(*fetch));

	*fetch = (struct http_fetch){
		.client = client,
		.delivery = timer_new(client->base, on_delivery, fetch),
		.response.body.max =
		    options->max_bytes > 0 ? options->max_bytes : DEFAULT_MAX_BYTES,
		.share = { .resume = on_turn, .evict = on_evicted, .arg = fetch },
		.takes_turns = options->takes_turns,
		.progress = options->progress,
		.done = done,
		.arg = arg,
	};
	LIST_INSERT_HEAD(&client->fetches, fetch, link);
	if (options->timeout_s > 0) {
		fetch->deadline = timer_new(client->base, on_deadline, fetch);
		timer_start(fetch->deadline, options->timeout_s);
	}
	const char *failure = start_transfer(fetch, options);
	if (failure != NULL)
		finish(fetch, HTTP_FAILED, failure);
	return fetch;
}

bool
http_fetch_waits(const struct http_fetch *fetch)
{
	return fetch->share.waits;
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
