#include "lib/http/request.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "lib/buf.h"
#include "lib/http/internal.h"
#include "lib/os/peer.h"

#define MAX_BODY_VALUES 100000
#define MAX_LAG_BYTES MIB(1)
#define BULK_EVENT_BYTES KIB(64)
#define MAX_BULK_BYTES MIB(64)
#define PIECE_BYTES KIB(255) /* libevent adds a header, and rounds up to a power of two */

static const struct timeval idle_timeout = { .tv_sec = HTTP_IDLE_TIMEOUT_S };

void
http_request_free(struct http_request *request)
{
	request->connection->open = NULL;
	if (request->keep_alive != NULL)
		event_free(request->keep_alive);
	evhttp_clear_headers(&request->query);
	free(request);
}

void
http_connection_cut_off(void *arg)
{
	struct connection *connection = arg;
	struct evbuffer *output = bufferevent_get_output(connection->socket);

	connection->cut_off = true;
	bufferevent_disable(connection->socket, EV_READ | EV_WRITE);
	evbuffer_unfreeze(output, 1);
	evbuffer_drain(output, evbuffer_get_length(output));
	evbuffer_freeze(output, 1);
	bufferevent_trigger_event(
	    connection->socket, BEV_EVENT_READING | BEV_EVENT_ERROR, BEV_TRIG_DEFER_CALLBACKS);
}

/*
 * evhttp stops reading while a reply is owed, so it would miss a hang-up. Read on, with no read
 * callback (a pipelined request would make libevent exit) and a cap on what can pile up.
 */
void
http_request_hold(struct http_request *request)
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

/* Undoes the hold only now, since to stop reading for the reply's sake costs two system calls. */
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
	http_request_free(request);
	return raw;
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
http_from_own_user(
    struct http_request *request, bool (*excludes)(const void *arg, ino_t socket), const void *arg)
{
	struct connection *connection = request->connection;

	if (connection->own_user)
		return true;
	ino_t socket = peer_socket_of_own_user(connection->fd);

	/* Asked twice, since a socket that is closed meanwhile would seem to be nobody's. */
	connection->own_user = socket != 0 && !excludes(arg, socket) &&
	    peer_socket_of_own_user(connection->fd) == socket;
	return connection->own_user;
}

void
http_on_hangup(struct http_request *request, void (*hung_up)(void *arg), void *arg)
{
	request->hung_up = hung_up;
	request->hung_up_arg = arg;
}

bool
http_has_hung_up(const struct http_request *request)
{
	char byte;
	ssize_t got = recv(request->connection->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);

	return got == 0 || (got == -1 && errno != EAGAIN);
}

void
http_add_header(struct http_request *request, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(request->raw), name, value);
}

/* So that memory is freed as the reader takes it. */
static void
add_in_pieces(struct evbuffer *buffer, const char *bytes, size_t length)
{
	for (size_t at = 0; at < length; at += PIECE_BYTES)
		if (evbuffer_add(buffer, bytes + at, MIN(length - at, PIECE_BYTES)) == -1)
			out_of_memory();
}

void
http_reply(
    struct http_request *request, int status, const char *type, const void *body, size_t length)
{
	if (type != NULL)
		http_add_header(request, "Content-Type", type);
	http_add_header(request, "X-Content-Type-Options", "nosniff");

	struct evhttp_request *raw = release(request);
	if (evhttp_request_get_command(raw) != EVHTTP_REQ_HEAD)
		add_in_pieces(evhttp_request_get_output_buffer(raw), body, length);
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
	http_stream_start_as(request, "text/event-stream");
}

void
http_stream_start_as(struct http_request *request, const char *type)
{
	http_add_header(request, "Content-Type", type);
	http_add_header(request, "Cache-Control", "no-store");
	http_add_header(request, "X-Accel-Buffering", "no");
	evhttp_send_reply_start(request->raw, 200, NULL);
}

/* Even the quickest reader is behind just after a large event, so those have room of their own. */
static bool
reader_lags(struct http_request *request)
{
	size_t unsent = evbuffer_get_length(bufferevent_get_output(request->connection->socket));

	request->bulk_bytes = MIN(request->bulk_bytes, MIN(unsent, MAX_BULK_BYTES));
	return unsent - request->bulk_bytes > MAX_LAG_BYTES;
}

/* The loop writes too little in one turn to tell: a burst outruns it, however quick the reader. */
static bool
write_now(struct http_request *request)
{
	struct evbuffer *output = bufferevent_get_output(request->connection->socket);

	evbuffer_unfreeze(output, 1);
	int written = evbuffer_write(output, request->connection->fd);
	evbuffer_freeze(output, 1);
	return written > 0;
}

void
http_stream_write(struct http_request *request, const char *bytes, size_t length)
{
	if (request->connection->cut_off)
		return;
	while (reader_lags(request)) {
		if (write_now(request))
			continue;
		http_connection_cut_off(request->connection);
		return;
	}
	if (length > BULK_EVENT_BYTES)
		request->bulk_bytes += length;

	struct evbuffer *chunk = xcheck(evbuffer_new());
	add_in_pieces(chunk, bytes, length);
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

static void
on_keep_alive(evutil_socket_t fd UNUSED, short what UNUSED, void *request)
{
	http_stream_event(request, NULL, NULL);
}

void
http_stream_keep_alive(struct http_request *request, int every_s)
{
	if (request->keep_alive != NULL)
		return;
	request->keep_alive = xcheck(event_new(bufferevent_get_base(request->connection->socket),
	    -1, EV_PERSIST, on_keep_alive, request));
	event_add(request->keep_alive, &(struct timeval){ .tv_sec = every_s });
}

void
http_stream_end(struct http_request *request)
{
	evhttp_send_reply_end(release(request));
}
