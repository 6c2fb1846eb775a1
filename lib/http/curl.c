/* libcurl's multi interface on our loop. */
#include <errno.h>
#include <event2/event.h>
#include <string.h>

#include "lib/http_reader.h"
#include "lib/http_transport.h"
#include "lib/libcurl.h"
#include "lib/timer.h"

struct http_curl {
	struct event_base *base;
	CURLM *multi;
	struct timer *timer;
};

struct transfer {
	struct http_curl *transport;
	struct http_fetch *fetch;
	CURL *easy;
	struct curl_slist *headers;
	bool sent;
	size_t header_bytes; /* with the trailers, which libcurl does not limit */
	int socket_errno;
	char failure[CURL_ERROR_SIZE];
};

static void
transfer_free(void *arg)
{
	struct transfer *transfer = arg;

	libcurl.multi_remove_handle(transfer->transport->multi, transfer->easy);
	libcurl.easy_cleanup(transfer->easy);
	libcurl.slist_free_all(transfer->headers);
	free(transfer);
}

static const char *
explain(const struct transfer *transfer, CURLcode code)
{
	if (transfer->header_bytes > HTTP_READER_MAX_HEAD_BYTES)
		return HTTP_MALFORMED;
	if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_GOT_NOTHING ||
	    (code == CURLE_COULDNT_CONNECT && transfer->sent))
		return HTTP_NO_REPLY;
	if (code == CURLE_COULDNT_CONNECT)
		return transfer->socket_errno != 0 ? strerror(transfer->socket_errno)
						   : HTTP_NOBODY_THERE;
	return transfer->failure[0] != '\0' ? transfer->failure : libcurl.easy_strerror(code);
}

static void
finish(struct transfer *transfer, CURLcode code)
{
	fetch_finish(transfer->fetch, code == CURLE_OK ? NULL : explain(transfer, code));
	transfer_free(transfer);
}

static void
drive(struct http_curl *transport, curl_socket_t fd, int events)
{
	int count;

	libcurl.multi_socket_action(transport->multi, fd, events, &count);
	for (CURLMsg *message;
	     (message = libcurl.multi_info_read(transport->multi, &count)) != NULL;) {
		char *transfer;
		libcurl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
		finish((struct transfer *)transfer, message->data.result);
	}
}

static void
on_socket_ready(evutil_socket_t fd, short what, void *arg)
{
	drive(arg, fd,
	    (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void
on_timer(void *arg)
{
	drive(arg, CURL_SOCKET_TIMEOUT, 0);
}

static int
on_socket_interest(CURL *easy UNUSED, curl_socket_t fd, int interest, void *arg, void *watcher)
{
	struct http_curl *transport = arg;

	if (watcher != NULL)
		event_free(watcher);
	if (interest == CURL_POLL_REMOVE)
		return 0;
	int what =
	    (interest & CURL_POLL_IN ? EV_READ : 0) | (interest & CURL_POLL_OUT ? EV_WRITE : 0);
	watcher = xcheck(
	    event_new(transport->base, fd, (short)(what | EV_PERSIST), on_socket_ready, transport));
	event_add(watcher, NULL);
	libcurl.multi_assign(transport->multi, fd, watcher);
	return 0;
}

static int
on_timer_interest(CURLM *multi UNUSED, long timeout_ms, void *arg)
{
	struct http_curl *transport = arg;

	if (timeout_ms < 0)
		timer_stop(transport->timer);
	else
		timer_start(transport->timer, (double)timeout_ms / 1000);
	return 0;
}

struct http_curl *
http_curl_new(struct event_base *base, struct error *err)
{
	if (libcurl_load(err) == -1)
		return NULL;
	struct http_curl *transport = xmalloc(sizeof(*transport));

	libcurl.global_init(CURL_GLOBAL_DEFAULT);
	CURLM *multi = xcheck(libcurl.multi_init());
	*transport = (struct http_curl){ base, multi, timer_new(base, on_timer, transport) };
	libcurl.multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket_interest);
	libcurl.multi_setopt(multi, CURLMOPT_SOCKETDATA, transport);
	libcurl.multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer_interest);
	libcurl.multi_setopt(multi, CURLMOPT_TIMERDATA, transport);
	libcurl.multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)HTTP_MAX_IDLE_CONNECTIONS);
	return transport;
}

void
http_curl_free(struct http_curl *transport)
{
	if (transport == NULL)
		return;
	libcurl.multi_cleanup(transport->multi);
	timer_free(transport->timer);
	free(transport);
	libcurl.global_cleanup();
}

static size_t
on_header(char *line, size_t size UNUSED, size_t length, void *arg)
{
	struct transfer *transfer = arg;
	long status = 0;

	transfer->header_bytes += length;
	if (transfer->header_bytes > HTTP_READER_MAX_HEAD_BYTES)
		return 0;
	libcurl.easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	if (status >= 200 && length > 0 && (line[0] == '\r' || line[0] == '\n'))
		fetch_set_status(transfer->fetch, (int)status);
	else if (status >= 200)
		fetch_add_header(transfer->fetch, line, length);
	return length;
}

/* Only a refusal stops libcurl from unpacking all that it has read, however far that swells. */
static size_t
on_body(char *bytes, size_t size UNUSED, size_t length, void *arg)
{
	return fetch_add_body(((struct transfer *)arg)->fetch, bytes, length) ? length : 0;
}

/* When a reused connection dies without a reply, libcurl would send the request again. */
static int
on_about_to_send(
    void *arg, char *host UNUSED, char *own_host UNUSED, int port UNUSED, int own_port UNUSED)
{
	struct transfer *transfer = arg;

	if (transfer->sent)
		return CURL_PREREQFUNC_ABORT;
	transfer->sent = true;
	fetch_note_sent(transfer->fetch);
	return CURL_PREREQFUNC_OK;
}

static curl_socket_t
on_open_socket(void *arg, curlsocktype purpose UNUSED, struct curl_sockaddr *address)
{
	struct transfer *transfer = arg;
	int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);

	if (fd == -1 && errno != EAFNOSUPPORT)
		transfer->socket_errno = errno;
	return fd;
}

static void
set_request(struct transfer *transfer, const struct http_outgoing *request)
{
	char *lines = xstrdup(buf_text(&request->headers)), *rest = lines;
	CURL *easy = transfer->easy;

	transfer->headers = xcheck(libcurl.slist_append(NULL, "Expect:"));
	for (char *line; (line = strtok_r(rest, "\r\n", &rest)) != NULL;) {
		char *colon = strchr(line, ':');
		/* "Name;" is how libcurl is told to send an empty value. */
		if (colon != NULL && strcmp(colon, ": ") == 0)
			memcpy(colon, ";", sizeof(";"));
		transfer->headers = xcheck(libcurl.slist_append(transfer->headers, line));
	}
	free(lines);
	libcurl.easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	libcurl.easy_setopt(easy, CURLOPT_URL, request->url);
	libcurl.easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
	/* libcurl obeys http_proxy even for loopback, which would hand tokens to the proxy. */
	libcurl.easy_setopt(
	    easy, request->public_web ? CURLOPT_ACCEPT_ENCODING : CURLOPT_PROXY, "");
	if (request->body == NULL)
		return;
	libcurl.easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_length);
	libcurl.easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body);
}

static void
set_handling(struct transfer *transfer)
{
	const char *authorities = getenv("SSL_CERT_FILE");
	CURL *easy = transfer->easy;

	/* The curl command obeys this variable, and its library does not. */
	if (authorities != NULL && *authorities != '\0')
		libcurl.easy_setopt(easy, CURLOPT_CAINFO, authorities);
	libcurl.easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	libcurl.easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	libcurl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	libcurl.easy_setopt(easy, CURLOPT_MAXAGE_CONN, (long)HTTP_MAX_IDLE_S);
	libcurl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)HTTP_CONNECT_TIMEOUT_S);
	libcurl.easy_setopt(easy, CURLOPT_PRIVATE, transfer);
	libcurl.easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->failure);
	libcurl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	libcurl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
	libcurl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	libcurl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	libcurl.easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_about_to_send);
	libcurl.easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
	libcurl.easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, on_open_socket);
	libcurl.easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
}

void
http_curl_start(
    struct http_curl *transport, const struct http_outgoing *request, struct http_fetch *fetch)
{
	struct transfer *transfer = xmalloc(sizeof(*transfer));

	*transfer = (struct transfer){ transport, fetch, xcheck(libcurl.easy_init()) };
	set_request(transfer, request);
	set_handling(transfer);
	fetch_on_abandon(fetch, transfer_free, transfer);
	if (libcurl.multi_add_handle(transport->multi, transfer->easy) != CURLM_OK)
		finish(transfer, CURLE_FAILED_INIT);
}
