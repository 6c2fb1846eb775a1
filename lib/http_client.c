#include "lib/http_client.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/queue.h>

#include "config.h"
#include "lib/timer.h"

#define DEFAULT_MAX_BYTES MIB(64)
#define MAX_SPARE_HANDLES 64
#define CONNECT_TIMEOUT_MS 10000L

/* Below the 5 s after which Node.js closes an idle connection, which could swallow a request. */
#define MAX_IDLE_S 3L

struct http_fetch {
	LIST_ENTRY(http_fetch) link;
	TAILQ_ENTRY(http_fetch) news_link;
	struct http_client *client;
	CURL *easy;
	struct curl_slist *headers;
	char *body;
	size_t max_bytes;
	struct http_response response;
	bool has_news, has_progress, finished;
	int socket_errno;
	char failure[CURL_ERROR_SIZE];
	void (*progress)(struct http_response *, void *);
	void (*done)(struct http_response *, void *);
	void *arg;
};

struct http_client {
	struct event_base *base;
	CURLM *multi;
	CURL *spare[MAX_SPARE_HANDLES]; /* reset, which is cheaper than to make one */
	size_t spare_count;
	struct timer *curl_timer, *delivery;
	LIST_HEAD(, http_fetch) fetches;
	/* libcurl may not be entered from its own callbacks, so ours wait here until it returns. */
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

static CURL *
take_handle(struct http_client *client)
{
	return client->spare_count > 0 ? client->spare[--client->spare_count]
				       : xcheck(curl_easy_init());
}

static void
return_handle(struct http_client *client, CURL *easy)
{
	curl_multi_remove_handle(client->multi, easy);
	if (client->spare_count == MAX_SPARE_HANDLES) {
		curl_easy_cleanup(easy);
		return;
	}
	curl_easy_reset(easy);
	client->spare[client->spare_count++] = easy;
}

static void
fetch_detach(struct http_fetch *fetch)
{
	if (fetch->has_news)
		TAILQ_REMOVE(&fetch->client->news, fetch, news_link);
	LIST_REMOVE(fetch, link);
	return_handle(fetch->client, fetch->easy);
	curl_slist_free_all(fetch->headers);
	free(fetch->body);
}

static void
fetch_free(struct http_fetch *fetch)
{
	buf_free(&fetch->response.body);
	json_decref(fetch->response.headers);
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

static void
finish(struct http_fetch *fetch, CURLcode code)
{
	struct http_response *response = &fetch->response;

	if (response->ending == HTTP_TOO_LARGE) {
		response->failure = "the reply is too large";
	} else if (code != CURLE_OK) {
		response->ending = code == CURLE_OPERATION_TIMEDOUT ? HTTP_TIMED_OUT : HTTP_FAILED;
		if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_GOT_NOTHING ||
		    (code == CURLE_COULDNT_CONNECT && response->sent))
			response->failure = "the connection closed without a reply";
		else if (code == CURLE_COULDNT_CONNECT)
			response->failure = fetch->socket_errno != 0
			    ? strerror(fetch->socket_errno)
			    : "nothing accepts connections there";
		else
			response->failure =
			    fetch->failure[0] != '\0' ? fetch->failure : curl_easy_strerror(code);
	}
	fetch->finished = true;
	queue_news(fetch);
}

static void
drive(struct http_client *client, curl_socket_t fd, int events)
{
	int count;

	curl_multi_socket_action(client->multi, fd, events, &count);
	for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count)) != NULL;) {
		char *fetch;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &fetch);
		finish((struct http_fetch *)fetch, message->data.result);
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

struct http_client *
http_client_new(struct event_base *base)
{
	struct http_client *client = xcalloc(1, sizeof(*client));

	curl_global_init(CURL_GLOBAL_DEFAULT);
	client->base = base;
	client->multi = xcheck(curl_multi_init());
	client->curl_timer = timer_new(base, on_curl_timer, client);
	client->delivery = timer_new(base, on_delivery, client);
	TAILQ_INIT(&client->news);
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket_interest);
	curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer_interest);
	curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
	curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, 128L);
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
		curl_easy_cleanup(take_handle(client));
	curl_multi_cleanup(client->multi);
	timer_free(client->curl_timer);
	timer_free(client->delivery);
	free(client);
	curl_global_cleanup();
}

static void
note_progress(struct http_fetch *fetch)
{
	if (fetch->progress == NULL)
		return;
	fetch->has_progress = true;
	queue_news(fetch);
}

static size_t
on_header(char *line, size_t size UNUSED, size_t length, void *arg)
{
	struct http_fetch *fetch = arg;
	const char *colon = memchr(line, ':', length);
	const char *end = line + length;

	while (end > line && isspace((unsigned char)end[-1]))
		end--;
	if (end == line) {
		long status;
		curl_easy_getinfo(fetch->easy, CURLINFO_RESPONSE_CODE, &status);
		fetch->response.status = (int)status;
		if (status >= 200)
			note_progress(fetch);
	} else if (colon != NULL) {
		char *name = xstrndup(line, (size_t)(colon - line));
		const char *value = colon + 1;
		for (char *letter = name; *letter != '\0'; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		while (value < end && isspace((unsigned char)*value))
			value++;
		json_object_set_new(
		    fetch->response.headers, name, json_bytes(value, (size_t)(end - value)));
		free(name);
	}
	return length;
}

static size_t
on_body(char *bytes, size_t size UNUSED, size_t length, void *arg)
{
	struct http_fetch *fetch = arg;

	if (fetch->response.body.length + length > fetch->max_bytes) {
		fetch->response.ending = HTTP_TOO_LARGE;
		return 0;
	}
	buf_append(&fetch->response.body, bytes, length);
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
add_header(struct http_fetch *fetch, const char *line)
{
	fetch->headers = xcheck(curl_slist_append(fetch->headers, line));
	return strpbrk(line, "\r\n") == NULL;
}

static bool
set_headers(struct http_fetch *fetch, const struct http_options *options)
{
	bool valid = add_header(fetch, "Expect:");

	if (options->json != NULL)
		add_header(fetch, "Content-Type: application/json");
	if (options->bearer != NULL) {
		char *line = xasprintf("Authorization: Bearer %s", options->bearer);
		valid &= add_header(fetch, line);
		free(line);
	}
	for (const char *const *line = options->headers; line != NULL && *line != NULL; line++)
		valid &= add_header(fetch, *line);
	curl_easy_setopt(fetch->easy, CURLOPT_HTTPHEADER, fetch->headers);
	return valid;
}

static void
set_body(struct http_fetch *fetch, const struct http_options *options)
{
	size_t length = options->body_length;

	if (options->json != NULL) {
		fetch->body = json_format(options->json);
		length = strlen(fetch->body);
	} else if (options->body != NULL) {
		fetch->body = memcpy(xmalloc(length), options->body, length);
	} else {
		return;
	}
	curl_easy_setopt(fetch->easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
	curl_easy_setopt(fetch->easy, CURLOPT_POSTFIELDS, fetch->body);
}

static void
set_transfer(struct http_fetch *fetch, const struct http_options *options)
{
	const char *authorities = getenv("SSL_CERT_FILE");
	CURL *easy = fetch->easy;

	curl_easy_setopt(easy, CURLOPT_URL, options->url);
	curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, options->method);
#if LIBCURL_VERSION_NUM >= 0x075500
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
	/* libcurl obeys http_proxy even for loopback, which would hand tokens to the proxy. */
	curl_easy_setopt(easy, options->public_web ? CURLOPT_ACCEPT_ENCODING : CURLOPT_PROXY, "");
	/* The curl command obeys this variable, and its library does not. */
	if (authorities != NULL && *authorities != '\0')
		curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
	curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_MAXAGE_CONN, MAX_IDLE_S);
	curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
	if (options->timeout_s > 0)
		curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)(options->timeout_s * 1000) + 1);
	curl_easy_setopt(easy, CURLOPT_PRIVATE, fetch);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, fetch->failure);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_about_to_send);
	curl_easy_setopt(easy, CURLOPT_PREREQDATA, fetch);
	curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
	curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, fetch);
}

struct http_fetch *
http_fetch_start(struct http_client *client, const struct http_options *options,
    void (*done)(struct http_response *response, void *arg), void *arg)
{
	struct http_fetch *fetch = xmalloc(sizeof(*fetch));

	*fetch = (struct http_fetch){
		.client = client,
		.easy = take_handle(client),
		.max_bytes = options->max_bytes > 0 ? options->max_bytes : DEFAULT_MAX_BYTES,
		.response.headers = json_object(),
		.progress = options->progress,
		.done = done,
		.arg = arg,
	};
	LIST_INSERT_HEAD(&client->fetches, fetch, link);
	set_transfer(fetch, options);
	set_body(fetch, options);
	if (!set_headers(fetch, options)) {
		snprintf(
		    fetch->failure, sizeof(fetch->failure), "a header or token holds a line break");
		finish(fetch, CURLE_BAD_FUNCTION_ARGUMENT);
	} else if (curl_multi_add_handle(client->multi, fetch->easy) != CURLM_OK) {
		finish(fetch, CURLE_FAILED_INIT);
	}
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

json_t *
http_response_json(const struct http_response *response)
{
	struct error ignored;

	if (response->ending != HTTP_COMPLETE)
		return NULL;
	return json_parse(response->body.data, response->body.length, &ignored);
}
