/*
 * Every call crosses loopback twice or more. Here a request is one write on a connection that stays
 * in the loop's set, and its reply is mostly one read.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <event2/event.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/http_reader.h"
#include "lib/http_transport.h"
#include "lib/text.h"

struct connection {
	TAILQ_ENTRY(connection) idle_link;
	struct http_loopback *loopback;
	struct url address;
	const char *next_host; /* to try if this one cannot be reached */
	int fd;
	struct event *readable, *writable;
	double idle_since_s;

	struct http_fetch *fetch; /* NULL while it is idle */
	struct buf request;
	size_t written;
	struct http_reader reader;
};

struct http_loopback {
	struct event_base *base;
	TAILQ_HEAD(connections, connection) idle; /* the last used first */
	size_t idle_count;
};

static void dial(struct connection *connection, const char *host);

static void
hang_up(struct connection *connection)
{
	if (connection->fd == -1)
		return;
	event_free(connection->readable);
	event_free(connection->writable);
	close(connection->fd);
	connection->fd = -1;
}

static void
connection_free(void *arg)
{
	struct connection *connection = arg;

	hang_up(connection);
	buf_free(&connection->request);
	http_reader_clear(&connection->reader);
	free(connection);
}

static struct connection *
take_idle(struct http_loopback *loopback, struct connection *connection)
{
	TAILQ_REMOVE(&loopback->idle, connection, idle_link);
	loopback->idle_count--;
	return connection;
}

static void
finish(struct connection *connection, const char *failure)
{
	struct http_loopback *loopback = connection->loopback;

	fetch_finish(connection->fetch, failure);
	if (failure != NULL || !connection->reader.reusable ||
	    connection->written < connection->request.length) {
		connection_free(connection);
		return;
	}
	connection->fetch = NULL;
	connection->idle_since_s = clock_steady_s();
	buf_free(&connection->request);
	http_reader_clear(&connection->reader);
	if (loopback->idle_count == HTTP_MAX_IDLE_CONNECTIONS)
		connection_free(take_idle(loopback, TAILQ_LAST(&loopback->idle, connections)));
	TAILQ_INSERT_HEAD(&loopback->idle, connection, idle_link);
	loopback->idle_count++;
}

static void
fail_unsent(struct connection *connection, int cause)
{
	const char *host = connection->next_host;

	hang_up(connection);
	connection->next_host = NULL;
	if (host != NULL && cause != EMFILE && cause != ENFILE)
		dial(connection, host);
	else if (cause == ECONNREFUSED || cause == EAFNOSUPPORT || cause == EADDRNOTAVAIL ||
	    cause == ENETUNREACH)
		finish(connection, HTTP_NOBODY_THERE);
	else
		finish(connection, strerror(cause));
}

static void
send_request(struct connection *connection)
{
	struct timeval patience = clock_interval(HTTP_CONNECT_TIMEOUT_S);
	const struct buf *request = &connection->request;
	ssize_t sent = send(connection->fd, request->data + connection->written,
	    request->length - connection->written, MSG_NOSIGNAL);

	if (sent > 0) {
		connection->written += (size_t)sent;
		fetch_note_sent(connection->fetch);
	} else if (errno != EAGAIN && errno != EINTR) {
		/* A server may refuse a body before it has it all, and its reply is still to read.
		 */
		if (connection->written == 0)
			fail_unsent(connection, errno);
		return;
	}
	if (connection->written == 0)
		event_add(connection->writable, &patience);
	else if (connection->written < request->length)
		event_add(connection->writable, NULL);
}

static void
on_writable(evutil_socket_t fd UNUSED, short what, void *arg)
{
	if (what & EV_TIMEOUT)
		finish(arg, "it did not accept the connection in time");
	else
		send_request(arg);
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct connection *connection = arg;
	struct http_reader *reader = &connection->reader;
	char chunk[KIB(128)];
	ssize_t got = recv(fd, chunk, sizeof(chunk), 0);

	if (got == -1 && (errno == EAGAIN || errno == EINTR))
		return;
	if (connection->fetch == NULL) {
		connection_free(take_idle(connection->loopback, connection));
		return;
	}
	if (connection->written == 0) {
		fail_unsent(connection, got == -1 ? errno : ECONNRESET);
		return;
	}
	if (got > 0)
		http_reader_feed(reader, chunk, (size_t)got);
	else if (got == 0)
		http_reader_end(reader);

	if (reader->state == HTTP_READER_DONE)
		finish(connection, NULL);
	else if (reader->state == HTTP_READER_MALFORMED)
		finish(connection, HTTP_MALFORMED);
	else if (got <= 0)
		finish(connection,
		    reader->status == 0 ? HTTP_NO_REPLY
					: "the connection closed in the middle of the reply");
}

static void
dial(struct connection *connection, const char *host)
{
	struct event_base *base = connection->loopback->base;
	uint16_t port = htons((uint16_t)connection->address.port);
	struct sockaddr_in v4 = { .sin_family = AF_INET, .sin_port = port };
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6, .sin6_port = port };
	bool is_v6 = inet_pton(AF_INET6, host, &v6.sin6_addr) == 1;
	int fd = socket(is_v6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd == -1) {
		fail_unsent(connection, errno);
		return;
	}
	inet_pton(AF_INET, host, &v4.sin_addr);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	connection->fd = fd;
	connection->readable =
	    xcheck(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, connection));
	connection->writable = xcheck(event_new(base, fd, EV_WRITE, on_writable, connection));
	if (connect(fd, is_v6 ? (struct sockaddr *)&v6 : (struct sockaddr *)&v4,
		is_v6 ? sizeof(v6) : sizeof(v4)) == -1 &&
	    errno != EINPROGRESS) {
		fail_unsent(connection, errno);
		return;
	}
	event_add(connection->readable, NULL);
	send_request(connection);
}

/* The loop may not have seen yet that the server has closed it, and a request is never resent. */
static bool
is_fresh(const struct connection *connection)
{
	char byte;

	return clock_steady_s() - connection->idle_since_s < HTTP_MAX_IDLE_S &&
	    recv(connection->fd, &byte, 1, MSG_PEEK) == -1 && errno == EAGAIN;
}

static struct connection *
reuse(struct http_loopback *loopback, const struct url *address)
{
	for (struct connection *idle = TAILQ_FIRST(&loopback->idle), *next; idle != NULL;
	     idle = next) {
		next = TAILQ_NEXT(idle, idle_link);
		if (idle->address.port != address->port ||
		    strcmp(idle->address.host, address->host) != 0)
			continue;
		if (is_fresh(take_idle(loopback, idle)))
			return idle;
		connection_free(idle);
	}
	return NULL;
}

static void
write_request(struct buf *out, const struct http_outgoing *request)
{
	const char *authority = strstr(request->url, "://") + strlen("://");
	const char *target = authority + strcspn(authority, "/?#");

	buf_reserve(out, 128 + request->headers.length + request->body_length);
	buf_puts(out, request->method);
	buf_puts(out, *target == '/' ? " " : " /");
	for (const char *at = target; *at != '\0' && *at != '#'; at++) {
		if ((unsigned char)*at < 0x80)
			buf_putc(out, *at);
		else
			buf_printf(out, "%%%02X", (unsigned char)*at);
	}
	buf_puts(out, " HTTP/1.1\r\n");
	if (!request->names_host) {
		buf_puts(out, "Host: ");
		buf_append(out, authority, (size_t)(target - authority));
		buf_puts(out, "\r\n");
	}
	buf_append(out, request->headers.data, request->headers.length);
	if (request->body != NULL)
		buf_printf(out, "Content-Length: %zu\r\n", request->body_length);
	buf_puts(out, "\r\n");
	if (request->body != NULL)
		buf_append(out, request->body, request->body_length);
}

static void
on_header(void *fetch, const char *line, size_t length)
{
	fetch_add_header(fetch, line, length);
}

static void
on_head_done(void *fetch, int status)
{
	fetch_set_status(fetch, status);
}

static void
on_body(void *fetch, const char *bytes, size_t length)
{
	fetch_add_body(fetch, bytes, length);
}

void
http_loopback_start(
    struct http_loopback *loopback, const struct http_outgoing *request, struct http_fetch *fetch)
{
	struct connection *connection = reuse(loopback, &request->address);
	bool is_named = text_equal(request->address.host, "localhost");

	if (connection == NULL) {
		connection = xmalloc(sizeof(*connection));
		*connection = (struct connection){ .loopback = loopback,
			.address = request->address,
			.next_host = is_named ? "::1" : NULL,
			.fd = -1 };
	}
	connection->fetch = fetch;
	connection->written = 0;
	connection->reader = (struct http_reader){ on_header, on_head_done, on_body, fetch,
		.answers_head = text_equal(request->method, "HEAD") };
	write_request(&connection->request, request);
	fetch_on_abandon(fetch, connection_free, connection);
	if (connection->fd == -1)
		dial(connection, is_named ? "127.0.0.1" : connection->address.host);
	else
		send_request(connection);
}

struct http_loopback *
http_loopback_new(struct event_base *base)
{
	struct http_loopback *loopback = xcalloc(1, sizeof(*loopback));

	loopback->base = base;
	TAILQ_INIT(&loopback->idle);
	return loopback;
}

void
http_loopback_free(struct http_loopback *loopback)
{
	for (struct connection *idle = TAILQ_FIRST(&loopback->idle), *next; idle != NULL;
	     idle = next) {
		next = TAILQ_NEXT(idle, idle_link);
		connection_free(idle);
	}
	free(loopback);
}
