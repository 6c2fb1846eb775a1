#include "lib/http/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/queue.h>

#include "lib/http/internal.h"
#include "lib/http/linger.h"
#include "lib/loop.h"
#include "lib/os/peer.h"

#define MAX_ARRIVING_BYTES MIB(128)
#define SMALL_BODY_BYTES KIB(128)
#define MAX_WRITE_BYTES KIB(256)
#define MAX_LISTENERS 4

struct http_server {
	LIST_ENTRY(http_server) link;
	struct event_base *base;
	struct evhttp *http;
	struct evhttp_bound_socket *listeners[MAX_LISTENERS];
	size_t listener_count;
	struct timer *pause;
	struct connection **by_fd;
	size_t fd_count;
	size_t arriving_bytes;
	bool is_patient;
	void (*handle)(struct http_request *, void *);
	void *arg;
};

/* libevent tells some callbacks only its own object. */
static LIST_HEAD(, http_server) servers;

static void on_pause_over(void *arg);

static struct http_server *
server_of(const struct evhttp *http)
{
	struct http_server *server = LIST_FIRST(&servers);

	while (server->http != http)
		server = LIST_NEXT(server, link);
	return server;
}

static void
on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
	struct connection *connection = arg;

	if (change->n_deleted > 0)
		budget_note_progress(&connection->unsent);
	budget_hold(&connection->unsent, evbuffer_get_length(output));
}

/* A slow reader can take megabytes from the kernel before the socket asks us for more. */
static double
reader_idle_s(void *connection)
{
	return peer_idle_s(((struct connection *)connection)->fd);
}

static void
on_closed(struct evhttp_connection *raw UNUSED, void *arg)
{
	struct connection *connection = arg;
	struct http_request *request = connection->open;

	if (request != NULL) {
		if (request->hung_up != NULL)
			request->hung_up(request->hung_up_arg);
		/* libevent frees a request only while it is still attached to its connection. */
		if (evhttp_request_get_connection(request->raw) == NULL)
			evhttp_request_free(request->raw);
		http_request_free(request);
	}
	connection->server->arriving_bytes -= connection->arriving_bytes;
	connection->server->by_fd[connection->fd] = NULL;
	evbuffer_remove_cb(bufferevent_get_output(connection->socket), on_output, connection);
	budget_release(&connection->unsent);
	free(connection);
}

static struct connection *
connection_for(struct http_server *server, struct evhttp_connection *raw)
{
	struct bufferevent *socket = evhttp_connection_get_bufferevent(raw);
	size_t fd = (size_t)bufferevent_getfd(socket);

	if (fd >= server->fd_count) {
		server->by_fd = xreallocarray(server->by_fd, 2 * fd + 1, sizeof(void *));
		while (server->fd_count < 2 * fd + 1)
			server->by_fd[server->fd_count++] = NULL;
	}
	if (server->by_fd[fd] == NULL) {
		struct connection *connection = xmalloc(sizeof(*connection));
		*connection =
		    (struct connection){ .server = server, .socket = socket, .fd = (int)fd };
		connection->unsent = (struct budget_share){ .is_unsent = true,
			.evict = server->is_patient ? NULL : http_connection_cut_off,
			.idle_s = reader_idle_s,
			.arg = connection };
		xcheck(evbuffer_add_cb(bufferevent_get_output(socket), on_output, connection));
		evhttp_connection_set_closecb(raw, on_closed, connection);
		server->by_fd[fd] = connection;
	}
	return server->by_fd[fd];
}

/* Unlike libevent's parser, this takes a bare "?flag", and refuses an encoded NUL. */
static bool
parse_query(const char *text, struct evkeyvalq *query)
{
	char *copy = xstrdup(text != NULL ? text : "");
	bool valid = true;

	for (char *rest = copy, *pair; valid && (pair = strsep(&rest, "&")) != NULL;) {
		const char *name = strsep(&pair, "=");
		size_t length;
		char *value = xcheck(evhttp_uridecode(pair != NULL ? pair : "", 1, &length));
		valid = strlen(value) == length && evhttp_add_header(query, name, value) == 0;
		free(value);
	}
	free(copy);
	return valid;
}

/* Checks the last `count` bytes of the input. */
static void
check_framing(struct connection *connection, size_t count)
{
	struct evbuffer *input = bufferevent_get_input(connection->socket);
	struct http_framing *framing = &connection->framing;
	struct evbuffer_iovec piece;
	struct evbuffer_ptr at;

	if (framing->data_left >= count) {
		framing->data_left -= count;
		return;
	}
	for (; count > 0 && framing->state < FRAMING_DONE; count -= piece.iov_len) {
		evbuffer_ptr_set(input, &at, evbuffer_get_length(input) - count, EVBUFFER_PTR_SET);
		evbuffer_peek(input, -1, &at, &piece, 1);
		http_framing_feed(framing, piece.iov_base, piece.iov_len);
	}
}

static void
on_request(struct evhttp_request *raw, void *arg)
{
	struct http_server *server = arg;
	struct connection *connection = connection_for(server, evhttp_request_get_connection(raw));
	struct http_request *request = xmalloc(sizeof(*request));

	server->arriving_bytes -= connection->arriving_bytes;
	connection->arriving_bytes = 0;
	connection->framing = (struct http_framing){ 0 };
	check_framing(connection, evbuffer_get_length(bufferevent_get_input(connection->socket)));
	*request = (struct http_request){ .raw = raw, .connection = connection };
	TAILQ_INIT(&request->query);
	connection->open = request;
	if (parse_query(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(raw)), &request->query))
		server->handle(request, server->arg);
	else
		http_reply_errorf(
		    request, ERR_BAD_REQUEST, "the query holds a NUL or a line break");
	if (connection->open != NULL)
		http_request_hold(connection->open);
}

/* A body is read before anyone asks who sent it, so many at once could take all memory. */
static void
on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *socket)
{
	void *raw;

	if (change->n_added == 0)
		return;
	bufferevent_getcb(socket, NULL, NULL, NULL, &raw);
	struct http_server *server = server_of(evhttp_connection_get_server(raw));
	struct connection *connection = connection_for(server, raw);

	check_framing(connection, change->n_added);
	if (connection->framing.state == FRAMING_REFUSED) {
		evbuffer_drain(input, evbuffer_get_length(input));
		if (connection->open == NULL && !connection->cut_off)
			http_linger_refuse(socket);
		http_connection_cut_off(connection);
		return;
	}
	connection->arriving_bytes += change->n_added;
	server->arriving_bytes += change->n_added;
	evhttp_connection_set_max_body_size(raw,
	    server->arriving_bytes > MAX_ARRIVING_BYTES ? SMALL_BODY_BYTES : HTTP_MAX_BODY_BYTES);
}

static struct bufferevent *
on_new_socket(struct event_base *base, void *arg UNUSED)
{
	struct bufferevent *socket = xcheck(bufferevent_socket_new(base, -1, 0));

	/* The default takes a turn of the loop for each 16 KiB. */
	bufferevent_set_max_single_write(socket, MAX_WRITE_BYTES);
	xcheck(evbuffer_add_cb(bufferevent_get_input(socket), on_input, socket));
	http_linger_watch(socket);
	return socket;
}

struct http_server *
http_server_new(
    struct event_base *base, void (*handle)(struct http_request *request, void *arg), void *arg)
{
	struct http_server *server = xmalloc(sizeof(*server));

	*server = (struct http_server){
		.base = base,
		.http = xcheck(evhttp_new(base)),
		.pause = timer_new(base, on_pause_over, server),
		.handle = handle,
		.arg = arg,
	};
	LIST_INSERT_HEAD(&servers, server, link);
	evhttp_set_max_body_size(server->http, HTTP_MAX_BODY_BYTES);
	evhttp_set_max_headers_size(server->http, HTTP_MAX_HEADER_BYTES);
	evhttp_set_timeout(server->http, HTTP_IDLE_TIMEOUT_S);
	evhttp_set_allowed_methods(server->http, UINT16_MAX);
	evhttp_set_default_content_type(server->http, NULL);
	evhttp_set_bevcb(server->http, on_new_socket, NULL);
	evhttp_set_gencb(server->http, on_request, server);
	return server;
}

void
http_server_be_patient(struct http_server *server)
{
	server->is_patient = true;
}

void
http_server_free(struct http_server *server)
{
	if (server == NULL)
		return;
	LIST_REMOVE(server, link);
	timer_free(server->pause);
	evhttp_free(server->http);
	http_linger_close_all();
	free(server->by_fd);
	free(server);
}

static void
on_pause_over(void *arg)
{
	struct http_server *server = arg;

	for (size_t i = 0; i < server->listener_count; i++)
		evconnlistener_enable(evhttp_bound_socket_get_listener(server->listeners[i]));
}

/* With no descriptors left, accept() would fail in a tight loop. */
static void
on_accept_error(struct evconnlistener *listener, void *http)
{
	evconnlistener_disable(listener);
	timer_start(server_of(http)->pause, 0.1);
}

static int
bound_port(int fd)
{
	struct sockaddr_in6 address = { 0 }; /* the port lies at the same place in both families */
	socklen_t size = sizeof(address);

	getsockname(fd, (struct sockaddr *)&address, &size);
	return ntohs(address.sin6_port);
}

int
http_server_listen(struct http_server *server, const char *host, int port, struct error *err)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
	char service[16];
	int on = 1;

	if (server->listener_count == MAX_LISTENERS)
		return error_set(err, ERR_FAILED, "too many listeners");
	snprintf(service, sizeof(service), "%d", port);
	int cause = getaddrinfo(host, service, &hints, &found);
	if (cause != 0)
		return error_set(
		    err, ERR_FAILED, "cannot listen on %s: %s", host, gai_strerror(cause));
	struct evconnlistener *listener = evconnlistener_new_bind(server->base, NULL, NULL,
	    LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, SOMAXCONN,
	    found->ai_addr, (int)found->ai_addrlen);
	cause = errno;
	freeaddrinfo(found);
	if (listener == NULL && cause == EADDRINUSE)
		return error_set(err, ERR_CONFLICT, "port %d is already in use on %s", port, host);
	if (listener == NULL)
		return error_set(err, ERR_FAILED, "cannot listen on %s port %d: %s", host, port,
		    strerror(cause));

	/* Accepted sockets inherit this. Without it, a large reply waits 40 ms for an ACK. */
	int fd = evconnlistener_get_fd(listener);
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	evconnlistener_set_error_cb(listener, on_accept_error);
	server->listeners[server->listener_count++] =
	    xcheck(evhttp_bind_listener(server->http, listener));
	return bound_port(fd);
}

void
http_server_stop_listening(struct http_server *server)
{
	while (server->listener_count > 0)
		evhttp_del_accept_socket(server->http, server->listeners[--server->listener_count]);
}

bool
http_server_is_flushed(const struct http_server *server)
{
	for (size_t fd = 0; fd < server->fd_count; fd++)
		if (server->by_fd[fd] != NULL &&
		    evbuffer_get_length(bufferevent_get_output(server->by_fd[fd]->socket)) > 0)
			return false;
	return true;
}
