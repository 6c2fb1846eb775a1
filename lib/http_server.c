#include "lib/http_server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <string.h>
#include <strings.h>
#include <sys/queue.h>

#include "lib/http_refusal.h"
#include "lib/peer.h"
#include "lib/text.h"
#include "lib/timer.h"

#define MAX_HEADER_BYTES KIB(64)
#define MAX_BODY_VALUES 100000
#define MAX_ARRIVING_BYTES MIB(128)
#define SMALL_BODY_BYTES KIB(128)
#define MAX_WRITE_BYTES KIB(256)
#define MAX_LAG_BYTES MIB(1)
#define MAX_LISTENERS 4

static const struct timeval idle_timeout = { .tv_sec = 60 };

struct connection {
	struct http_server *server;
	struct bufferevent *socket;
	int fd;
	bool own_user;
	size_t arriving_bytes; /* of a request that is not yet whole */
	struct http_request *open;
};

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
	void (*handle)(struct http_request *, void *);
	void *arg;
};

struct http_request {
	struct evhttp_request *raw;
	struct connection *connection;
	struct evkeyvalq query;
	bool held, cut_off;
	void (*hung_up)(void *);
	void *hung_up_arg;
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
request_free(struct http_request *request)
{
	request->connection->open = NULL;
	evhttp_clear_headers(&request->query);
	free(request);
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
		request_free(request);
	}
	connection->server->arriving_bytes -= connection->arriving_bytes;
	connection->server->by_fd[connection->fd] = NULL;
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
		evhttp_connection_set_closecb(raw, on_closed, connection);
		server->by_fd[fd] = connection;
	}
	return server->by_fd[fd];
}

/*
 * evhttp stops reading while a reply is owed, so it would miss a hang-up. Read on, with no read
 * callback (a pipelined request would make libevent exit) and a cap on what can pile up.
 */
static void
hold(struct http_request *request)
{
	struct bufferevent *socket = request->connection->socket;
	bufferevent_data_cb on_written;
	bufferevent_event_cb on_event;
	void *arg;

	request->held = true;
	bufferevent_getcb(socket, NULL, &on_written, &on_event, &arg);
	bufferevent_setcb(socket, NULL, on_written, on_event, arg);
	bufferevent_set_timeouts(socket, NULL, &idle_timeout);
	bufferevent_setwatermark(socket, EV_READ, 0, KIB(64));
	bufferevent_enable(socket, EV_READ);
}

/* Undoes hold() only now, since to stop reading for the reply's sake costs two system calls. */
static void
on_reply_written(struct evhttp_request *raw UNUSED, void *socket)
{
	bufferevent_setwatermark(socket, EV_READ, 0, 0);
	bufferevent_set_timeouts(socket, &idle_timeout, &idle_timeout);
}

/* Frees our side of the request, and returns libevent's for the last write. */
static struct evhttp_request *
release(struct http_request *request)
{
	struct evhttp_request *raw = request->raw;

	if (request->held)
		evhttp_request_set_on_complete_cb(
		    raw, on_reply_written, request->connection->socket);
	request_free(request);
	return raw;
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

static void
on_request(struct evhttp_request *raw, void *arg)
{
	struct http_server *server = arg;
	struct connection *connection = connection_for(server, evhttp_request_get_connection(raw));
	struct http_request *request = xmalloc(sizeof(*request));

	server->arriving_bytes -= connection->arriving_bytes;
	connection->arriving_bytes = 0;
	*request = (struct http_request){ .raw = raw, .connection = connection };
	TAILQ_INIT(&request->query);
	connection->open = request;
	if (parse_query(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(raw)), &request->query))
		server->handle(request, server->arg);
	else
		http_reply_errorf(
		    request, ERR_BAD_REQUEST, "the query holds a NUL or a line break");
	if (connection->open != NULL)
		hold(connection->open);
}

/* A body is read before anyone asks who sent it, so many at once could take all memory. */
static void
on_input(struct evbuffer *input UNUSED, const struct evbuffer_cb_info *change, void *socket)
{
	void *raw;

	if (change->n_added == 0)
		return;
	bufferevent_getcb(socket, NULL, NULL, NULL, &raw);
	struct http_server *server = server_of(evhttp_connection_get_server(raw));
	connection_for(server, raw)->arriving_bytes += change->n_added;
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
	http_refusal_watch(socket);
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
	evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
	evhttp_set_timeout_tv(server->http, &idle_timeout);
	evhttp_set_allowed_methods(server->http, UINT16_MAX);
	evhttp_set_default_content_type(server->http, NULL);
	evhttp_set_bevcb(server->http, on_new_socket, NULL);
	evhttp_set_gencb(server->http, on_request, server);
	return server;
}

void
http_server_free(struct http_server *server)
{
	if (server == NULL)
		return;
	LIST_REMOVE(server, link);
	timer_free(server->pause);
	evhttp_free(server->http);
	http_refusal_close_all();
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

const char *
http_method(const struct http_request *request)
{
	/* In the order of libevent's bits. */
	static const char *const names[] = { "GET", "POST", "HEAD", "PUT", "DELETE", "OPTIONS",
		"TRACE", "CONNECT", "PATCH" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (evhttp_request_get_command(request->raw) == 1U << i)
			return names[i];
	return "UNKNOWN";
}

const char *
http_path(const struct http_request *request)
{
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request->raw));

	return path != NULL && *path != '\0' ? path : "/";
}

const char *
http_header(const struct http_request *request, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(request->raw), name);
}

void
http_each_header(const struct http_request *request,
    void (*visit)(const char *name, const char *value, void *arg), void *arg)
{
	const struct evkeyval *header;

	TAILQ_FOREACH(header, evhttp_request_get_input_headers(request->raw), next)
		visit(header->key, header->value, arg);
}

const char *
http_query(const struct http_request *request, const char *name)
{
	return evhttp_find_header(&request->query, name);
}

const char *
http_bearer(const struct http_request *request)
{
	const char *value = http_header(request, "Authorization");

	if (value == NULL || strncasecmp(value, "Bearer ", 7) != 0)
		return NULL;
	return value + 7 + strspn(value + 7, " ");
}

const char *
http_body(const struct http_request *request, size_t *length)
{
	struct evbuffer *input = evhttp_request_get_input_buffer(request->raw);

	*length = evbuffer_get_length(input);
	return *length > 0 ? xcheck(evbuffer_pullup(input, -1)) : "";
}

json_t *
http_body_json(const struct http_request *request, struct error *err)
{
	size_t length;
	const char *bytes = http_body(request, &length);

	return json_parse_within(bytes, length, MAX_BODY_VALUES, err);
}

json_t *
http_body_object(const struct http_request *request, struct error *err)
{
	size_t length;

	http_body(request, &length);
	json_t *value = length > 0 ? http_body_json(request, err) : json_object();

	if (value == NULL || json_is_object(value))
		return value;
	error_set(err, ERR_BAD_REQUEST, "the body must be a JSON object, not %s",
	    json_type_phrase(value));
	json_decref(value);
	return NULL;
}

bool
http_from_own_user(struct http_request *request)
{
	struct connection *connection = request->connection;

	if (!connection->own_user)
		connection->own_user = peer_is_own_user(connection->fd);
	return connection->own_user;
}

void
http_on_hangup(struct http_request *request, void (*hung_up)(void *arg), void *arg)
{
	request->hung_up = hung_up;
	request->hung_up_arg = arg;
}

void
http_add_header(struct http_request *request, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(request->raw), name, value);
}

void
http_reply(
    struct http_request *request, int status, const char *type, const void *body, size_t length)
{
	if (type != NULL)
		http_add_header(request, "Content-Type", type);
	http_add_header(request, "X-Content-Type-Options", "nosniff");

	struct evhttp_request *raw = release(request);
	if (length > 0 && evhttp_request_get_command(raw) != EVHTTP_REQ_HEAD)
		evbuffer_add(evhttp_request_get_output_buffer(raw), body, length);
	evhttp_send_reply(raw, status, NULL, NULL);
}

void
http_reply_json(struct http_request *request, int status, json_t *value_take)
{
	char *text = json_format(value_take);
	size_t length = strlen(text);

	text[length] = '\n';
	http_reply(request, status, "application/json", text, length + 1);
	free(text);
	json_decref(value_take);
}

void
http_reply_error(struct http_request *request, const struct error *err)
{
	if (err->code == ERR_UNAUTHORIZED)
		http_add_header(request, "WWW-Authenticate", "Bearer");
	http_reply_json(request, error_code_status(err->code), json_from_error(err));
}

void
http_reply_errorf(struct http_request *request, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	http_reply_error(request, &err);
}

void
http_stream_start(struct http_request *request)
{
	http_add_header(request, "Content-Type", "text/event-stream");
	http_add_header(request, "Cache-Control", "no-store");
	http_add_header(request, "X-Accel-Buffering", "no");
	evhttp_send_reply_start(request->raw, 200, NULL);
}

void
http_stream_write(struct http_request *request, const char *bytes, size_t length)
{
	struct connection *connection = request->connection;

	if (request->cut_off)
		return;
	if (evbuffer_get_length(bufferevent_get_output(connection->socket)) > MAX_LAG_BYTES) {
		request->cut_off = true;
		shutdown(connection->fd, SHUT_RDWR);
		return;
	}
	struct evbuffer *chunk = xcheck(evbuffer_new());
	evbuffer_add(chunk, bytes, length);
	evhttp_send_reply_chunk(request->raw, chunk);
	evbuffer_free(chunk);
}

void
http_stream_event(struct http_request *request, const char *name, const json_t *value)
{
	struct buf event = { 0 };

	if (name != NULL)
		buf_printf(&event, "event: %s\n", name);
	if (value != NULL) {
		char *text = json_format(value);
		buf_printf(&event, "data: %s\n\n", text);
		free(text);
	} else {
		buf_puts(&event, ":\n\n");
	}
	http_stream_write(request, event.data, event.length);
	buf_free(&event);
}

void
http_stream_end(struct http_request *request)
{
	evhttp_send_reply_end(release(request));
}
